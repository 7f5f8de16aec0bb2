"""Exact inference on the published networks, and on seeded random ones, beside pyAgrum."""

import random
import statistics
from functools import partial

import numpy as np
import pyagrum as gum

import pgmnb as pg
from tests.benchmarks.timing import DATA, compare, geometric_mean, heading, isolated, peak, row, seconds, show
from tests.peers import coded, possible_evidence

SETTINGS = [
    (engine, threads) for threads in (1, 2) for engine in ("LazyPropagation", "ShaferShenoyInference")
]
PATIENCE = 20  # seconds for one setting of pyAgrum on one work, in a process of at most 12 GB


def queries(network, n):
    rng = random.Random(1)
    found = []
    for _ in range(n):
        evidence = possible_evidence(network, min(5, len(network) // 3), rng)
        found.append((evidence, rng.choice([name for name in network.variables if name not in evidence])))
    return found


def ours(work, network, cases):
    names = list(network.variables)

    def everything(model, evidence):
        marginals = model.given(evidence).marginals()
        return [marginals[name].probabilities for name in names]

    def fresh():  # new CPD objects too, so that nothing is cached
        return pg.Network(pg.Table.from_array(cpd.child, cpd.parents, cpd.table) for cpd in network)

    if work == "warm":
        model = fresh()
        return [seconds(everything, model, evidence) for evidence, _ in cases][2:]
    if work == "one, warm":
        model = fresh()
        return [seconds(lambda e, t: model.given(e)[t].probabilities, *case) for case in cases][2:]
    if work == "first":
        return [seconds(everything, fresh(), evidence) for evidence, _ in cases]
    return [seconds(lambda m, e, t: m.given(e)[t].probabilities, fresh(), *case) for case in cases]


def theirs(work, network, cases, kind, threads):
    peer, names = network.to_pyagrum(), list(network.variables)

    def start():
        engine = getattr(gum, kind)(peer)
        engine.setNumberOfThreads(threads)
        return engine

    def answer(engine, evidence, targets):
        engine = engine or start()
        engine.setEvidence(evidence)
        if len(targets) == 1:
            engine.eraseAllTargets()
            engine.addTarget(targets[0])
        engine.makeInference()
        return [engine.posterior(name) for name in targets]

    engine = start() if "warm" in work else None
    times = [seconds(answer, engine, coded(network, e), [t] if "one" in work else names) for e, t in cases]
    return times[2:] if "warm" in work else times


def best_of_theirs(work, network, cases):
    found = []
    for setting in SETTINGS:
        if setting[1] > 1 and not found:
            break
        patience = min([PATIENCE, *(3 + 3 * len(cases) * t for t in found)])
        if t := isolated(lambda: statistics.median(theirs(work, network, cases, *setting)), patience):
            found.append(t)
    return min(found, default=None)


def seeded(name, parents_of, sizes, seed):
    rng = np.random.default_rng(seed)
    variables = [pg.Discrete(f"X{i}", range(size)) for i, size in enumerate(sizes)]
    cpds = []
    for i, child in enumerate(variables):
        parents = [variables[j] for j in parents_of(i, rng)]
        cpds.append(
            pg.Table.from_array(child, parents, rng.dirichlet([1] * child.size, [p.size for p in parents]))
        )
    return name, pg.Network(cpds)


def unseen_networks():
    def nearby(i, rng):
        return sorted({int(j) for j in rng.integers(max(0, i - 12), i, rng.integers(1, 4))}) if i else []

    yield seeded("random, 30 nodes", nearby, [2, 3, 4] * 10, 11)
    yield seeded("random, 300 nodes", nearby, [2, 3, 2] * 100, 12)
    yield seeded("chain of 2,000", lambda i, _: [i - 1][:i], [3] * 2000, 13)
    yield seeded("12 x 12 grid", lambda i, _: [i - 12] * (i >= 12) + [i - 1] * (i % 12 > 0), [2] * 144, 14)
    yield seeded("50 states, 20 nodes", lambda i, _: [i - 2, i - 1][max(0, 2 - i) :], [50] * 20, 15)
    yield seeded("naive Bayes, 500 leaves", lambda i, _: [0][:i], [4] * 501, 16)


def table(title, work, networks):
    heading(title, "Network", "pgmnb", "pyAgrum", "Ratio")
    ratios = []
    for name, network in networks:
        cases = queries(network, 41 if len(network) < 80 and network.n_parameters < 10**4 else 9)
        peer = best_of_theirs(work, network, cases)
        # As many tries as pyAgrum has settings, since on a shared machine its best of four gains by luck too.
        own = min(statistics.median(ours(work, network, cases)) for _ in SETTINGS)
        if peer is None:
            row(name, show(own), "no answer", "")
        else:
            ratios.append(compare(name, own, peer))
    geometric_mean(ratios)


def run():
    files = sorted((DATA / "networks").glob("*.bif"), key=lambda path: path.stat().st_size)
    published = [(path.stem, pg.load(path)) for path in files]
    table("All marginals under new evidence", "warm", published)
    table("First answer on a fresh network: all marginals", "first", published)
    table("One variable's posterior on a fresh network", "one", published)
    table("One variable's posterior under new evidence", "one, warm", published)
    heading("The second query, which compiles a plan", "Network", "Time", "Peak memory")
    for name, network in published:
        (first, _), (second, _) = queries(network, 2)

        def asked_once():
            (model := pg.Network(network)).given(first).marginals()
            return model

        def again(model):
            return model.given(second).marginals()

        row(
            name,
            show(min(seconds(again, asked_once()) for _ in range(3))),
            peak(partial(again, asked_once())),
        )
    table("All marginals on seeded networks", "warm", unseen_networks())
