"""The model and its graph, against closed forms, the lecture and a published census."""

import itertools
import json
import pickle
import re
from fractions import Fraction as F

import networkx as nx
import numpy as np
import pytest
import sympy
from pytest import approx

import pgmnb as pg
from pgmnb.display.svg import render
from pgmnb.graphs import halftrek
from pgmnb.sem.algebra import loose

INSTRUMENT = "z -> x -> y; x <-> y"
CLAW = pg.SEM("H -> A; H -> B; H -> C", hidden="H")


def random_sem(seed, n=5, cycles=False):
    rng = np.random.default_rng(seed)
    pairs = list(itertools.combinations("abcdefgh"[:n], 2))
    directed = [p for p in pairs if rng.random() < 0.4] + [
        p[::-1] for p in pairs if cycles and rng.random() < 0.15
    ]
    return pg.SEM(directed, nodes="abcdefgh"[:n], bidirected=[p for p in pairs if rng.random() < 0.2])


def unit(ab, ac, bc):
    return [[1, ab, ac], [ab, 1, bc], [ac, bc, 1]]


def test_every_way_to_build_gives_one_graph():
    edges = [("z", "x"), ("x", "y")]
    for model in (
        pg.SEM(edges, bidirected=[("y", "x")]),
        pg.SEM(nx.DiGraph(edges), bidirected=[("x", "y")]),
        pg.SEM('"z" -> x\ny <- x; y <-> x'),
        pg.SEM.from_lavaan("x ~ z  # first stage\ny ~ x; x ~~ y"),
    ):
        assert set(model.graph.directed) == set(edges)
        assert list(map(set, model.graph.bidirected)) == [{"x", "y"}]
        assert pickle.loads(pickle.dumps(model)) == model


def test_a_gaussian_network_keeps_its_moments():
    x, y = pg.Continuous("x"), pg.Continuous("y")
    network = pg.Network(
        [pg.LinearGaussian(x, intercept=3, sd=2), pg.LinearGaussian(y, {x: 0.5}, intercept=1, sd=1)]
    )
    model = pg.SEM.from_network(network)
    assert model.covariance().to_numpy() == approx(np.array([[4, 2], [2, 2]]))
    assert model.sample(40_000, seed=0).mean().tolist() == approx([3, 2.5], abs=0.03)


@pytest.mark.parametrize("seed", range(12))
def test_treks_sum_to_the_covariance(seed):
    model = random_sem(seed)
    sigma = model.covariance()
    for i, j in ((0, 4), (3, 4), (4, 4)):
        assert (
            sympy.expand(sum(model.treks(model.nodes[i], model.nodes[j]).monomials.values()) - sigma[i, j])
            == 0
        )


@pytest.mark.parametrize("seed", range(20))
def test_separation_is_what_the_covariance_shows(seed):
    model = random_sem(seed, 6, cycles=seed % 2).at_random(seed)
    sigma = model.covariance()
    for a, b, *given in itertools.islice(itertools.permutations(model.nodes, 2 + seed % 3), 0, None, 7):
        names = [a, b, *given]
        assert bool(model.m_separated(a, b, given)) == (
            abs(np.linalg.inv(sigma.loc[names, names])[0, 1]) < 1e-11
        )
    for rows, columns in (("abc", "def"), ("ab", "bf"), ("ace", "cdf")):
        rank = np.linalg.matrix_rank(sigma.loc[list(rows), list(columns)], 1e-11)
        assert model.trek_separation(list(rows), list(columns)).rank == rank


def test_effects_through_a_mediator_and_a_cycle():
    model = (
        pg.SEM("a -> b -> c; a -> c").with_parameters({"a -> b": 2, "b -> c": 3, "a -> c": 1}).at_random(0)
    )
    assert model.effects("a", "c") == approx({"total": 7, "direct": 1, "indirect": 6})
    loop = pg.SEM("z -> a -> b -> a").with_parameters({"z -> a": 1, "a -> b": 2, "b -> a": 0.25}).at_random(0)
    assert loop.effects("z", "b")["total"] == approx(2 / (1 - 0.5))
    with pytest.raises(pg.ModelError, match="singular"):
        loop.with_parameters({"b -> a": 0.5})
    with pytest.raises(pg.ModelError, match="positive definite"):
        pg.SEM(INSTRUMENT).at_random(0).with_parameters({"x <-> y": 5})


