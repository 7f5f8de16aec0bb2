"""The lecture's examples, and soundness against the enumerated joint."""

import itertools
import math
import random

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from pytest import raises

import pgmnb as pg
from tests.kinds import A, B, C, Y, decision_list
from tests.oracle import enumerate_joint, pick, random_network, seeds, sum_onto, weighed


def holds(joint, x, y, z):
    full, xz, yz, zs = (sum_onto(joint, names) for names in (x + y + z, x + z, y + z, z))
    return all(
        math.isclose(
            p * zs[key[len(x + y) :]],
            xz[key[: len(x)] + key[len(x + y) :]] * yz[key[len(x) :]],
            rel_tol=1e-10,
        )
        for key, p in full.items()
    )


@settings(max_examples=settings().max_examples * 2)
@given(seeds)
def test_verdicts_are_sound_and_the_numerical_test_is_exact(seed):
    rng = np.random.default_rng(seed)
    kinds = (
        "named",
        "named",
        "function",
        "tree",
        "rules",
        "diagram",
        "partition",
        "gate",
        "scores",
        "inside",
    )
    network = random_network(rng, 6, kinds, zeros=False)
    joint = enumerate_joint(network)
    for _ in range(12):
        names, n = pick(rng, network.variables, 6), rng.integers(1, 3)
        x, y, z = names[:1], names[1 : 1 + n], names[1 + n :][: rng.integers(3)]
        world = pick(rng, [world for world, p in joint if p > 0])
        context = {name: world[name] for name in pick(rng, names, rng.integers(3))}
        truth = holds(weighed(joint, context), x, y, z)
        verdict = network.independent(x, y, z, context)
        assert truth or not verdict, verdict
        assert bool(network.numerically_independent(x, y, z, context)) == truth
        assert verdict or not network.d_separated(x, y, [*z, *context])


@given(seeds)
def test_a_reported_trail_is_active(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, 9, ["table"])
    x, y, *z = pick(rng, network.variables, rng.integers(2, 6))
    if (trail := network.d_separated(x, y, z).trail) is None:
        assert network.numerically_independent(x, y, z)
        return
    edges, above = set(network.edges), {cpd.child.name for cpd in network.ancestral(z)}
    assert (trail[0], trail[-1]) == (x, y) and len(set(trail)) == len(trail)
    assert all((a, b) in edges or (b, a) in edges for a, b in itertools.pairwise(trail))
    for a, b, c in zip(trail, trail[1:], trail[2:]):
        assert b in above if {(a, b), (c, b)} <= edges else b not in z


LECTURE = [
    ("blood_types", "AntiA", "AntiB", ["Type"], {}, "d-separation"),
    ("blood_types", "AntiA", "AntiB", ["G1", "G2"], {}, "determinism"),
    ("blood_types", "Type", "AntiB", ["G1", "G2"], {}, "determinism"),
    ("blood_types", "AntiA", "AntiB", ["G1"], {}, None),
    ("xor_gate", "D", "E", ["B", "C"], {}, "inverse"),
    ("xor_gate", "D", "E", ["C"], {}, None),
    ("or", "D", "E", ["B", "C"], {}, None),
    ("or", "D", "E", [], {"C": 0}, "context"),
    ("or", "D", "E", [], {"B": 0, "C": 1}, "context"),
    ("or", "D", "E", [], {"B": 1, "C": 1}, None),
    ("or_gate", "D", "B", [], {"A": 1}, "context"),
    ("or_gate", "D", "B", [], {"A": 0}, None),
    ("or_gate", "D", "E", ["A", "B"], {}, "determinism"),
    ("or_gate", "D", "E", [], {"A": 1}, "context"),
    ("or_gate", ["A", "B"], "D", [], {"A": 1}, "context"),
    ("hiring", "Job", ["SAT", "Letter"], [], {"Applied": "no"}, "context"),
    ("hiring", "Job", "Letter", ["SAT"], {}, None),
    ("professor", "Q", "F", [], {"L": "low"}, "context"),
    ("professor", "Q", "F", [], {"L": "high"}, None),
]


