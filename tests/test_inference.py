"""Every query, by every route, against brute force and closed forms."""

import math
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from pytest import approx, raises

import pgmnb as pg
from pgmnb.factors import direct, product, semirings
from tests.oracle import enumerate_joint, pick, random_evidence, random_network, seeds, sum_onto, weighed


def check_queries(rng, network, joint):
    evidence = random_evidence(rng, network)
    weights = weighed(joint, evidence)
    total, names = sum(p for _, p in weights), pick(rng, network.variables, 3)
    event = {name: pick(rng, network.variables[name].states) for name in names[:2]}
    queries = {
        "all": lambda p: {name: list(found.probabilities) for name, found in p.marginals().items()},
        "one": lambda p: list(p[names[0]].probabilities),
        "joint": lambda p: dict(p.joint(names)),
        "prob": lambda p: p.prob(event),
        "log": lambda p: p.log_evidence,
        "mpe": lambda p: p.mpe(),
        "map": lambda p: p.map(*names[:2]),
    }
    if total == 0:
        for query in queries.values():
            with raises(pg.ImpossibleEvidence):
                query(network.given(evidence))
        return
    found = {key: query(network.given(evidence)) for key, query in queries.items()}
    for name in network.variables:
        assert found["all"][name] == approx(
            [p / total for p in sum_onto(weights, [name]).values()], abs=1e-12
        )
    assert found["one"] == approx(found["all"][names[0]], abs=1e-12)
    assert found["joint"] == approx(
        {key: p / total for key, p in sum_onto(weights, names).items()}, abs=1e-12
    )
    assert found["prob"] == approx(sum(p for _, p in weighed(weights, event)) / total, abs=1e-12)
    assert found["log"] == approx(math.log(total), abs=1e-10)
    for best in (found["mpe"], found["map"]):
        table = sum_onto(weights, list(best))
        assert table[tuple(best.values())] == approx(max(table.values()), rel=1e-10)
    assert set(found["mpe"]) == {n for n in network.variables if not isinstance(evidence.get(n), int | str)}


@pytest.mark.parametrize("route", ["default", "planned", "logarithms"])
@given(seed=seeds)
def test_queries_match_enumeration(route, seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng)
    joint = enumerate_joint(network)
    with pytest.MonkeyPatch.context() as patch:
        if route != "default":
            patch.setattr(direct, "_MOST_FACTORS", 0)
            network._plans.tried_whole = True
        if route == "logarithms":
            patch.setattr(product, "TRUSTED", 1e9)
        for _ in range(2):
            check_queries(rng, network, joint)


@given(seeds)
def test_larger_networks_agree_between_the_routes(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, 24, zeros=False, kinds=("table", "tree", "gate", "diagram"))
    evidence = random_evidence(rng, network)
    first, *later = (network.given(evidence).marginals() for _ in range(3))
    planned = network.given(evidence).joint(name := pick(rng, network.variables))
    assert planned.probabilities == approx(first[name].probabilities, abs=1e-12)
    for name in network.variables:
        assert later[-1][name].probabilities == approx(first[name].probabilities, abs=1e-12)


def test_a_large_product_in_logarithms_survives_rows_and_columns_that_peak_apart():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-3000, 0, (2, 30, 5)), rng.uniform(-3000, 0, (2, 5, 40))
    a[0, 0], a[1, :, 2] = -np.inf, -np.inf
    assert semirings.LOG.product(a, b) == approx(np.logaddexp.reduce(a[..., None] + b[:, None], axis=2))


def test_evidence_far_below_the_smallest_float():
    h = pg.binary("H")
    children = [
        pg.Table(pg.binary(f"X{i}"), {0: 0.01, 1: 0.02} if i < 200 else {0: 0.02, 1: 0.01}, [h])
        for i in range(400)
    ]
    posterior = pg.Network([pg.Table(h, 0.5), *children]).given({cpd.child: 1 for cpd in children})
    assert posterior["H"][1] == approx(0.5) and posterior.prob(H=1) == approx(0.5)
    assert posterior.log_evidence == approx(-1703.44, abs=0.01)


