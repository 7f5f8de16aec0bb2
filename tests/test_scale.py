"""Structure must pay off: wide CPDs are never expanded. Sizes are checked here, and times in the benchmarks."""

import math
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx, raises

import pgmnb as pg
from tests.kinds import decision_list, parity_diagram

Y = pg.binary("Y")


def causes(n):
    return [pg.binary(f"X{i}") for i in range(n)]


def under(cpd, prior=0.02):
    return pg.Network([*(pg.Table(parent, prior) for parent in cpd.parents), cpd])


@pytest.mark.parametrize(("n", "expected"), [(30, 0.048174), (200, 0.022500)])
def test_many_causes(n, expected):
    network = under(pg.NoisyOr(Y, dict.fromkeys(causes(n), 0.3), leak=0.01))
    assert network.given(Y=1)["X0"][1] == approx(expected, abs=1e-6)
    assert network.given(Y=0).mpe() == dict.fromkeys(map(str, causes(n)), 0)


@pytest.mark.parametrize("kind", ["noisy-or", "noisy-max", "or"])
def test_the_plan_grows_linearly(kind):
    def size(n):
        parents, graded = causes(n), pg.Discrete("Y", [0, 1, 2])
        cpd, fires = {
            "noisy-or": lambda: (pg.NoisyOr(Y, dict.fromkeys(parents, 0.3)), 0.3),
            "noisy-max": lambda: (pg.NoisyMax(graded, {x: [0.7, 0.2, 0.1] for x in parents}), 0.3),
            "or": lambda: (pg.Deterministic(Y, parents, "or"), 1),
        }[kind]()
        network = under(cpd, 1 / n)
        posterior = network.given(Y=set(cpd.child.states[1:]))
        off = (1 - fires / n) ** (n - 1)
        assert posterior.marginals()["X7"][1] == approx(
            (1 - (1 - fires) * off) / n / (1 - off * (1 - fires / n))
        )
        return posterior.plan().peak_bytes

    assert size(3000) < 11 * size(300)


def test_counting_hundreds_of_parents():
    network = under(pg.Deterministic(pg.Discrete("Y", range(301)), causes(300), "count"), 0.1)
    assert network.prob(Y=30) == approx(math.comb(300, 30) * 0.1**30 * 0.9**270)
    assert sum(network.given(Y=30).mpe().values()) == 30


@pytest.mark.parametrize("n", [40, 1100])
def test_a_deep_tree_costs_by_its_leaves(n):
    tree = decision_list(causes(n))
    expected = sum(0.98**i * 0.02 * 0.9 / (i + 1) for i in range(n)) + 0.98**n * 0.05
    for cpd in (tree, tree.to_diagram(), *([tree.to_rules().to_tree()] if n < 100 else [])):
        assert under(cpd).prob(Y=1) == approx(expected)
    assert under(tree).given(Y=1).plan().tree.largest <= 4 * (n + 1)
    assert "<img" in tree._repr_html_()


def test_a_wide_diagram():
    network = under(parity_diagram(causes(500)), 0.001)
    assert network.prob(Y=1) == approx(0.1 + 0.7 * (1 - 0.998**500) / 2)
    with raises(pg.TooLarge, match="leaves"):
        network["Y"].to_tree()


def test_a_chain_among_the_causes_does_not_blow_up():
    xs = causes(120)
    links = [pg.Table(b, {0: 0.1, 1: 0.8}, [a]) for a, b in zip(xs, xs[1:])]  # noqa: RUF007
    network = pg.Network(
        [pg.Table(xs[0], 0.5), *links, pg.NoisyOr(Y, dict.fromkeys(sorted(xs, key=str), 0.01))]
    )
    state = np.array([0.5, 0.5 * 0.99])
    for _ in links:
        state = state @ [[0.9, 0.1], [0.2, 0.8]] * [1, 0.99]
    assert network.prob(Y=1) == approx(1 - state.sum())


def quickscore(network, positive, negative, cause):
    """Inclusion and exclusion over the positive findings, in exact arithmetic so that nothing cancels."""

    def number(name):
        return Fraction(network.parameters[name].value)

    def failing(findings, start):
        chances = dict(start)
        for finding in findings:
            chances["leak"] = chances.get("leak", 1) * (1 - number(f"{finding}.leak"))
            for parent in network[finding].named_parents:
                chances[parent] = chances.get(parent, 1) * (1 - number(f"{finding}.strength[{parent}]"))
        return chances

    total, joint, absent = 0, 0, failing(negative, {cause: 1})
    for subset in range(2 ** len(positive)):
        chances = failing([f for i, f in enumerate(positive) if subset >> i & 1], absent)
        term, prior = (-1) ** subset.bit_count() * chances.pop("leak"), number(f"{cause}.p")
        own = prior * chances.pop(cause)
        term *= math.prod(1 - number(f"{d}.p") * (1 - q) for d, q in chances.items())
        total, joint = total + term * (1 - prior + own), joint + term * own
    return float(joint / total)


def test_diagnosis_is_exact_with_tiny_leaks():
    network = pg.examples.diagnosis(40, 30, (3, 8), leaks=(1e-6, 1e-5), seed=1)
    positive, negative = [f"f{i}" for i in range(7)], [f"f{i}" for i in range(7, 30)]
    found = network.given({**dict.fromkeys(positive, 1), **dict.fromkeys(negative, 0)}).marginals()
    for cause in ("d0", network["f0"].parents[0].name):
        assert found[cause][1] == approx(quickscore(network, positive, negative, cause), rel=1e-11)


@pytest.mark.parametrize("seed", [0, 1])
def test_eighteen_positive_findings_fit_in_a_gigabyte(seed):
    network = pg.examples.diagnosis(600, 518, leaks=(1e-6, 1e-3), seed=seed)
    posterior = network.given({f"f{i}": int(i < 18) for i in range(518)})
    assert posterior.plan([f"d{i}" for i in range(600)]).peak_bytes < 6e8


def test_large_scores_neither_overflow_nor_become_impossible():
    x = pg.binary("X")
    network = pg.Network([pg.Table(x, 0.5), pg.Logistic(Y, {x: 1}, bias=-2000)])
    assert network["Y"].with_parameters({"bias": 2000}).given(X=1)[1] == 1
    for _ in range(3):
        assert network.given(Y=1).marginals()["X"][1] == approx(math.e / (1 + math.e))
    assert network.given(X=0, Y=1).log_evidence == approx(-2000 + math.log(0.5))
