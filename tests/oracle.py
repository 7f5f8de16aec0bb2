"""Brute force, and random networks with every kind of CPD to try it on."""

import itertools
import math

import numpy as np
from hypothesis import strategies

import pgmnb as pg

seeds = strategies.integers(0, 2**32 - 1)


def configurations(variables):
    variables = list(variables)
    return [dict(zip(map(str, variables), key)) for key in itertools.product(*(v.states for v in variables))]


def enumerate_joint(network):
    """Each full assignment, with the product of its CPD entries."""
    rows = {cpd: {tuple(c.values()): cpd.given(c) for c in configurations(cpd.parents)} for cpd in network}
    return [
        (
            world,
            math.prod(
                rows[cpd][tuple(world[p.name] for p in cpd.parents)][world[cpd.child.name]] for cpd in network
            ),
        )
        for world in configurations(network.variables.values())
    ]


def weighed(joint, evidence):
    def weight(state, seen):
        return (
            state in seen
            if isinstance(seen, set)
            else seen.values[state]
            if hasattr(seen, "rule")
            else state == seen
        )

    return [(w, p * math.prod(weight(w[name], seen) for name, seen in evidence.items())) for w, p in joint]


def sum_onto(joint, names):
    table = {}
    for world, p in joint:
        key = tuple(world[name] for name in names)
        table[key] = table.get(key, 0) + p
    return table


def pick(rng, items, n=None):
    items = list(items)
    return (
        items[rng.integers(len(items))] if n is None else [items[i] for i in rng.permutation(len(items))[:n]]
    )


def random_row(rng, variable, zeros=True):
    row = rng.dirichlet(np.ones(variable.size))
    if zeros and rng.random() < 0.15:
        row[rng.integers(variable.size)] = 0
    return row / row.sum()


def random_splits(rng, child, parents, zeros=True):
    if not parents or rng.random() < 0.2:
        return random_row(rng, child, zeros)
    first, *rest = pick(rng, parents, len(parents))
    keys = [first.states[0], ...] if rng.random() < 0.5 else first.states
    return pg.split(first, {key: random_splits(rng, child, rest, zeros) for key in keys})


def random_diagram(rng, child, parents, zeros=True):
    pool = [pg.leaf(random_row(rng, child, zeros)) for _ in range(2)]
    for parent in [*parents, *parents]:  # a path may ask about one parent twice
        pool.append(pg.split(parent, {state: pick(rng, pool[-4:]) for state in parent.states}))
    return pg.Diagram(child, pool[-1], parents)


KINDS = ("table", "function", "named", "tree", "rules", "diagram", "partition", "gate", "scores", "inside")


def random_cpd(rng, name, parents, kind, zeros=True):
    binary = all(parent.on is not None for parent in parents)
    child = (
        pg.binary(name, *pick(rng, [(0, 1), (1, 0), ("no", "yes")]))
        if rng.random() < 0.7
        else pg.Discrete(name, ["x", "y", "z"])
    )
    keys = list(itertools.product(*(parent.states for parent in parents)))

    def row(variable=child):
        return random_row(rng, variable, zeros)

    if not parents:
        return pg.Table(child, row())
    if kind == "named" and binary:
        operation = pick(rng, ["or", "and", "xor", "count"])
        return pg.Deterministic(
            pg.Discrete(name, range(len(parents) + 1)) if operation == "count" else pg.binary(name),
            parents,
            operation,
        )
    if kind in ("function", "named"):
        return pg.Deterministic(child, parents, {key: pick(rng, child.states) for key in keys})
    if kind in ("tree", "rules"):
        tree = pg.Tree(child, random_splits(rng, child, parents, zeros), parents)
        return tree if kind == "tree" else tree.to_rules()
    if kind == "diagram":
        return random_diagram(rng, child, parents, zeros)
    if kind == "partition":
        if binary:
            return pg.Partition(child, parents, "count", {n: row() for n in range(len(parents) + 1)})
        return pg.Partition(
            child,
            parents,
            {key: i % 2 for i, key in enumerate(pick(rng, keys, len(keys)))},
            {0: row(), 1: row()},
        )
    if kind == "gate":
        if child.size == 2 and binary:
            return pick(rng, [pg.NoisyOr, pg.NoisyAnd])(
                child, {p: rng.random() for p in parents}, rng.random() / 4
            )
        strengths = {parent: {state: row() for state in parent.states[1:]} for parent in parents}
        return pg.NoisyMax(child, strengths, row(), order=pick(rng, child.states, child.size))
    if kind == "scores":
        weights = {
            s: {p: {state: rng.normal() for state in p.states[1:]} for p in parents} for s in child.states[1:]
        }
        return pg.Softmax(child, weights, {state: rng.normal() for state in child.states[1:]})
    if kind == "inside":
        middle = random_cpd(rng, f"in {name}", parents[:2], pick(rng, KINDS[:-1]), zeros)
        last = random_cpd(rng, name, [middle.child, *parents[1:]], pick(rng, KINDS[:-1]), zeros)
        return pg.Encapsulated(last.child, parents, [middle, last])
    return pg.Table(child, {key: row() for key in keys}, parents)


def random_network(rng, n=6, kinds=KINDS, zeros=True):
    cpds = []
    for i in range(n):
        parents = pick(rng, [cpd.child for cpd in cpds], pick(rng, [0, 1, 2, 2, 3, 3]))
        cpds.append(random_cpd(rng, f"V{i}", parents, pick(rng, kinds), zeros))
    return pg.Network(pick(rng, cpds, n))


def random_evidence(rng, network, soft=True):
    evidence = {}
    for variable in pick(rng, network.variables.values(), rng.integers(4)):
        chance = rng.random() if soft else 0
        if chance < 0.7:
            evidence[variable.name] = pick(rng, variable.states)
        elif chance < 0.85:
            evidence[variable.name] = set(pick(rng, variable.states, 2))
        else:
            evidence[variable.name] = pg.likelihood({state: 3 * rng.random() for state in variable.states})
    return evidence


def random_hybrid(rng):
    """Three discrete variables over six Gaussian ones."""
    cpds = list(random_network(rng, 3, ["table", "tree"], zeros=False))
    switches, inputs = [cpd.child for cpd in cpds], []
    for child in (pg.Continuous(f"X{i}") for i in range(6)):
        parents, own = pick(rng, inputs, rng.integers(3)), pick(rng, switches, pick(rng, [0, 0, 1, 2]))
        cases = {
            key: pg.LinearGaussian(
                child, {p: rng.normal() for p in parents}, intercept=rng.normal(), sd=0.3 + rng.random()
            )
            for key in itertools.product(*(variable.states for variable in own))
        }
        cpds.append(pg.CLG(child, cases, own) if own else cases[()])
        inputs.append(child)
    return pg.Network(cpds)
