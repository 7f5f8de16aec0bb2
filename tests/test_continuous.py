"""Gaussian and hybrid inference, against covariance algebra, exact fractions, integration and peers."""

import itertools
import json
import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from pytest import approx, raises
from scipy import integrate, stats
from scipy.special import expit

import pgmnb as pg
from pgmnb.factors import gaussian
from tests.oracle import configurations, pick, random_hybrid, seeds
from tests.peers import gaussian_network

X, Y, Z = map(pg.Continuous, "XYZ")
D, H = pg.binary("D"), pg.binary("H")
LG = pg.LinearGaussian


def by_covariances(network, evidence):
    """For each discrete world: its weight given the evidence, and the continuous means and covariance."""
    names = [name for name in network.rank if not network.variables[name].discrete]
    seen = [i for i, name in enumerate(names) if name in evidence]
    for world in configurations(v for v in network.variables.values() if v.discrete):
        weight = float(all(evidence.get(name, state) == state for name, state in world.items()))
        for name in world:
            weight *= network[name].given({p: world[p.name] for p in network[name].parents})[world[name]]
        b, c, noise = np.zeros((len(names),) * 2), np.zeros(len(names)), np.zeros(len(names))
        for i, cpd in enumerate(map(network.cpds.get, names)):
            origin = {p.name: world.get(p.name, 0.0) for p in cpd.parents}
            c[i], noise[i] = cpd.given(origin).mean, cpd.given(origin).var
            for parent in (p for p in origin if p in names):
                b[i, names.index(parent)] = cpd.given({**origin, parent: 1.0}).mean - c[i]
        total = np.linalg.inv(np.eye(len(names)) - b)
        mean, cov = total @ c, total * noise @ total.T
        if seen:
            values, block = [evidence[names[i]] for i in seen], cov[np.ix_(seen, seen)]
            weight *= stats.multivariate_normal(mean[seen], block).pdf(values)
            gain = cov[:, seen] @ np.linalg.inv(block)
            mean, cov = mean + gain @ (values - mean[seen]), cov - gain @ cov[seen]
        yield world, weight, pd.Series(mean, names), pd.DataFrame(cov, names, names)


@pytest.mark.parametrize("block", [48, 2])
@given(seed=seeds)
def test_hybrid_posteriors_match_covariance_algebra(block, seed):
    rng = np.random.default_rng(seed)
    network = random_hybrid(rng)
    row = network.sample(1, rng).iloc[0]
    evidence = {name: row[name] for name in pick(rng, network.variables, rng.integers(5))}
    worlds, weights, means, covs = zip(*by_covariances(network, evidence))
    total, posterior = sum(weights), network.given(evidence)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gaussian, "_BLOCK", block)
        marginals = posterior.marginals()
        free = [name for name in means[0].index if name not in evidence]
        joint = posterior.joint(free)
    assert posterior.log_evidence == approx(math.log(total), abs=1e-7)
    for name, state in worlds[0].items():
        assert marginals[name][state] == approx(
            sum(p for w, p in zip(worlds, weights) if w[name] == state) / total, abs=1e-8
        )
    mean = sum(p * m for p, m in zip(weights, means)) / total
    cov = sum(p * (c + np.outer(m - mean, m - mean)) for p, m, c in zip(weights, means, covs)) / total
    assert joint.cov.to_numpy() == approx(cov.loc[free, free].to_numpy(), abs=1e-7)
    for name in free:
        for found in (marginals[name], network.given(evidence)[name]):
            assert (found.mean, found.var) == approx((mean[name], cov.loc[name, name]), abs=1e-7)
        density = sum(
            p * stats.norm(m[name], c.loc[name, name] ** 0.5).pdf(0.3)
            for p, m, c in zip(weights, means, covs)
        )
        assert marginals[name].pdf(0.3) == approx(density / total, abs=1e-7)


def test_variances_thirty_two_orders_of_magnitude_apart():
    network = pg.Network([LG(X, sd=1e8), LG(Y, {X: 1}, sd=1e-8), LG(Z, {X: 1}, sd=2e-8)])
    found = network.given(Y=1e-7, Z=2e-7)["X"]
    precision = Fraction(1, 10**16) + 10**16 + Fraction(10**16, 4)
    assert found.var == approx(float(1 / precision), rel=1e-9, abs=0)
    assert found.mean == approx(1.2e-7, rel=1e-9, abs=0)


