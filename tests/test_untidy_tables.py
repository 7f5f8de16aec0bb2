"""Tables that could be misread without a word: each gives the right answer, or an error that names the cause."""

import numpy as np
import pandas as pd
import pytest

import pgmnb as pg


@pytest.mark.parametrize("dtype", [object, "category"])
def test_genotypes_stay_apart_and_other_spellings_merge(dtype):
    rows = pd.DataFrame({"gene": ["AA", "Aa", "aa"] * 4, "ill": ["no", "No ", "yes"] * 4}).astype(dtype)
    model = pg.learn("gene -> ill", rows).model
    assert model.variables["gene"].states == ("AA", "Aa", "aa") and model.variables["ill"].size == 2
    assert [model["ill"].given(gene=gene)["yes"] for gene in ("AA", "Aa", "aa")] == [0, 0, 1]


def test_a_column_of_one_label_in_two_cases_is_ambiguous():
    rows = pd.DataFrame({"allele": ["A", "a", "a"]})
    with pytest.raises(pg.ModelError, match="one label or several"):
        pg.learn("allele", rows)
    assert pg.learn("allele", rows.astype("category")).model.prob(allele="a") == pytest.approx(2 / 3)


def test_a_category_that_was_filtered_out_adds_no_degrees_of_freedom():
    rows = pd.DataFrame(np.random.default_rng(0).choice(list("xyz"), (200, 3)), columns=list("abc"))
    fits = [pg.latent_classes(rows.astype(kind).query("a != 'z'"), 1) for kind in (object, "category")]
    assert fits[0].df == fits[1].df == 2 * 3 * 3 - 1 - 5


def test_an_empty_cell_of_a_table_of_counts_has_no_class():
    rows = pd.DataFrame({"a": list("xxyyz"), "b": list("uvuvu"), "n": [5, 3, 2, 4, 0]})
    fit = pg.latent_classes(rows, 1, weights="n")
    assert fit.posteriors()[1].isna().tolist() == [False] * 4 + [True]
    assert fit.model.posteriors(rows[:4]).equals(fit.posteriors()[:4])


@pytest.fixture
def regions():
    rng = np.random.default_rng(0)
    region = rng.integers(1, 4, 2000)
    z = (region == 2) + rng.normal(size=2000)
    x = z + rng.normal(size=2000)
    return pd.DataFrame(
        {"z": z, "x": x, "y": x + 3 * (region == 2) + rng.normal(size=2000), "region": region}
    )


@pytest.mark.parametrize("role", ["controls", "instruments"])
@pytest.mark.parametrize("label", [pd.Categorical, lambda r: r.map({1: "north", 2: "south", 3: "west"})])
def test_labels_enter_a_regression_as_indicators(regions, label, role):
    roles = {"outcome": "y", "treatment": "x", "instruments": "z"}
    found = pg.iv(regions.assign(region=label(regions.region)), **roles | {role: "region"})
    by_hand = pg.iv(pd.get_dummies(regions, columns=["region"]), **roles | {role: ["region_2", "region_3"]})
    assert (found.estimate, found.se, found.effective_f) == pytest.approx(
        (by_hand.estimate, by_hand.se, by_hand.effective_f)
    )


def test_an_sem_refuses_what_is_not_rows_of_quantities(regions):
    with pytest.raises(pg.ModelError, match="unordered categories"):
        pg.SEM("region -> y").fit(regions.astype({"region": "category"}))
    with pytest.raises(pg.ModelError, match="looks like a covariance matrix"):
        pg.SEM("x -> y").fit(regions.cov())


def test_a_missing_value_is_not_taken_for_a_near_miss():
    with pytest.raises(pg.ModelError, match="Leave out a value that is missing"):
        pg.Network([pg.Table(pg.binary("A", "no", "yes"), 0.5)]).given(A=None)


def test_a_stray_full_stop_or_a_row_of_totals_is_named():
    with pytest.raises(pg.ModelError, match=r"both 'north' and 'north\.'"):
        pg.learn("region", {"region": ["north", "north", "north.", "south"]})
    with pytest.raises(pg.ModelError, match="sum of the others"):
        pg.learn("x", {"who": ["a", "b", "c", "Total"], "x": [1.5, 2, 3, 6.5]})