@pytest.mark.parametrize(("model", "x", "y", "z", "context", "rule"), LECTURE)
def test_the_lectures_examples(model, x, y, z, context, rule):
    network = pg.examples.xor_gate("or") if model == "or" else getattr(pg.examples, model)()
    verdict = network.independent(x, y, z, context)
    assert verdict.rule == rule and bool(verdict) == (rule is not None)
    assert bool(network.numerically_independent(x, y, z, context)) == bool(verdict)
    assert (
        ("not implied by the structure" in repr(verdict))
        == ('class="edge trail"' in pg.draw(verdict).to_svg())
        == (not verdict)
    )


def test_a_multiplexer_is_settled_by_cases():
    chosen = pg.Tree(Y, pg.split(C, {0: pg.split(A, {0: 0.1, 1: 0.8}), 1: pg.split(B, {0: 0.2, 1: 0.7})}))
    network = pg.Network([*(pg.Table(v, 0.5) for v in (A, B, C)), chosen])
    assert network.independent(A, B, given=[C, Y]).rule == "cases"
    assert not network.independent(A, B, given=[Y])


def test_a_constant_is_always_known():
    network = pg.examples.or_gate().do(C=1)
    assert network.independent("D", "E").rule == "determinism" and not network.d_separated("D", "E")


def test_wide_functions_are_reasoned_about_without_tables():
    xs = [pg.binary(f"X{i}") for i in range(200)]
    priors = [pg.Table(x, 0.5) for x in xs]
    either = pg.Network([*priors, pg.Deterministic(Y, xs, "or")])
    assert either.independent("X0", "X1", "Y", {"X2": 1}) and not either.independent(
        "X0", "X1", "Y", {"X2": 0}
    )
    assert len(either.spurious_contexts("X0", "Y")) == 199
    parity = pg.Network(
        [*priors, pg.Deterministic(Y, xs, "xor"), *(pg.NoisyOr(v, {xs[0]: 0.5}) for v in (A, B))]
    )
    assert parity.independent(A, B, [Y, *xs[1:]]).rule == "inverse" and not parity.independent(
        A, B, [Y, *xs[2:]]
    )


def test_the_contexts_of_a_spurious_edge():
    assert pg.examples.hiring().spurious_contexts("Letter", "Job") == [{"Applied": "no"}, {"SAT": "high"}]
    assert pg.examples.xor_gate().spurious_contexts("A", "C") == []
    xs = [pg.binary(f"X{i}") for i in range(40)]
    found = pg.Network([*(pg.Table(x, 0.5) for x in xs), decision_list(xs)]).spurious_contexts("X30", "Y")
    assert found == [{f"X{i}": 1} for i in reversed(range(30))] and found.complete


def test_questions_that_make_no_sense_are_refused():
    network = pg.examples.or_gate()
    with raises(pg.ImpossibleEvidence, match="A=1, C=0"):
        network.independent("D", "E", context={"A": 1, "C": 0})
    with raises(pg.ModelError, match="both sides"):
        network.d_separated("A", ["A", "B"])
    with raises(pg.ModelError, match="context"):
        network.independent("D", "E", given={"A": 1})


def test_an_undecided_verdict_is_neither_true_nor_false():
    with raises(pg.PgmnbError, match="undecided"):
        bool(pg.Verdict(None, "a claim", "unknown", "No rule applies."))


@pytest.mark.parametrize("seed", range(20))
def test_d_separation_agrees_with_networkx(seed):
    rng = random.Random(seed)
    graph = nx.DiGraph((f"X{j}", f"X{i}") for i in range(14) for j in range(i) if rng.random() < 0.2)
    nx.set_node_attributes(graph, (0, 1), "states")
    network = pg.Network.from_networkx(graph)
    for _ in range(30):
        x, y, *given = rng.sample(list(graph), rng.randint(2, 6))
        assert network.d_separated(x, y, given) == nx.is_d_separator(graph, x, y, set(given))