def test_zero_variance():
    w = pg.Continuous("W")
    network = pg.Network(
        [LG(X, sd=1), LG(Y, sd=1), LG(Z, {X: 0.1, Y: 0.3}, sd=0), LG(w, {X: 0.7, Y: 2.1}, var=0)]
    )
    assert (network.given(Z=1)["X"].mean, network.given(Z=1)["X"].var) == approx((1, 0.9))
    assert (network.given(Z=1, X=1)["Y"].mean, network.given(Z=1, X=1)["Y"].var) == approx((3, 0))
    assert network.given(Z=1, W=7)["X"].var == approx(0.9) and network.given(Z=1)["W"].var == 0
    assert network.given(Z=1, W=7).log_evidence == approx(stats.norm(0, 0.1**0.5).logpdf(1))
    with raises(pg.ImpossibleEvidence, match=r"Z=1, W=7\.1"):
        network.given(Z=1, W=7.1)["X"]
    assert network.do(X=2).given()["Z"].mean == approx(0.2)


def test_a_point_mass_outweighs_a_density(data):
    network = gaussian_network(data / "gaussian" / "healthcare.json")
    assert network.given(D=0)["H"]["none"] == 1 and network.given(D=0.5)["H"]["any"] == 1
    assert network.given(D=0).prob(H="none") == approx(1)
    assert network.given(D=0).log_evidence == approx(math.log(network.prob(H="none")), abs=1e-8)
    assert network.given(D=0).estimate(5000, 0)["H"]["none"] == approx(1)
    assert "<img" in network.given()._repr_html_()


def test_hugins_waste_incinerator(data):
    path = data / "gaussian" / "waste.json"
    expected = json.loads(path.read_text())["expected"]
    marginals = gaussian_network(path).given(expected["evidence"]).marginals()
    for name, probabilities in expected["posterior"].items():
        assert list(marginals[name].probabilities) == approx(probabilities, abs=1e-7)
    for name, moments in expected["mean_variance"].items():
        assert [marginals[name].mean, marginals[name].var] == approx(moments, abs=1e-6)


@pytest.mark.parametrize("name", ["ecoli70", "magic-niab"])
def test_gaussian_networks_match_pgmpy(data, name):
    network = gaussian_network(data / "gaussian" / f"{name}.json")
    row = network.sample(1, 0).iloc[:, ::7]
    names, means, cov = network.to_pgmpy().predict_probability(row)
    joint = network.given(row.iloc[0]).joint(names)
    assert joint.mean.to_numpy() == approx(means[0], abs=1e-6) and joint.cov.to_numpy() == approx(
        cov, abs=1e-6
    )


@pytest.mark.parametrize(
    "name", ["bnrep_algorithms5", "bnrep_covidtest", "bnrep_darktriad", "healthcare", "sangiovese"]
)
def test_hybrid_networks_match_sampling(data, name):
    network = gaussian_network(data / "gaussian" / f"{name}.json")
    last = [v for v in network.variables.values() if not v.discrete][-1]
    posterior = network.given({last: network.given()[last].quantile(0.7)})
    estimate = posterior.estimate(100_000, 0)
    for variable, found in posterior.marginals().items():
        rough = estimate[variable]
        gap = (
            found.probabilities - rough.probabilities if found.variable.discrete else found.mean - rough.mean
        )
        assert np.all(abs(gap) <= 4.5 * rough.se), variable


def test_a_long_chain_matches_a_kalman_filter_and_smoother():
    readings = np.arange(1, 1001) + np.random.default_rng(0).normal(size=1000)
    network = pg.examples.vehicle(1000)
    shuffled = pg.Network(sorted(network, key=lambda cpd: cpd.child.name[0]))
    step, mean, cov, past = np.array([[1.0, 1], [0, 1]]), np.array([0.0, 1]), np.eye(2), []
    for z in readings:
        ahead = step @ cov @ step.T + np.diag([0.04, 0.09])
        past.append((mean, cov, ahead))
        gain = ahead[0] / (ahead[0, 0] + 0.25)
        mean, cov = step @ mean + gain * (z - (step @ mean)[0]), ahead - np.outer(gain, ahead[0])
    for before, spread, ahead in past[:9:-1]:
        back = spread @ step.T @ np.linalg.inv(ahead)
        mean, cov = before + back @ (mean - step @ before), spread + back @ (cov - ahead) @ back.T
    found = shuffled.given({f"Z{t}": z for t, z in enumerate(readings, 1)}).marginals()
    assert [found["X10"].mean, found["V10"].mean, found["X10"].var, found["V10"].var] == approx(
        [*mean, *np.diag(cov)]
    )


