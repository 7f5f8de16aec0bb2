"""Dimensions and ideals, against the reference models and closed forms."""

import itertools
import json
import math
import time
from fractions import Fraction

import numpy as np
import pytest
import sympy
from pytest import raises

import pgmnb as pg
from pgmnb.algebra.certificate import proves_complete
from pgmnb.algebra.ideal import Ideal
from pgmnb.algebra.polynomials import Cone, from_sympy, ring


def gaussian_cone(spec):
    """Σ = (I − Λ)⁻ᵀ Ω (I − Λ)⁻¹ for an acyclic graph, by the trek rule."""
    nodes = spec["nodes"]
    fresh = iter(ring(len(nodes) + len(spec["directed"]) + len(spec["bidirected"])).gens())
    omega = {(v, v): next(fresh) for v in nodes}
    for a, b in spec["bidirected"]:
        omega[a, b] = omega[b, a] = next(fresh)
    paths = {v: {v: 1} for v in nodes}
    for a, b in sorted(spec["directed"], key=lambda edge: edge[1]):
        weight = next(fresh)
        for source, value in paths[a].items():
            paths[b][source] = paths[b].get(source, 0) + value * weight
    pairs = itertools.combinations_with_replacement([v for v in nodes if v not in spec["hidden"]], 2)
    return Cone(
        [sum(w * paths[i].get(s, 0) * paths[j].get(t, 0) for (s, t), w in omega.items()) for i, j in pairs]
    )


def family_of(spec):
    base = pg.Binomial(spec["trials"]) if spec["family"] == "binomial" else pg.Independence(*spec["levels"])
    return pg.Mixture(base, spec["components"])


def ideal_of(model, **options):
    if model["spec"]["family"] == "gaussian":
        return Ideal.of(gaussian_cone(model["spec"]), sympy.symbols(model["coordinates"]), **options)
    if model["name"] == "mixt4_indep_3x3x3":
        return family_of(model["spec"]).ideal(hint=pg.examples.strassen_matrix())
    return family_of(model["spec"]).ideal(**options)


def test_every_reference_model(data):
    models = json.loads((data / "ideals.json").read_text())["models"]
    assert len(models) > 30
    for model in models:
        ideal, name = (
            ideal_of(model, seconds=120, **({} if model["complete"] else {"degree": 4})),
            model["name"],
        )
        assert list(map(str, ideal.symbols)) == model["coordinates"], name
        assert ideal.cone.dimension - (model["spec"]["family"] != "gaussian") == model["dimension"], name
        assert ideal.degrees == {int(d): n for d, n in model["minimal_generators_by_degree"].items()}, name
        assert ideal.complete == model["complete"], name
        assert "variety" not in ideal.reason or f"of degree {model['variety_degree']} " in ideal.reason, name
        gens = ring(len(ideal.symbols)).gens()
        for text in (model["generators"] or [])[:3]:
            assert ideal.cone.vanishes(from_sympy(sympy.sympify(text), ideal.symbols, gens)), name
    assert len(ideal.polynomials[0]) == 9216


@pytest.mark.parametrize(("n", "k"), [(2, 1), (5, 1), (5, 2), (7, 2), (7, 3), (8, 4)])
def test_binomial_mixtures_have_hankel_minors(n, k):
    family = pg.Mixture(pg.Binomial(n), k)
    assert family.dimension() == min(2 * k - 1, n)
    assert family.ideal().degrees == {k + 1: math.comb(n - k + 1, k + 1)} and family.ideal().complete


@pytest.mark.parametrize(
    "family", [pg.Binomial(4), pg.Independence(2, 2, 2), pg.Mixture(pg.Independence(3, 4), 2)], ids=str
)
def test_an_incomplete_list_is_never_certified(family):
    ideal, later = family.ideal(), time.monotonic() + 60
    assert proves_complete(family.cone, ideal.polynomials, later)
    for i in range(len(ideal.polynomials)):
        assert not proves_complete(family.cone, ideal.polynomials[:i] + ideal.polynomials[i + 1 :], later)
    assert not proves_complete(family.cone, [g * g for g in ideal.polynomials], later)


def test_a_search_that_stops_says_how_far_it_got():
    early = pg.Mixture(pg.Independence(3, 4), 2).ideal(degree=2)
    assert (early.degrees, early.complete) == ({}, False) and "complete up to degree 2" in repr(early)
    assert "time limit" in pg.Mixture(pg.Independence(3, 3, 3), 3).ideal(seconds=0).reason
    with raises(pg.TooLarge):
        pg.Mixture(pg.Independence(*[2] * 40), 2).ideal()
    with raises(pg.ModelError, match="proves nothing"):
        pg.Mixture(pg.Independence(3, 3, 3), 5).ideal(hint=pg.examples.strassen_matrix())