def test_projection_keeps_the_covariance():
    model = pg.SEM("z -> x -> y; u -> x; u -> y", hidden="u")
    assert model.project().value("x <-> y") == sympy.sympify("lambda_ux * lambda_uy * omega_uu")
    for seed in range(10):
        graph = random_sem(seed, 6).graph
        model = pg.SEM(graph.directed, ["a", "c"], nodes=graph.nodes, bidirected=graph.bidirected).at_random(
            seed
        )
        assert model.project().covariance().to_numpy() == approx(model.covariance().to_numpy())


def test_every_reference_ideal(data):
    listed = json.loads((data / "ideals.json").read_text())
    models = [m for m in listed["models"] if m["spec"]["family"] == "gaussian"]
    assert len(models) > 10
    for known in models:
        spec = known["spec"]
        model = pg.SEM(spec["directed"], spec["hidden"], nodes=spec["nodes"], bidirected=spec["bidirected"])
        assert model.dimension() == known["dimension"], known["name"]
        assert model.ideal().degrees == {
            int(d): n for d, n in known["minimal_generators_by_degree"].items()
        }, known["name"]


@pytest.mark.parametrize(
    ("correlations", "inside", "why"),
    [
        ((F(-1, 4),) * 3, False, "negative"),
        ((0, 0.5, 0.5), False, "Exactly one"),
        ((F(1, 2), F(1, 2), F(1, 4)), False, "boundary"),
        ((0.8, 0.8, 0.5), False, "0.28"),
        ((0.5, 0, 0), True, "not identifiable"),
        ((-0.48, -0.4, 0.3), True, "0.8"),
    ],
)
def test_the_hidden_claw(correlations, inside, why):
    verdict = CLAW.contains(unit(*correlations))
    assert bool(verdict) == inside
    assert why in verdict.reason
    if inside:
        assert verdict.witness.covariance().to_numpy() == approx(np.array(unit(*correlations)))


def test_membership_of_a_dag_and_the_instrument_model():
    assert pg.SEM("a -> b -> c").contains(unit(0.5, 0.25, 0.5))
    assert pg.SEM("a -> b -> c").contains(unit(0.5, 0.26, 0.5)).holds is False
    assert pg.SEM(INSTRUMENT).contains(unit(0, 0.3, 0.5)).holds is False
    found = pg.SEM(INSTRUMENT).contains(unit(0.2, 0.3, 0.5))
    assert found.witness.value("x -> y") == approx(1.5)


