"""The compiled route, with its size thresholds lowered until small networks take each of its paths."""

import string
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pgmnb as pg
from pgmnb.factors import calls, fusion, rotations
from pgmnb.factors.plan import Plan


def random_network(rng, n=11):
    variables = [pg.Discrete(name, range(rng.choice([1, 2, 2, 3, 4]))) for name in string.ascii_letters[:n]]
    cpds = []
    for i, child in enumerate(variables):
        parents = [variables[j] for j in rng.permutation(i)[: rng.integers(5)]]
        rows = rng.dirichlet([1] * child.size, [parent.size for parent in parents])
        rows[(rows < 0.1) & (rng.random() < 0.5)] = 0
        cpds.append(pg.Table.from_array(child, parents, rows / rows.sum(axis=-1, keepdims=True)))
    return pg.Network(cpds)


def random_case(network, rng):
    """Some evidence, and by enumeration each variable's marginal times the evidence's probability."""
    evidence, weights = {}, {}
    for name in rng.permutation(list(network.variables))[: rng.integers(7)].tolist():
        size = network.variables[name].size
        state, soft = int(rng.integers(size)), rng.random(size)
        evidence[name], weights[name] = (
            (state, np.eye(size)[state]) if rng.random() < 0.4 else (pg.likelihood(soft), soft)
        )
    scopes = ",".join([*("".join(cpd.scope) for cpd in network), *weights])
    joint = np.einsum(
        f"{scopes}->{''.join(network.variables)}", *(c.table for c in network), *weights.values()
    )
    return evidence, [np.einsum(joint, range(joint.ndim), [axis]) for axis in range(joint.ndim)]


def agrees(network, evidence, expected):
    if not (total := expected[0].sum()):
        with pytest.raises(pg.ImpossibleEvidence):
            network.given(evidence).marginals()
        return
    assert network.given(evidence).log_evidence == pytest.approx(np.log(total), abs=1e-11)
    for found, own in zip(network.given(evidence).marginals().values(), expected):
        np.testing.assert_allclose(found.probabilities, own / total, atol=1e-12)


@pytest.mark.parametrize("small", [0, 6, 30, 768])
@pytest.mark.parametrize("seed", range(12))
def test_each_query_in_a_series_matches_enumeration(seed, small, monkeypatch):
    monkeypatch.setattr(fusion, "SMALL", small)
    monkeypatch.setattr(calls, "_DENSE", 4096 * (seed % 2))
    monkeypatch.setattr(calls, "_SHORT_RUN", 24 * (seed % 3))
    rng = np.random.default_rng(seed)
    network = random_network(rng)
    network.given().marginals()
    # A changed copy shares the compiled plan, and its memory.
    name, parameter = list(network.parameters.items())[-1]
    other = network.with_parameters({name: parameter.domain.random(rng)})
    for model in [network] * 5 + [other] * 2 + [network] * 2:
        agrees(model, *random_case(model, rng))
    assert network._plans.whole is other._plans.whole is not None


def test_threads_do_not_share_a_workspace(monkeypatch):
    monkeypatch.setattr(fusion, "SMALL", 6)
    rng = np.random.default_rng(0)
    network = random_network(rng)
    cases = [random_case(network, rng) for _ in range(20)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda case: agrees(network, *case), cases * 20))


@pytest.mark.parametrize("seed", range(10))
def test_rotations_keep_the_sum_and_never_cost_more(seed, monkeypatch):
    monkeypatch.setattr(rotations, "_WORTH_MOVING", 0)
    network = random_network(np.random.default_rng(seed), 14)
    scopes, sizes = [cpd.scope for cpd in network], {name: v.size for name, v in network.variables.items()}
    plan = Plan(scopes, sizes, keep=["n", "c"], runs=0)
    before = plan.tree.time
    rotations.improve(plan.tree, 40)
    tables = [cpd.table for cpd in network]
    expected = np.einsum(",".join(map("".join, scopes)) + "->nc", *tables, optimize=True)
    np.testing.assert_allclose(plan.forward(tables).total, expected, atol=1e-13)
    assert plan.tree.time <= before * 1.001