def test_testing_a_polynomial_and_eliminating():
    ideal = pg.Binomial(2).ideal()
    p0, p1, p2 = ideal.symbols
    assert ideal.vanishes(p1**2 - 4 * p0 * p2) and not ideal.vanishes(p2**2 - 4 * p1 * p0)
    assert ideal.vanishes(p1**2 - 4 * p0 * (1 - p0 - p1)) and ideal.vanishes(p0 + p1 + p2 - 1)
    cubic = pg.Binomial(3).ideal().eliminate("p2")
    p0, p1, p3 = cubic.symbols
    assert cubic.complete and cubic.generators == (p1**3 - 27 * p0**2 * p3,)
    with raises(pg.ModelError, match="polynomial"):
        ideal.vanishes(sympy.Symbol("q"))


def test_dimensions_and_defects():
    assert repr(pg.Mixture(pg.Independence(2, 2, 2, 2), 3).dimension()).endswith(
        "defective, as counting gives 14"
    )
    assert not pg.Mixture(pg.Binomial(2), 2).dimension().defective
    for r, c, k in [(3, 3, 2), (3, 4, 2), (5, 6, 3)]:
        assert pg.Mixture(pg.Independence(r, c), k).dimension() == k * (r + c - k) - 1
    assert pg.Mixture(pg.Independence(*[4] * 12), 3).dimension() == 110


def test_identifiability():
    assert "Kruskal" in pg.Mixture(pg.Independence(2, 2, 2), 2).identifiable().reason
    assert (
        pg.Mixture(pg.Independence(*[2] * 7), 4).identifiable()
        and pg.Mixture(pg.Binomial(5), 3).identifiable()
    )
    assert (
        not pg.Mixture(pg.Binomial(4), 3).identifiable()
        and not pg.Mixture(pg.Independence(2, 2, 2, 2), 3).identifiable()
    )
    finite = pg.Mixture(pg.Independence(*[2] * 5), 5).identifiable()
    assert finite.answer == "finitely many" and finite.holds is None
    assert pg.Mixture(pg.Independence(100, 100), 2).identifiable().answer == "undecided"


def test_the_smaller_mixture_is_singular_in_the_larger():
    ideal = pg.Mixture(pg.Binomial(4), 2).ideal()
    assert ideal.is_singular_along(pg.Binomial(4)) and not ideal.is_singular_along(
        pg.Mixture(pg.Binomial(4), 2)
    )
    assert ideal.is_singular(pg.Binomial(4, Fraction(1, 3))) and ideal.is_singular(pg.Binomial(4, 0.37))
    assert not ideal.is_singular(pg.Mixture.of([pg.Binomial(4, 0.2), pg.Binomial(4, 0.7)], [0.5, 0.5]))
    assert (
        not pg.Mixture(pg.Binomial(2), 2).ideal().is_singular_along(pg.Binomial(2))
    )  # the whole plane is smooth
    assert pg.Mixture(pg.Independence(3, 4), 2).ideal().is_singular_along(pg.Independence(3, 4))
    with raises(pg.ModelError, match="not on the variety"):
        ideal.is_singular([0.1, 0.3, 0.1, 0.4, 0.1])


def test_families_from_networks():
    h, a, b, c, d = map(pg.binary, "HABCD")
    claw = pg.Network([pg.Table(h, 0.3), *(pg.Table(v, {0: 0.2, 1: 0.7}, [h]) for v in (a, b, c))])
    family = pg.family(claw, hidden="H")
    mixture = family.to_mixture()
    assert family.dimension() == 7 and family.identifiable() and family.ideal().degrees == {}
    np.testing.assert_allclose(mixture.probabilities, claw.given().joint(a, b, c).probabilities)
    assert pg.Mixture.from_network(mixture.to_network(), "Class") == mixture
    chain = pg.Network([pg.Table(a), pg.Table(b, parents=[a]), pg.Table(c, parents=[b])])
    assert pg.family(chain).ideal().degrees == {2: 2} and pg.family(chain).ideal().complete
    assert (
        pg.family(pg.examples.professor()).dimension() == 5
        and pg.family(pg.examples.hiring()).dimension() == 7
    )
    noisy = pg.Network([pg.Table(h), *(pg.NoisyOr(v, {h: 0.5}) for v in (a, b, c, d))])
    assert pg.family(noisy, hidden="H").dimension() == 9
    with raises(pg.ModelError, match="not polynomial"):
        pg.family(pg.examples.spam()).dimension()


def test_families_from_formulas():
    t, u = sympy.symbols("t u")
    coin = pg.family([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    odds = pg.family(
        [1 / (1 + u) ** 2, 2 * u / (1 + u) ** 2, u**2 / (1 + u) ** 2], domains={u: (0, math.inf)}
    )
    assert coin.ideal().degrees == {2: 3} and pg.Mixture(coin, 2).dimension() == 3
    assert odds.ideal().generators == pg.Binomial(2).ideal().generators
    assert odds.contains([0.25, 0.5, 0.25]) and not odds.contains([0.3, 0.3, 0.4])
    with raises(pg.ModelError, match="sum to 1"):
        pg.family([t, t])