def test_a_state_that_is_all_but_ruled_out_can_come_back():
    h, copy = pg.binary("H"), pg.binary("Copy")
    against = [pg.Table(pg.binary(f"X{i}"), {0: 0.5, 1: 1e-10}, [h]) for i in range(100)]
    decisive = pg.Table(pg.binary("Y"), {0: 0, 1: 1}, [copy])
    network = pg.Network([pg.Table(h, 0.5), pg.Table(copy, {0: 0, 1: 1}, [h]), decisive, *against])
    for _ in range(3):
        assert network.given({cpd.child: 1 for cpd in [*against, decisive]}).marginals()["H"][1] == approx(1)


def test_impossible_evidence_is_named_by_every_query():
    a, b, c = map(pg.binary, "ABC")
    network = pg.Network([pg.Table(a, 0), pg.Table(b, {0: 0, 1: 1}, [a]), pg.Table(c, 0.5)])
    for query in (
        "p['A']",
        "p['B']",
        "p['C']",
        "p.mpe()",
        "p.map('B')",
        "p.prob(A=1)",
        "p.log_evidence",
        "p.joint('C')",
    ):
        with raises(pg.ImpossibleEvidence, match="evidence B=1 is impossible"):
            eval(query, {"p": network.given(B=1, C=0) if "'C'" not in query else network.given(B=1)})
    assert network.prob(B=1) == 0


def test_likelihood_and_jeffrey_differ(ab):
    assert ab.given(A=pg.likelihood([0.3, 0.7]))["A"][1] == approx(0.368421, abs=1e-6)
    assert ab.given(A=pg.jeffrey([0.3, 0.7]))["A"][1] == approx(0.7)
    assert ab.given(A=pg.jeffrey([0.3, 0.7]))["B"][1] == approx(0.3 * 0.1 + 0.7 * 0.8)
    assert ab.prob(A=1) == approx(0.2)
    with raises(pg.ModelError, match=r"likelihood.*jeffrey"):
        ab.given(A={0: 0.3, 1: 0.7})


def test_several_jeffrey_findings_hold_at_once_and_keep_the_odds_ratio(ab):
    posterior = ab.given(A=pg.jeffrey(0.6), B=pg.jeffrey(0.5))
    assert (posterior["A"][1], posterior["B"][1]) == approx((0.6, 0.5))
    p = posterior.joint("A", "B")
    assert p[0, 0] * p[1, 1] / (p[0, 1] * p[1, 0]) == approx(36)
    copies = ab.with_parameters({"B.p[A=0]": 0, "B.p[A=1]": 1})
    with raises(pg.ImpossibleEvidence, match="all at once"):
        copies.given(A=pg.jeffrey(0.6), B=pg.jeffrey(0.5)).marginals()
    with raises(pg.ImpossibleEvidence, match="on B"):
        copies.given(A=0, B=pg.jeffrey(0.5)).marginals()


def test_do_with_evidence():
    z, x, w, y = map(pg.binary, "ZXWY")
    outcome = pg.Table(y, {(0, 0): 0.1, (0, 1): 0.5, (1, 0): 0.3, (1, 1): 0.9}, [x, w])
    network = pg.Network([pg.Table(z, 0.5), pg.Table(w, 0.5), pg.Table(x, {0: 0.1, 1: 0.9}, [z]), outcome])
    posterior = network.do(X=1).given(W=1)
    assert (posterior["Y"][1], posterior["Z"][1]) == approx((0.9, 0.5))


def test_map_is_not_a_part_of_the_mpe():
    a, b = pg.binary("A"), pg.binary("B")
    prior = pg.Network([pg.Table(a, 0.6), pg.Table(b, {0: 0, 1: 0.5}, [a])]).given()
    assert prior.map("A") == {"A": 1} and prior.mpe() == {"A": 0, "B": 0}


def grid(side):
    nodes = [pg.binary(f"X{i}") for i in range(side**2)]
    above = [[nodes[i - side]] * (i >= side) + [nodes[i - 1]] * (i % side > 0) for i in range(side**2)]
    rng = np.random.default_rng(0)
    return pg.Network(
        pg.Table.from_array(v, ps, rng.dirichlet([1, 1], [2] * len(ps))) for v, ps in zip(nodes, above)
    )


