"""Fitting mixtures, against the reference results; and the families' pictures."""

import json

import numpy as np
import pandas as pd
import pytest
import sympy
from pytest import approx, raises

import pgmnb as pg
from tests.test_display import Page

COINS = pg.Mixture(pg.Binomial(2), 2)


@pytest.fixture(scope="module")
def expected(data):
    return json.loads((data / "tables" / "expected.json").read_text())


def test_every_reference_latent_class_model(data, expected):
    assert len(expected["latent_class"]) > 10
    for name, reference in expected["latent_class"].items():
        frame, items = pd.read_csv(data / "tables" / reference["file"]), reference["items"]
        frame = frame.dropna(subset=items) if reference["missing"] == "listwise deletion" else frame
        fit = pg.latent_classes(
            frame, len(reference["class_shares"]), items=items, weights="count" if "count" in frame else None
        )
        assert (
            fit.log_likelihood == approx(reference["loglik"], abs=1e-4)
            and fit.n == reference["n"]
            and fit.converged
        ), name
        assert fit.g2 == approx(reference.get("G2"), abs=1e-3), name
        if fit.identifiable.holds:
            assert fit.bic == approx(reference["bic"], abs=1e-3) and fit.model.weights == approx(
                reference["class_shares"], abs=2e-3
            ), name


def test_saxony_with_standard_errors(data, expected):
    frame = pd.read_csv(data / "tables" / "saxony.csv")
    for k, names in ((1, {"1.theta": "p"}), (2, {"weights": "weight1", "1.theta": "p1", "2.theta": "p2"})):
        reference = expected["binomial_mixture"][f"saxony_{k}"]
        fit = pg.Mixture(pg.Binomial(12), k).fit(frame, weights="families")
        assert (fit.log_likelihood, fit.g2, fit.df) == approx(
            (reference["loglik"], reference["G2"], reference["df"]), abs=1e-4
        )
        for ours, theirs in names.items():
            assert list(fit.estimates.loc[ours].iloc[0]) == approx(
                [reference["est"][theirs], reference["se"][theirs]], rel=5e-3
            )
    assert pg.Binomial(12).fit(list(frame.families)).log_likelihood == approx(
        expected["binomial_mixture"]["saxony_1"]["loglik"]
    )


def test_standard_errors_match_the_spread_of_estimates():
    members = [
        pg.Independence(2, 2, 2, 3).with_parameters({"X1": a, "X2": a, "X3": a, "X4": b})
        for a, b in (([0.9, 0.1], [0.6, 0.3, 0.1]), ([0.2, 0.8], [0.2, 0.2, 0.6]))
    ]
    truth = pg.Mixture.of(members, [0.65, 0.35])
    fits = [truth.fit(truth.sample(1500, seed), restarts=1) for seed in range(80)]
    values = np.array([np.hstack([p.value for p in fit.model.parameters.values()]) for fit in fits])
    assert values.std(axis=0) / fits[0].estimates.se.to_numpy() == approx(1, abs=0.3)


def test_an_unidentified_mixture_fits_exactly_and_says_so():
    fit = COINS.fit([340, 320, 340])
    assert fit.model.probabilities == approx([0.34, 0.32, 0.34], abs=1e-5) and (fit.n_parameters, fit.df) == (
        2,
        0,
    )
    assert "not unique" in repr(fit) and "not unique" in fit._repr_html_() and fit.estimates.se.isna().all()


def test_the_swiss_francs_have_local_maxima():
    fit = pg.Mixture(pg.Independence(4, 4), 2).fit(pg.examples.swiss_francs(), restarts=30)
    assert (
        fit.maxima[:2] == approx((24 * np.log(3 / 40) + 16 * np.log(2 / 40), -110.1523), abs=1e-4)
        and fit.n_parameters == 11
    )


