"""Structured CPDs: the diagnosis network, and growth with the number of parents."""

import itertools

import numpy as np
import pyagrum as gum

import pgmnb as pg
from tests.benchmarks.timing import compare, heading, isolated, median_seconds, peak, row, seconds, show


def as_chains(network, findings):
    """The observed findings decomposed by hand, one small table for each cause."""
    cpds = [cpd for cpd in network if not cpd.parents]
    for cpd in map(network.cpds.get, findings):
        causes = sorted(cpd.parents, key=lambda cause: network.rank[cause.name])
        cpds.append(pg.Table(pg.binary(f"{cpd.child} leak"), cpd.parameters["leak"].value))
        for cause in causes:
            link = cpd.child if cause is causes[-1] else pg.binary(f"{cpd.child} {cause}")
            cpds.append(
                pg.NoisyOr(link, {cpds[-1].child: 1, cause: cpd.parameters[f"strength[{cause}]"].value})
            )
    return pg.Network(cpds).to_pyagrum()


def diagnosis():
    heading(
        "Diagnosis: 600 causes, 12 positive and 20 negative findings",
        "Patient",
        "pgmnb",
        "pyAgrum",
        "Ratio",
        "Largest gap",
    )
    network, causes = pg.examples.diagnosis(leaks=(1e-6, 1e-2), seed=5), [f"d{i}" for i in range(600)]
    for told, patient in itertools.product((False, True), range(5)):
        evidence = {f"f{100 * patient + i}": int(i < 12) for i in range(32)}
        peer, found = as_chains(network, evidence), []

        # Every link of an absent finding's chain is off. Telling pyAgrum so spares it those chains.
        quiet = {name: 0 for name in peer.names() if told and evidence.get(name.split()[0]) == 0}
        label = f"{patient + 1}" + ", links told" * told

        def answer(engine):
            engine.setEvidence(evidence | quiet)
            engine.setTargets(set(causes))
            found.append([engine.posterior(name)[1] for name in causes])

        def theirs(threads):
            gum.setNumberOfThreads(threads)
            return seconds(lambda: answer(gum.LazyPropagation(peer))), abs(np.subtract(*found)).max()

        fresh = pg.Network(network)  # with no plan left from the same findings
        own = seconds(lambda: found.append([d[1] for d in fresh.given(evidence).marginals(causes).values()]))
        if one := isolated(lambda: theirs(1), 20):
            best, gap = min(one, isolated(lambda: theirs(2), 20) or one)
            compare(label, own, best, f"{gap:.0e}")
        else:
            row(label, show(own), "no answer", "", "")

    heading("Diagnosis: 18 positive and 500 negative findings", "Patient", "Time", "Peak memory")
    for patient in range(3):
        evidence = {f"f{1000 * patient + i}": int(i < 18) for i in range(518)}

        def work():
            return pg.Network(network).given(evidence).marginals(causes)

        row(patient + 1, show(seconds(work)), peak(work))


def growth():
    sizes = (100, 1000, 10_000)
    heading("One wide CPD: build, plan and all marginals", "Kind", *(f"{n:,} parents" for n in sizes))
    y, graded = pg.binary("Y"), pg.Discrete("Y", [0, 1, 2])
    kinds = {
        "noisy-OR": lambda xs: pg.NoisyOr(y, dict.fromkeys(xs, 0.3), 0.01),
        "noisy-MAX": lambda xs: pg.NoisyMax(graded, {x: [0.7, 0.2, 0.1] for x in xs}),
        "OR": lambda xs: pg.Deterministic(y, xs, "or"),
    }
    for name, make in kinds.items():

        def work(n):
            xs = [pg.binary(f"X{i}") for i in range(n)]
            return pg.Network([*(pg.Table(x, 1 / n) for x in xs), make(xs)]).given(Y=1).marginals()

        row(name, *(f"{show(median_seconds(lambda: work(n), 3))}, {peak(lambda: work(n))}" for n in sizes))


def run():
    diagnosis()
    growth()