def test_only_the_switches_that_matter_cost_anything():
    chain = [pg.binary(f"D{i}") for i in range(60)]
    cpds = [
        pg.Table(chain[0], 0.5),
        *(pg.Table(b, {0: 0.1, 1: 0.9}, [a]) for a, b in itertools.pairwise(chain)),
    ]
    ys = [pg.Continuous(f"Y{i}") for i in range(60)]
    network = pg.Network(
        [
            *cpds,
            *(pg.CLG(y, {s: LG(y, intercept=2 * s, sd=1) for s in (0, 1)}, [d]) for y, d in zip(ys, chain)),
        ]
    )
    belief = np.array([0.5, 0.5])
    for _ in range(59):
        belief = belief * stats.norm([0, 2]).pdf(1.2) @ [[0.9, 0.1], [0.1, 0.9]]
    found = network.given(dict.fromkeys(ys[:-1], 1.2)).marginals()["Y59"]
    assert found.components[0] == approx(belief / belief.sum()) and found.kind == "mixture of 2 Gaussians"
    tied = network.with_cpds(LG(X, dict.fromkeys(ys, 1), sd=1))
    assert tied.given()["Y3"].mean == approx(1)
    with raises(pg.TooLarge, match=r"2\^60 Gaussians.*estimate\(\)"):
        tied.given()["X"]


@pytest.mark.parametrize("cut", [-1, 0.3, 4, 12, 45])
def test_a_threshold_truncates(cut):
    network = pg.Network([LG(X, sd=1), LG(Y, {X: 2}, sd=1), pg.Threshold(H, X, [cut])])
    posterior, truth = network.given(H=1), stats.truncnorm(cut, np.inf)
    assert posterior.log_evidence == approx(stats.norm.logsf(cut), abs=1e-9)
    x, y = posterior.marginals(["X", "Y"]).values()
    assert (x.mean, x.var, y.mean, y.var) == approx(
        (truth.mean(), truth.var(), 2 * truth.mean(), 4 * truth.var() + 1)
    )
    assert x.pdf([cut - 0.1, cut + 0.1]) == approx([0, truth.pdf(cut + 0.1)]) and x.cdf(cut + 0.1) == approx(
        truth.cdf(cut + 0.1)
    )
    assert y.pdf(2 * cut) == approx(
        integrate.quad(lambda v: truth.pdf(v) * stats.norm.pdf(2 * cut - 2 * v), cut, cut + 9)[0]
    )


def test_several_cuts_and_values_on_them():
    feel = pg.Threshold(pg.Discrete("F", ["cold", "fine", "hot"]), X, [-1, 0.5])
    network = pg.Network([LG(X, sd=1), feel])
    assert network.given()["F"].probabilities == approx(np.diff(stats.norm.cdf([-np.inf, -1, 0.5, np.inf])))
    assert network.given(X=0.5)["F"]["fine"] == 1
    assert pg.Threshold(pg.Discrete("R", ["yes", "no"], on="yes"), X, 0).given(X=1)["yes"] == 1
    with raises(pg.ModelError, match="increasing"):
        feel.with_parameters({"cut[hot]": -2})


@pytest.mark.parametrize(("weight", "bias"), [(0.3, 1), (2, -1), (60, -30), (3, -40), (0.01, -30), (0, 1)])
def test_a_logistic_child(weight, bias):
    posterior = pg.Network([LG(X, sd=1), pg.Logistic(H, {X: weight}, bias)]).given(H=1)
    x = np.linspace(-12, 20, 400_001)
    density = stats.norm.pdf(x) * expit(weight * x + bias)
    assert posterior.log_evidence == approx(math.log(np.trapezoid(density, x)), abs=1e-7)
    assert posterior["X"].mean == approx(density @ x / density.sum(), abs=1e-6)


def test_many_parents_of_one_logit_are_one_integral():
    xs = [pg.Continuous(f"X{i}") for i in range(25)]
    many = pg.Network([*(LG(x, sd=1) for x in xs), pg.Logistic(H, dict.fromkeys(xs, 0.4), -1)])
    one = pg.Network([LG(X, sd=5), pg.Logistic(H, {X: 0.4}, -1)])
    assert many.given(H=1)["X0"].mean == approx(one.given(H=1)["X"].mean / 25)


@pytest.mark.parametrize(("n", "rho"), [(2, 0.3), (2, 0.999), (3, 0.5)])
def test_orthant_probabilities(n, rho):
    ys = [pg.Continuous(f"Y{i}") for i in range(n)]
    signs = [pg.Threshold(pg.binary(f"S{i}"), y, [0]) for i, y in enumerate(ys)]
    network = pg.Network([LG(X, var=rho), *(LG(y, {X: 1}, var=1 - rho) for y in ys), *signs])
    expected = (
        1 / 4 + math.asin(rho) / (2 * math.pi) if n == 2 else 1 / 8 + 3 * math.asin(rho) / (4 * math.pi)
    )
    assert network.prob({cpd.child: 1 for cpd in signs}) == approx(expected, abs=1e-6)