def test_labels_as_they_come_and_one_class_order():
    truth = pg.Mixture(pg.Independence(*(pg.Discrete(name, [1, 2]) for name in "ABC")), 2).with_parameters(
        {
            "weights": [0.3, 0.7],
            **{f"{h}.{name}": row for name in "ABC" for h, row in ((1, [0.1, 0.9]), (2, [0.85, 0.15]))},
        }
    )
    frame = truth.sample(3000, 0)
    fits = [pg.latent_classes(frame, 2, seed=seed) for seed in range(3)]
    assert all(fit.n_parameters == 7 and fit.model.weights == approx((0.7, 0.3), abs=0.03) for fit in fits)
    words = frame.assign(A=frame.A.map({1: "No", 2: " yes"}), Class=frame.pop("C")).set_axis(range(5, 3005))
    fit = pg.latent_classes(words, 2)
    assert fit.log_likelihood == approx(fits[0].log_likelihood)
    classes = fit.posteriors()
    assert classes.index.equals(words.index) and list(classes.mean()) == approx(fit.model.weights, abs=1e-4)


def test_the_bootstrap_finds_two_classes_and_not_three():
    truth = pg.Mixture.of([pg.Binomial(8, 0.3), pg.Binomial(8, 0.7)], [0.5, 0.5])
    frame = truth.sample(400, 1)
    table = pg.compare([pg.Mixture(pg.Binomial(8), k).fit(frame, restarts=3) for k in (3, 1, 2)], bootstrap=9)
    assert table.BIC.idxmin() == 2 and table.p[2] == 0.1 and table.p[3] > 0.1
    with raises(pg.ModelError, match="same data"):
        pg.compare([COINS.fit([1, 2, 3]), pg.Mixture(pg.Binomial(2), 1).fit([3, 2, 1])])


def test_families_of_your_own_are_fitted():
    t = sympy.Symbol("t")
    linkage = pg.family([(2 + t) / 4, (1 - t) / 4, (1 - t) / 4, t / 4]).fit([125, 18, 20, 34])
    assert linkage.model.parameters["t"].value == approx((15 + 53809**0.5) / 394, abs=1e-6)
    professor = pg.family(pg.examples.professor(0.1))
    fit = professor.fit(frame := professor.sample(2000, 0))
    assert (
        fit.log_likelihood == approx(pg.examples.professor(0.1).fit(frame).log_likelihood)
        and fit.estimates.se.notna().all()
    )
    coin = pg.family([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    assert pg.Mixture(coin, 2).fit([30, 20, 22, 28], restarts=1).g2 == approx(0, abs=1e-4)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: pg.Mixture(pg.Binomial(2), 0), "1 or more"),
        (lambda: pg.Mixture(pg.examples.asia(), 2), "pg.family"),
        (lambda: COINS.fit([0.34, 0.32, 0.34]), "needs counts"),
        (lambda: COINS.fit([3, -1, 2]), "0 or more"),
        (lambda: COINS.fit([3, 2]), "shape"),
        (lambda: COINS.fit(pd.Series([1, 2, 1])), "rows or counts"),
        (lambda: COINS.sample(5), "needs a value for weights"),
        (lambda: pg.latent_classes({"id": range(20), "a": [0, 1] * 10}, 2), "'id'.*row ids"),
    ],
)
def test_mistakes(mistake, message):
    with raises(pg.ModelError, match=message):
        mistake()


def test_everything_displays_and_explores():
    odd = pg.Independence(pg.Discrete("<b>$", ["<script>", "$x$"]), 2, 3)
    families = [
        pg.Binomial(2),
        COINS,
        pg.Mixture(pg.Binomial(3), 3),
        pg.Independence(2, 2),
        pg.Mixture(pg.Independence(3, 4), 2),
        pg.Mixture(odd, 2),
    ]
    for family in [*families, pg.family(pg.examples.professor(), hidden="F")]:
        member = pg.explore(family).model
        fit = family.fit(member.sample(200, 0), restarts=1)
        for thing in (family, member, family.dimension(), family.ideal(2), family.contains(member), fit):
            assert "script" not in Page(thing).tags and " at 0x" not in repr(thing)


def test_a_click_in_the_triangle_tests_a_point():
    explorer = pg.explore(COINS)
    for y, answer in ((100, "is outside"), (280, "is inside")):
        explorer._on_event(None, {"type": "point", "x": 210, "y": y}, [])
        assert answer in explorer._frame["status"]