def test_one_variable_costs_only_what_it_needs():
    network = grid(60)
    assert network.given(X1=1)["X0"][1] == approx(grid(2).given(X1=1)["X0"][1])
    assert network.given(X1=1).plan("X0").n_factors == 2
    with raises(pg.TooLarge):
        network.given(X3599=1)["X0"]


def test_the_memory_limit_refuses_and_can_be_raised(memory):
    posterior = grid(14).given(X195=1)
    memory("100 kB")
    assert "over the limit" in posterior.plan()._repr_html_()
    with raises(pg.TooLarge, match=r"limit is 100 kB.*set_memory_limit"):
        posterior["X0"]
    memory("1 GB")
    assert sum(posterior["X0"].probabilities) == approx(1)


def test_fractions_in_fractions_out():
    network = pg.examples.professor()
    values = {"Q.p": Fraction(3, 10), "F.p": Fraction(3, 5), "L.strength[Q]": Fraction(4, 5)}
    assert isinstance(network.with_parameters(values).prob(L="high"), float)  # one float is left
    exact = network.with_parameters({**values, "L.strength[F]": Fraction(9, 10)})
    posterior = exact.given(L="high")
    assert posterior["Q"][1] == posterior.prob(Q=1) == Fraction(227, 542)
    assert sum(posterior.joint("Q", "F").values()) == 1 and posterior.mpe() == {"Q": 0, "F": 1}
    assert (
        exact.given(Q=pg.jeffrey(Fraction(1, 3)))["L"]["high"]
        == (Fraction(908, 1000) + 2 * Fraction(54, 100)) / 3
    )
    assert exact.given(Q=0, F=0).prob(L="high") == 0 and exact.prob() == 1


def test_symbols_in_a_formula_out(ab):
    p, q = sympy.symbols("p q")
    network = ab.with_parameters({"A.p": p, "B.p[A=1]": q})
    posterior = network.given(B=1)
    assert sympy.simplify(posterior["A"][1] - 10 * p * q / (10 * p * q + 1 - p)) == 0
    assert not posterior["A"][1].atoms(sympy.Float) and r"\dfrac" in posterior["A"]._repr_html_()
    assert "<img" in posterior._repr_html_()
    with raises(pg.ModelError, match="symbol"):
        posterior.mpe()


def test_elimination_steps_show_the_order_and_reach_the_answer():
    posterior = pg.examples.asia().given(Breathless="yes")
    steps = posterior.steps("Smoker", order=["Asia", "Tuberculosis", "Cancer", "Either", "Bronchitis"])
    assert str(steps.steps[0]) == "τ₁(Tuberculosis) = Σ_Asia P(Asia) P(Tuberculosis | Asia)"
    assert steps.steps[0].table["yes"] == approx(0.0104) and steps.barren == ["X-ray"]
    assert steps.result["yes"] == approx(0.634, abs=1e-3) == posterior.steps("Smoker").result["yes"]
    with raises(pg.ModelError, match="must also eliminate"):
        posterior.steps("Smoker", order=["Asia"])


@pytest.mark.parametrize(
    ("rows", "wanted"), [((0.001, 0.999), 0.51), ((0, 0.9), 0.495), ((1e-9, 1 - 1e-9), 0.1), ((0, 0.9), 0.5)]
)
def test_jeffrey_findings_on_tightly_linked_variables(ab, rows, wanted):
    network = ab.with_parameters(dict(zip(["B.p[A=0]", "B.p[A=1]"], rows)))
    posterior = network.given(A=pg.jeffrey(0.5), B=pg.jeffrey(wanted))
    assert (posterior["A"][1], posterior["B"][1]) == approx((0.5, wanted), abs=1e-9)


def test_fractions_among_floats_work_by_every_route(ab):
    mixed = ab.with_parameters({"A.p": Fraction(1, 5)})
    assert [mixed.prob(B=1) for _ in range(3)] == approx([0.24] * 3)
    assert pg.explore(mixed).posterior["B"][1] == approx(0.24)
    for fixed in ((), "A"):
        assert mixed.fit({"A": [0, 1, None, 1], "B": [0, 1, 1, 0]}, fixed=fixed).converged