def test_softmax_and_switches_together_match_sampling():
    choice = pg.Discrete("C", ["a", "b", "c"])
    network = pg.Network(
        [
            pg.Table(D, 0.3),
            pg.CLG(X, {0: LG(X, sd=1), 1: LG(X, intercept=2, sd=0.5)}, [D]),
            LG(Y, {X: -0.5}, sd=1),
            pg.Softmax(choice, {"b": {X: 1, D: 1}, "c": {X: -1, Y: 2}}),
            pg.CLG(Z, {s: LG(Z, {Y: i}, intercept=i, sd=1) for i, s in enumerate(choice.states)}, [choice]),
        ]
    )
    posterior = network.given(Z=1.5)
    exact, rough = posterior.marginals(), posterior.estimate(200_000, 0)
    assert np.all(abs(exact["C"].probabilities - rough["C"].probabilities) < 4 * rough["C"].se)
    assert abs(exact["X"].mean - rough["X"].mean) < 4 * rough["X"].se
    assert "<img" in posterior._repr_html_() and "not normal" in repr(posterior)


def test_too_many_integrals_name_the_sampling_call():
    xs = [pg.Continuous(f"X{i}") for i in range(6)]
    signs = [pg.Logistic(pg.binary(f"S{i}"), {x: 1}) for i, x in enumerate(xs)]
    network = pg.Network([LG(X, sd=1), *(LG(x, {X: 1}, sd=1) for x in xs), *signs])
    assert network.given().marginals()["S5"][1] == approx(0.5)
    with raises(pg.TooLarge, match=r"6 dimensions.*estimate\(\)"):
        network.given({cpd.child: 1 for cpd in signs})["X"]


def test_modes_and_mistakes():
    assert pg.examples.vehicle(1).given(X0=0, V0=2).mpe() == approx({"X1": 2, "V1": 2, "Z1": 2})
    commute = pg.examples.commute()
    assert commute.given(Minutes=16).map("Way") == {"Way": "bike"}
    for mistake, message in [
        (lambda: commute.given().mpe(), "not normal"),
        (lambda: commute.prob(Minutes=3), "cdf"),
        (lambda: commute.given(Minutes="long"), "finite number"),
        (lambda: commute.given().joint("Way", "Minutes"), "unlike"),
        (lambda: LG(X), "either sd= or var="),
        (lambda: LG(X, sd=1, var=1), "either sd= or var="),
        (lambda: LG(X, sd=-1), "must be in"),
        (lambda: LG(X, {D: 1}, sd=1), "CLG"),
        (lambda: pg.CLG(X, {0: LG(X, sd=1)}, [D]), "lacks the case D=1"),
        (lambda: pg.Table(D, {0: 0.5}, [X]), "X is continuous"),
        (lambda: pg.Threshold(D, X, [0, 1]), "needs 1 cut"),
    ]:
        with raises(pg.ModelError, match=message):
            mistake()


def test_independence_sees_through_thresholds_and_cases():
    network = pg.Network(
        [
            pg.Table(D, 0.5),
            LG(X, sd=1),
            pg.Threshold(H, X, [0]),
            pg.CLG(Y, {0: LG(Y, sd=1), 1: LG(Y, {X: 1}, sd=1)}, [D]),
        ]
    )
    assert network.independent("X", "Y", context={"D": 0}) and not network.independent(
        "X", "Y", context={"D": 1}
    )
    assert network.independent("H", "Y", "X") and not network.independent("X", "Y", context={"H": 1})


def test_the_explorer_takes_numbers():
    explorer = pg.explore(pg.examples.commute())
    explorer.select("Minutes")
    low, high = explorer._frame["value"]["range"]
    explorer._on_event(None, {"type": "value", "value": 20}, [])
    assert low < 12 and high > 40 and explorer._frame["value"] == {"range": [low, high], "value": 20}
    assert explorer.evidence == {"Minutes": 20} and explorer._frame["curves"][2][2] == [
        ("mean", "20"),
        ("sd", "0"),
    ]


def test_extreme_values():
    spike = pg.CLG(X, {0: LG(X, sd=0), 1: LG(X, sd=1)}, [D])
    posterior = pg.Network([pg.Table(D, 0.5), spike, LG(Y, {X: 1}, sd=1)]).given(X=0, Y=2000)
    assert posterior.log_evidence == approx(math.log(0.5) + stats.norm.logpdf(2000), abs=1e-6)
    assert pg.explore(pg.Network([LG(X, intercept=1e6, sd=0.1)]))._frame["value"]["range"] == approx(
        [1e6 - 0.33, 1e6 + 0.33], abs=0.02
    )
    assert pg.Network([LG(X, intercept=1, sd=0), pg.Logistic(H, {X: 1})]).prob(H=1) == approx(expit(1))
