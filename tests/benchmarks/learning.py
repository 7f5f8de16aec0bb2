"""Sampling, fitting and Gaussian inference, with a DataFrame in or out."""

import logging
import warnings

import numpy as np
import pyagrum as gum
import pyagrum.clg as clg

import pgmnb as pg
from tests.benchmarks.timing import DATA, compare, heading, median_seconds, peak, row, seconds, show
from tests.peers import gaussian_network


def against(name, ours, **peers):
    times = {peer: min(seconds(work) for _ in range(2)) for peer, work in peers.items()}
    best = min(times, key=times.get)
    compare(name, median_seconds(ours), times[best], best)


def discrete(network, path):
    from pgmpy.models import DiscreteBayesianNetwork
    from pgmpy.readwrite import BIFReader
    from pgmpy.sampling import BayesianModelSampling

    agrum, pgmpy = gum.loadBN(str(path)), BIFReader(str(path)).get_model()
    against(
        "100,000 samples of ALARM",
        lambda: network.sample(100_000, 0),
        pyAgrum=lambda: gum.generateSample(agrum, 100_000, with_labels=True),
        pgmpy=lambda: BayesianModelSampling(pgmpy).forward_sample(100_000, show_progress=False),
    )

    def agrum_fit(frame, em=False):
        learner = gum.BNLearner(frame, agrum, ["?"])
        learner.useSmoothingPrior(1e-6)
        if em:
            learner.useEM(1e-12)
            learner.EMsetMaxIter(em)
        learner.learnParameters(agrum.dag())
        return learner

    data = network.sample(100_000, 0)
    for label, frame in (("categories", data), ("text", data.astype(str))):
        against(
            f"Fit ALARM to 100,000 rows of {label}",
            lambda: network.fit(frame),
            pyAgrum=lambda: agrum_fit(frame),
            pgmpy=lambda: DiscreteBayesianNetwork(pgmpy.edges()).fit(frame),
        )
    gappy = data.head(2000).mask(np.random.default_rng(0).random((2000, 37)) < 0.2)
    marked, done = gappy.astype(object).fillna("?"), []
    theirs = seconds(lambda: done.append(agrum_fit(marked, em=5).EMnbrIterations())) / done[0]
    compare(
        "One EM iteration, 2,000 rows, 20% missing",
        median_seconds(lambda: network.fit(gappy, max_iter=5)) / 5,
        theirs,
        "pyAgrum",
    )


def gaussian(name):
    network = gaussian_network(DATA / "gaussian" / f"{name}.json")
    pgmpy, agrum = network.to_pgmpy(), clg.CLG()
    for cpd in network:
        agrum.add(clg.GaussianVariable(cpd.child.name, cpd.linear_form.intercepts[0], cpd.linear_form.sds[0]))
    for cpd in network:
        for parent, weight in zip(cpd.parents, cpd.linear_form.weights[0]):
            agrum.addArc(parent.name, cpd.child.name, weight)
    rng, rows = np.random.default_rng(0), network.sample(20, 0)
    frames = [rows.iloc[[i], rng.choice(len(network), 5, replace=False)] for i in range(20)]
    cases = [frame.iloc[0].to_dict() for frame in frames]

    def by_agrum():
        for evidence in cases:
            engine = clg.CLGVariableElimination(agrum)
            engine.updateEvidence(evidence)
            engine.canonicalPosterior([v for v in network.variables if v not in evidence]).toGaussian()

    against(
        f"All posteriors in {name}, 20 sets of evidence",
        lambda: [
            [(d.mean, d.var) for d in network.given(evidence).marginals().values()] for evidence in cases
        ],
        pgmpy=lambda: [pgmpy.predict_probability(frame) for frame in frames],
        pyAgrum=by_agrum,
    )


def run():
    warnings.simplefilter("ignore")
    logging.disable(logging.INFO)
    network = pg.load(path := DATA / "networks" / "alarm.bif")
    heading("Sampling, learning and Gaussians", "Work", "pgmnb", "Fastest peer", "Ratio", "Peer")
    discrete(network, path)
    gaussian("ecoli70")
    gaussian("magic-niab")

    heading("At ten times the usual size", "Work", "Time", "Peak memory beyond the data")
    data = network.sample(10**6, 0)
    gappy = data.mask(np.random.default_rng(0).random(data.shape) < 0.2)
    works = {
        "Fit ALARM to a million rows": lambda: network.fit(data),
        "The same with 20% missing, max_iter=1": lambda: network.fit(gappy, max_iter=1),
    }
    for steps in (1000, 10_000):
        chain, readings = pg.examples.vehicle(steps), {f"Z{t}": t for t in range(1, steps + 1)}
        works[f"All posteriors of a {steps:,}-step vehicle"] = lambda c=chain, r=readings: c.given(
            r
        ).marginals()
    for name, work in works.items():
        row(name, show(seconds(work)), peak(work))
