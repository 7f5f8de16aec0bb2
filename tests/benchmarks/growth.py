"""The other features, each on a seeded input and on one ten times the size; and the commands."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyagrum as gum

import pgmnb as pg
from tests.benchmarks.grading import MASTER, QUIET, execute
from tests.benchmarks.inference import queries, seeded
from tests.benchmarks.timing import DATA, compare, heading, median_seconds, peak, row, show
from tests.peers import coded


def network(n):
    def nearby(i, rng):
        return sorted({int(j) for j in rng.integers(max(0, i - 8), i, rng.integers(1, 4))}) if i else []

    return seeded("", nearby, [2, 3, 2, 4, 2] * (n // 5), 2027)[1]


def asking(question):
    """On a network with no plan yet, as a first click finds it."""

    def prepare(n):
        model = network(n)
        evidence, target = queries(model, 1)[0]
        return lambda: question(pg.Network(model).given(evidence), target)

    return prepare


def exploring(action):
    def prepare(n):
        explorer, rng = pg.explore(network(n)), np.random.default_rng(0)
        for _ in range(3):
            action(explorer, rng)
        return lambda: action(explorer, rng)

    return prepare


def on_rows(work):
    def prepare(n):
        rows = (model := network(30)).sample(n, seed=0)
        return lambda: work(model, rows)

    return prepare


def long_tree(n):
    node = 0.5
    for i in range(n):
        node = pg.split(pg.binary(f"X{i}"), {0: (i + 1) / (n + 2), 1: node})
    tree = pg.Tree(pg.binary("Y"), node)
    model = pg.Network([*(pg.Table(parent, 0.9) for parent in tree.parents), tree])
    return lambda: pg.Network(model).given(Y=1).marginals()


def logistic(n):
    xs = [pg.Continuous(f"X{i}") for i in range(20)]
    model = pg.Network(
        [*(pg.LinearGaussian(x, sd=1) for x in xs), pg.Logistic(pg.binary("Y"), dict.fromkeys(xs, 0.3))]
    )
    rows = model.sample(n, seed=0)
    return lambda: model.fit(rows)


def classes(n):
    rows = pg.Mixture(pg.Independence(*[3] * 12), 3).at_random(5).sample(n, seed=0)
    return lambda: pg.latent_classes(rows, 3)


def sem(n):
    model = pg.SEM("f -> a, b, c; g -> d, e, h; f -> g", hidden=["f", "g"], fixed={"f -> a": 1, "g -> d": 1})
    rows = model.at_random(1).sample(n, seed=0)
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < 0.1)
    return lambda: model.fit(rows)


FEATURES = {
    "`mpe`, 100 variables": (100, asking(lambda p, t: p.mpe())),
    "`sensitivity`, 100 variables": (100, asking(lambda p, t: p.sensitivity({t: 0}).ranked(5))),
    "1,000 posterior samples, 100 variables": (100, asking(lambda p, t: p.sample(1000, seed=0))),
    "`estimate`, 100 variables": (100, asking(lambda p, t: p.estimate(20_000, seed=0)[t])),
    "`independent`, 100 variables": (
        100,
        asking(lambda p, t: p.model.independent("X0", t, context=p.evidence)),
    ),
    "Display a network, 100 variables": (100, asking(lambda p, t: p.model._repr_html_())),
    "Display a posterior, 100 variables": (100, asking(lambda p, t: p._repr_html_())),
    "Open the explorer, 100 variables": (100, asking(lambda p, t: pg.explore(p))),
    "Move its slider, in Python": (100, exploring(lambda e, rng: e.set("X0.p", rng.random()))),
    "Click its evidence, in Python": (
        100,
        exploring(lambda e, rng: setattr(e, "evidence", {f"X{rng.integers(30)}": 0})),
    ),
    "All marginals under a tree of depth 20": (20, long_tree),
    "`log_likelihood`, 100,000 rows": (10**5, on_rows(lambda model, rows: model.log_likelihood(rows))),
    "`posteriors`, 10,000 rows": (10**4, on_rows(lambda model, rows: model.posteriors(rows.iloc[:, ::2]))),
    "`learn` a tree, 100,000 rows": (
        10**5,
        on_rows(lambda _, rows: pg.learn("X1, X2, X3, X4 -> X5", rows, kinds={"X5": pg.Tree})),
    ),
    "Fit a logistic CPD, 10,000 rows": (10**4, logistic),
    "Latent classes, 5,000 rows": (5000, classes),
    "Fit an SEM with gaps, 10,000 rows": (10**4, sem),
}


def growth():
    heading("Growth", "Work", "Time", "Peak memory", "Time, 10x", "Peak memory, 10x", "Growth")
    for name, (n, prepare) in FEATURES.items():
        small, large = prepare(n), prepare(10 * n)
        small()
        times = median_seconds(small, 5), median_seconds(large, 3)
        row(name, show(times[0]), peak(small), show(times[1]), peak(large), f"{times[1] / times[0]:.1f}x")


def peers():
    heading("Other queries, on a fresh network", "Work", "pgmnb", "pyAgrum", "Ratio")
    for name in ("child", "alarm", "hepar2", "andes", "pathfinder"):
        model = pg.load(DATA / "networks" / f"{name}.bif")
        (evidence, target), peer = queries(model, 1)[0], model.to_pyagrum()

        def their_mpe():
            engine = gum.LazyPropagation(peer)
            engine.setEvidence(coded(model, evidence))
            return engine.mpe()

        copies = [pg.Network(model) for _ in range(9)]
        own = median_seconds(lambda: copies.pop().given(evidence).mpe(), 9)
        try:
            compare(f"`mpe`, {name}", own, median_seconds(their_mpe, 9))
        except gum.FatalError:
            row(f"`mpe`, {name}", show(own), "an error", "")
    first, *given = evidence
    compare(
        f"`d_separated`, {name}",
        median_seconds(lambda: model.d_separated(first, target, given), 9),
        median_seconds(lambda: peer.isIndependent(first, target, given), 9),
    )


def commands():
    heading("Commands, on one assignment", "Command", "Time", "Running the master in nbclient", "Ratio")
    command, base = Path(sys.executable).with_name("pgmnb"), median_seconds(lambda: execute(MASTER), 3)
    with tempfile.TemporaryDirectory() as folder:
        for words in (["release", MASTER, "-o", folder], ["check", Path(folder, MASTER.name)]):
            options = QUIET | {"check": words[0] == "release"}  # a blank copy fails its checks
            compare(
                f"`pgmnb {words[0]}`",
                median_seconds(lambda: subprocess.run([command, *words], **options), 3),
                base,
            )


def run():
    growth()
    peers()
    commands()
