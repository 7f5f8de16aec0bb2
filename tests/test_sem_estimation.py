"""Fits and instruments, against lavaan, linearmodels and direct maximisation."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, stats

import pgmnb as pg

INSTRUMENT = pg.SEM("z -> x -> y; x <-> y")
ROLES = {"outcome": "y", "treatment": "x", "instruments": "z"}


@pytest.fixture
def rows():
    return INSTRUMENT.at_random(1).sample(300, seed=1)


def reference(data, kind, name):
    known = json.loads((data / "tables" / "expected.json").read_text())[kind][name]
    return known, pd.read_csv(data / "tables" / known["file"])


@pytest.mark.parametrize("name", ["political_democracy", "bwght_iv_sem", "mroz_iv_sem", "mroz_overid_sem"])
def test_lavaans_figures(data, name):
    known, frame = reference(data, "sem", name)
    model = pg.SEM.from_lavaan(known["model"])
    fit = model.fit(frame[list(model.observed)].dropna())
    for theirs, ours in {
        "logl": "log_likelihood",
        "chisq": "chi2",
        **{k: k for k in ("df", "cfi", "tli", "rmsea", "srmr", "aic", "bic")},
    }.items():
        assert getattr(fit, ours) == approx(known["fit"][theirs], abs=1e-4), theirs
    for p in known["params"]:
        row = fit.estimates.loc[
            model.edge(p["lhs"] + {"=~": "->", "~": "<-", "~~": "<->"}[p["op"]] + p["rhs"])
        ]
        assert [row.estimate, np.nan_to_num(row.se)] == approx(
            [p["est"], p["se_expected"]], abs=1e-4, rel=1e-5
        )


def test_units_do_not_matter():
    model = pg.SEM.from_lavaan("f =~ a + b + c; g =~ d + e + h; g ~ f")
    frame = model.at_random(3).sample(2000, seed=0)
    plain, scaled = model.fit(frame), model.fit(frame * [1e6, 1, 1e-5, 1e-3, 7, 1e4] + 1e3)
    assert scaled.chi2 == approx(plain.chi2, abs=1e-4)
    assert scaled.estimates.standardised.tolist() == approx(plain.estimates.standardised.tolist(), abs=1e-5)


def test_missing_values_maximise_the_full_likelihood(rows):
    rows.loc[rows.z > 0.5, "y"] = np.nan
    model = pg.SEM("z -> x -> y")
    fit, whole = model.fit(rows), rows.dropna()
    # This likelihood factors into three regressions, of which the last sees only the whole rows.
    first, second = stats.linregress(rows.z, rows.x), stats.linregress(whole.x, whole.y)
    found = fit.estimates.loc[["z -> x", "x -> y"]]
    assert found.estimate.tolist() == approx([first.slope, second.slope], abs=1e-5)
    assert found.se.tolist() == approx(
        [first.stderr * math.sqrt(298 / 300), second.stderr * math.sqrt(1 - 2 / len(whole))], rel=1e-3
    )
    assert fit.n == 300


def test_tied_coefficients_match_direct_maximisation():
    frame = pg.SEM("x -> a; x -> b").at_random(0).sample(200, seed=0)
    centred = frame - frame.mean()
    best = optimize.minimize_scalar(
        lambda w: sum(np.log((centred[k] - w * centred.x).var()) for k in "ab"), bounds=(-2, 2)
    )
    fit = pg.SEM.from_lavaan("a ~ w*x; b ~ w*x; a ~~ 0*b").fit(frame)
    assert fit.estimates.estimate[["x -> a", "x -> b"]].tolist() == approx([best.x] * 2, abs=1e-4)


def test_no_number_for_what_is_not_identified(rows):
    estimates = pg.SEM("x -> y; x <-> y").fit(rows).estimates.estimate
    assert math.isnan(estimates["x -> y"])
    assert estimates["x <-> x"] == approx(rows.x.var(ddof=0))


def test_a_heywood_case_ends_on_the_boundary():
    fit = pg.SEM.from_lavaan("f =~ a + b + c").fit(cov=[[1, 0.8, 0.8], [0.8, 1, 0.5], [0.8, 0.5, 1]], n=100)
    assert fit.on_boundary
    assert fit.estimates.estimate[["a <-> a", "f -> b", "b <-> b"]].tolist() == approx(
        [0, 0.8, 0.36], abs=1e-3
    )


@pytest.mark.parametrize(
    ("name", "columns", "instruments", "controls"),
    [
        ("bwght", "lbwght packs", "cigprice", ""),
        ("bwght_cigtax", "lbwght packs", "cigtax", ""),
        ("mroz_simple", "lwage educ", "fatheduc", ""),
        ("mroz_overid", "lwage educ", "fatheduc motheduc", ""),
        ("mroz_controls", "lwage educ", "fatheduc motheduc", "exper expersq"),
    ],
)
def test_two_stage_least_squares(data, name, columns, instruments, controls):
    (known, frame), (y, x) = reference(data, "iv", name), columns.split()
    roles = {"outcome": y, "treatment": x, "instruments": instruments.split(), "controls": controls.split()}
    robust, classical = pg.iv(frame, **roles), pg.iv(frame, **roles, errors="classical")
    assert (robust.n, robust.estimate, robust.se, classical.se) == approx(
        (known["n"], *(known[k][x] for k in ("coef", "se_hc0", "se_n_minus_k")))
    )
    assert (classical.ols, classical.ols_se) == approx((known["ols"]["coef"], known["ols"]["se_n_minus_k"]))
    assert robust.first_stage_f == approx(known["first_stage"]["F_classical"])
    if "sargan" in known:
        assert classical.overidentification == approx((known["sargan"]["stat"], known["sargan"]["p"]))
    assert math.isinf(robust.interval[0][0]) == robust.weak == name.startswith("bwght")


def test_the_anderson_rubin_set_ends_where_its_test_rejects(rows):
    ((low, high),) = pg.iv(rows, **ROLES, errors="classical").anderson_rubin
    assert [stats.linregress(rows.z, rows.y - b * rows.x).pvalue for b in (low, high)] == approx([0.05, 0.05])


def test_bounds_for_a_binary_instrument():
    found = pg.iv_bounds(np.reshape([158, 14, 0, 0, 52, 12, 23, 78], (2, 2, 2)))
    assert (found.low, found.high) == approx((0.391332, 0.779211), abs=1e-6)
    assert pg.iv_bounds(np.reshape([9, 1, 0, 0, 1, 9, 0, 0], (2, 2, 2))).holds is False


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f: f.assign(x=2.0), "constant"),
        (lambda f: f.assign(y=2 * f.x), "collinear"),
        (lambda f: f.assign(x=["lots", *f.x[1:]]), "lots"),
        (lambda f: f.assign(x=[np.inf, *f.x[1:]]), "inf"),
        (lambda f: f.head(2), "Too few rows"),
        (lambda f: f.drop(columns="z"), "z"),
    ],
)
def test_bad_tables_name_the_cause(rows, spoil, cause):
    with pytest.raises(pg.ModelError, match=cause):
        INSTRUMENT.fit(spoil(rows))
    with pytest.raises(pg.ModelError, match=cause):
        pg.iv(spoil(rows), **ROLES)


def test_bad_matrices_and_too_few_instruments(rows):
    for matrix, cause in (([[1, 0.5], [0.1, 1]], "symmetric"), ([[1, 2], [2, 1]], "positive definite")):
        with pytest.raises(pg.ModelError, match=cause):
            pg.SEM("x -> y").fit(cov=matrix, n=50)
    with pytest.raises(pg.ModelError, match="Too few instruments"):
        pg.iv(rows, outcome="y", treatment="x", instruments=[])


def test_a_table_as_people_save_it(rows):
    untidy = rows.map(lambda x: f" {x!r} ").rename(columns={"x": "x "})[["y", "z", "x "]]
    assert pg.iv(untidy, **ROLES).estimate == approx(pg.iv(rows, **ROLES).estimate)
    assert INSTRUMENT.fit(untidy).log_likelihood == approx(INSTRUMENT.fit(rows).log_likelihood)


def test_the_baseline_is_nested_in_the_model(data):
    frame = pd.read_csv(data / "tables" / "political_democracy.csv")
    fit = pg.SEM.from_lavaan("y1 ~ x1 + x2 + x3; x1 ~~ x2").fit(frame)
    assert fit.cfi == approx(0.5730741, abs=1e-6)  # from lavaan 0.6.14
