"""`contains` against construction, a linear program, and the determinant shortcut for 2 x 2 x 2."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from pytest import approx, raises
from scipy import optimize, stats

import pgmnb as pg
from pgmnb.mixtures import criteria
from tests.oracle import pick, seeds

FAMILIES = [
    pg.Binomial(3),
    pg.Independence(2, 3, 2),
    *(pg.Mixture(pg.Binomial(n), k) for n, k in [(2, 2), (4, 2), (4, 3), (7, 3)]),
    *(
        pg.Mixture(pg.Independence(*shape), k)
        for shape, k in [((3, 4), 2), ((2, 5), 2), ((2, 2, 2), 2), ((3, 2, 3), 2)]
    ),
]


def fractions(counts):
    return np.vectorize(Fraction)(np.asarray(counts, object), int(np.sum(counts)))


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
@settings(max_examples=6)
@given(seed=seeds)
def test_members_are_inside_with_a_witness(family, seed):
    rng = np.random.default_rng(seed)
    rows = {
        name: tuple(fractions(rng.integers(0, 9, d.dimension + 1) + np.eye(d.dimension + 1, dtype=int)[0]))
        for name, d in family.domains.items()
    }
    exact = family.with_parameters(
        {name: row if isinstance(family.domains[name], pg.Simplex) else row[1] for name, row in rows.items()}
    )
    for member in (exact, family.at_random(rng)):
        verdict = family.contains(member.probabilities)
        assert verdict and verdict.witness.probabilities.astype(float) == approx(
            member.probabilities.astype(float), abs=1e-7
        )


@given(seeds)
def test_hankel_matrices_agree_with_a_linear_program(seed):
    rng = np.random.default_rng(seed)
    n = pick(rng, [2, 3, 4, 5])
    p = fractions(rng.integers(50, 100, n + 1))
    grid = stats.binom.pmf(np.arange(n + 1)[:, None], n, np.linspace(0, 1, 1001))
    miss = optimize.nnls(grid, p.astype(float))[1]
    assert criteria.binomial_mixture(p, n, 0)[0] == (miss < 1e-9) or 1e-9 <= miss < 1e-5


@settings(max_examples=300)
@given(seeds)
def test_supermodularity_agrees_with_the_signs_of_the_slices(seed):
    counts = np.random.default_rng(seed).integers(1, 30, (2, 2, 2)) ** 2
    signs = np.sign([np.linalg.det(np.moveaxis(counts, axis, 0)).round() for axis in range(3)])
    if signs.all():
        expected = (signs[:, 0] == signs[:, 1]).all() and signs[:, 0].prod() > 0
        assert criteria.independence_mixture(fractions(counts), 2, 0)[0] == expected


def test_outside_names_what_is_violated():
    coins = pg.Mixture(pg.Binomial(2), 2)
    assert "4 p₀ p₂ − p₁² ≥ 0" in coins.contains([0.2, 0.6, 0.2]).reason
    assert "p₀₀ p₁₁ − p₀₁ p₁₀ = 0" in pg.Independence(2, 2).contains([[0.4, 0.1], [0.1, 0.4]]).reason
    assert (
        "rank at most 2"
        in pg.Mixture(pg.Independence(3, 3), 2).contains(fractions(np.eye(3, dtype=int))).reason
    )


def test_fractions_are_exact_and_floats_have_a_tolerance():
    coins, tiny = pg.Mixture(pg.Binomial(2), 2), Fraction(1, 10**30)
    assert not coins.contains([Fraction(1, 4) - tiny, Fraction(1, 2) + tiny, Fraction(1, 4)])
    assert "within 1e-09" in coins.contains([0.25 - 1e-11, 0.5 + 1e-11, 0.25]).reason
    assert not coins.contains([0.249, 0.501, 0.25]) and coins.contains([0.249, 0.501, 0.25], tolerance=0.01)


def test_rank_three_is_not_enough():
    def u(a, b):
        return np.array([[a, a, b, b], [a, b, a, b], [b, a, b, a], [b, b, a, a]])

    family = pg.Mixture(pg.Independence(4, 4), 3)
    assert family.ideal().violation(fractions(u(1, 0)).ravel(), 0) is None
    assert "rectangles" in family.contains(fractions(u(1, 0))).reason and not family.contains(u(1, 0) / 8)
    assert family.contains(u(1, 0.5) / 12)
    assert (
        family.contains(u(1, 0.3) / 10.4).holds is None
    )  # outside in truth, but a failed fit proves nothing


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([34, 32, 34], "counts"),
        ([0.5, 0.5], "shape"),
        ([1.2, -0.2, 0], "0 or more"),
        ([math.nan, 0.5, 0.5], "finite"),
        (["a", 0, 1], "number"),
    ],
)
def test_bad_tables(table, message):
    with raises(pg.ModelError, match=message):
        pg.Binomial(2).contains(table)
