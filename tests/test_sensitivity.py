import numpy as np
import pytest
from hypothesis import given, settings
from pytest import approx, raises
from scipy import stats

import pgmnb as pg
from tests.kinds import EXAMPLES, under_priors
from tests.oracle import pick, random_evidence, random_network, seeds


def assert_matches_differences(network, evidence, event, names):
    found = network.given(evidence).sensitivity(event)
    for name in names:
        parameter = network.parameters[name]
        row = isinstance(parameter.value, tuple)
        for i, x in enumerate(parameter.value if row else [parameter.value]):
            h = 1e-7 if x < 0.5 else -1e-7
            moved = network.with_parameters(
                {name: parameter.domain.moved(parameter.value, i, x + h) if row else x + h}
            )
            slope = list(found[name].values())[i] if row else found[name]
            assert slope == approx(
                (moved.given(evidence).prob(event) - found.probability) / h, abs=1e-5, rel=1e-3
            ), name


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_kind(name):
    cpd = EXAMPLES[name][0]
    network, first = under_priors(cpd), (*cpd.parents, cpd.child)[0]
    for evidence in ({}, {cpd.child: cpd.child.states[0]}, {cpd.child: cpd.child.states[-1]}):
        asked = first if evidence else cpd.child
        assert_matches_differences(network, evidence, {asked: asked.states[0]}, network.parameters)


@settings(max_examples=40)
@given(seeds)
def test_random_networks_with_zeros(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng)
    evidence = random_evidence(rng, network)
    event = {v.name: pick(rng, v.states) for v in pick(rng, network.variables.values(), 2)}
    if network.prob({name: seen for name, seen in evidence.items() if not hasattr(seen, "rule")}) > 1e-3:
        assert_matches_differences(network, evidence, event, pick(rng, network.parameters, 8))


def test_an_impossible_event_still_has_a_slope():
    found = pg.examples.professor().given(Q=0, F=0).sensitivity(L="high")
    assert found.probability == 0 and found.ranked() == [("L.leak", None, approx(1))]


def test_jeffrey_evidence_and_continuous_parents(ab):
    assert ab.given(A=pg.jeffrey(0.7)).sensitivity(B=1)["B.p[A=1]"] == approx(0.7)
    x, hot = pg.Continuous("X"), pg.binary("Hot")
    found = pg.Network([pg.LinearGaussian(x, sd=1), pg.Threshold(hot, x, [1])]).sensitivity(Hot=1)
    assert dict(found) == approx(
        dict.fromkeys(["X.intercept", "X.sd"], stats.norm.pdf(1)) | {"Hot.cut[1]": -stats.norm.pdf(1)}
    )


def test_a_curve_and_the_displays(ab):
    found = ab.given(B=1).sensitivity(A=1)
    curve = found.curve("A.p")
    assert curve.lines["P(A=1 | B=1)"] == approx(8 * curve.x / (7 * curve.x + 1))
    assert "<img" in curve._repr_html_() and "B.p[A=0]" in found._repr_html_() and len(found.to_pandas()) == 3
    with raises(pg.ModelError, match="which state"):
        pg.examples.blood_types().sensitivity(Type="o").curve("G1.p")


def test_the_explorer_lists_what_matters():
    explorer = pg.explore(pg.examples.professor())
    explorer._on_event(None, {"type": "mode", "mode": "What matters"}, [])
    explorer._on_event(None, {"type": "click", "node": 2, "state": 1}, [])
    assert [group["name"] for group in explorer._frame["groups"]] == [
        "F.p",
        "L.strength[F]",
        "Q.p",
        "L.leak",
        "L.strength[Q]",
    ]
    assert explorer._frame["slopes"][-1] == "slope +0.138" and explorer.evidence == {}


@pytest.mark.parametrize(("origin", "unit"), [(0, 1), (1e6, 1), (2020, 0.01), (5e7, 1e7), (0, 1e-9)])
def test_derivatives_do_not_depend_on_the_units(origin, unit):
    x, a, b = pg.Continuous("X"), pg.binary("A"), pg.binary("B")
    normal = pg.LinearGaussian(x, intercept=origin, sd=unit)
    network = pg.Network(
        [normal, pg.Threshold(a, x, origin), pg.Logistic(b, {x: 1 / unit}, -1 - origin / unit)]
    )
    assert network.sensitivity(A=1)["X.intercept"] == approx(stats.norm.pdf(0) / unit, rel=1e-4)
    assert network.given(X=origin + unit).sensitivity(B=1)["B.weight[X]"] == approx(
        (origin + unit) / 4, rel=1e-4
    )