def unlabelled(n):
    """One of each mixed graph on n nodes with at most n(n − 1)/2 edges."""
    slots = [(True, *p) for p in itertools.permutations(range(n), 2)] + [
        (False, *p) for p in itertools.combinations(range(n), 2)
    ]
    seen = set()
    for edges in itertools.chain.from_iterable(
        itertools.combinations(slots, k) for k in range(n * (n - 1) // 2 + 1)
    ):
        if frozenset(edges) not in seen:
            for p in itertools.permutations(range(n)):
                seen.add(
                    frozenset((d, p[a], p[b]) if d or p[a] < p[b] else (d, p[b], p[a]) for d, a, b in edges)
                )
            yield pg.SEM(
                [e[1:] for e in edges if e[0]], nodes=range(n), bidirected=[e[1:] for e in edges if not e[0]]
            )


@pytest.mark.parametrize(
    ("n", "acyclic", "cyclic"),
    [(3, [22, 17, 5, 5], [6, 2, 3, 3]), (4, [715, 343, 368, 368], [718, 230, 383, 404])],
)
def test_the_census_of_foygel_draisma_and_drton(n, acyclic, cyclic):
    counts = np.zeros((2, 4), int)
    for model in unlabelled(n):
        graph = model.graph
        counts[int(graph.acyclic)] += [
            1,
            len(halftrek.solve(graph)) == n,
            halftrek.is_infinite_to_one(graph),
            len(loose(model)) > 0,
        ]
    assert counts.tolist() == [cyclic, acyclic]


def test_formulas_recover_planted_parameters():
    checked = 0
    for seed in range(14):
        model = random_sem(seed, 4, cycles=seed % 2)
        planted = model.at_random(seed)
        sigma = {model.symbol("sigma", a, b): v for (a, b), v in planted.covariance().stack().items()}
        for name in model.free[:-4]:
            if (verdict := model.identify(name)).holds:
                assert float(verdict.formula.subs(sigma)) == approx(planted.value(name))
                checked += 1
    assert checked > 20


def test_answers_short_of_identified():
    assert pg.SEM("x -> y; x <-> y").identify("x -> y").holds is False
    assert set(pg.SEM("a -> b -> c -> a").identify().parameters.values()) == {"finitely many"}
    assert pg.SEM(INSTRUMENT, fixed={"z -> x": 0}).identify("x -> y").holds is False


def test_instruments_and_adjustment_sets():
    model = pg.SEM("z -> x -> y; x <-> y; w -> z; w -> y")
    assert model.instruments("x -> y") == [("z", ("w",))]
    assert model.adjustment_sets("x", "y") == []
    assert set(pg.SEM("a -> x -> y; a -> b -> y").adjustment_sets("x", "y")) == {("a",), ("b",)}
    assert pg.SEM("x -> y; x <-> m; m <-> y").adjustment_sets("x", "y") == [()]


@pytest.mark.parametrize("line", ["ab := a*b", "y | t1", "f <~ x", "a == b", "y ~ c(a, b)*x", "y ~"])
def test_unsupported_lavaan_is_refused_with_its_line(line):
    with pytest.raises(pg.ModelError, match=r"(?i)line 2"):
        pg.SEM.from_lavaan(f"y ~ x\n{line}")


def test_names_stay_text_in_every_display():
    model = pg.SEM([("<b>z", "x&"), ("x&", "y")], bidirected=[("x&", "y")])
    planted = model.at_random(0)
    rows = planted.sample(200, seed=0)
    for shown in (
        model,
        planted,
        model.treks("<b>z", "y"),
        model.identify("x& -> y"),
        model.fit(rows),
        pg.iv(rows, outcome="<b>z", treatment="x&", instruments="y"),
    ):
        page = shown._repr_html_()
        assert "<b>z" not in page
        assert "&lt;b&gt;z" in page


@pytest.mark.parametrize("seed", range(60))
def test_separators_against_every_subset(seed):
    graph = random_sem(seed, 8).graph
    model = pg.SEM(
        graph.directed, "b" if seed % 2 else (), nodes=graph.nodes, bidirected=graph.bidirected[: seed % 4]
    )
    for x, y in (edge for edge in graph.directed[-4:] if "b" not in edge):

        def subsets(pool):
            return [set(s) for k in range(len(pool) + 1) for s in itertools.combinations(pool, k)]

        back, cut = (model.graph.without(e) for e in ([e for e in graph.directed if e[0] == x], [(x, y)]))
        valid = [
            s for s in subsets(set(model.observed) - graph.below([x])) if not back.connection([x], [y], s)
        ]
        assert set(map(frozenset, model.adjustment_sets(x, y))) == {
            frozenset(s) for s in valid if not any(t < s for t in valid)
        }
        pool, found = set(model.observed) - graph.below([y]) - {x}, dict(model.instruments(f"{x} -> {y}"))
        for z in pool:
            above = {v for v in pool - {z} if cut.below([v]) & {y, z}}
            works = [
                s for s in subsets(above) if not cut.connection([z], [y], s) and cut.connection([z], [x], s)
            ]
            assert set(found[z]) in works if works else z not in found


def test_no_two_edge_labels_overlap():
    for seed in range(10):
        page = pg.draw(random_sem(seed).at_random(seed))
        boxes = re.findall(r'<rect x="([-.\d]+)" y="([-.\d]+)" width="([.\d]+)" height="14"', render(page))
        assert len(boxes) == len(page.edges)
        for (x, y, w), (u, v, t) in itertools.combinations(np.array(boxes, float), 2):
            assert abs(y - v) > 12 or x + w - 3 < u or u + t - 3 < x
