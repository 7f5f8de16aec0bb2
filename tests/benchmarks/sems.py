"""SEMs beside semopy and lavaan, and instruments beside linearmodels."""

import itertools
import subprocess
import tempfile

import numpy as np
import pandas as pd
import semopy
from linearmodels.iv import IV2SLS

import pgmnb as pg
from tests.benchmarks.timing import DATA, compare, heading, median_seconds, row, show

DEMOCRACY = """
ind60 =~ x1 + x2 + x3; dem60 =~ y1 + y2 + y3 + y4; dem65 =~ y5 + y6 + y7 + y8
dem60 ~ ind60; dem65 ~ ind60 + dem60; y1 ~~ y5; y2 ~~ y4 + y6; y3 ~~ y7; y4 ~~ y8; y6 ~~ y8
""".replace("; ", "\n")
LAVAAN = """
library(lavaan); text <- readLines("model"); rows <- read.csv("rows")
cat(median(replicate(5, system.time(sem(text, rows))[["elapsed"]])))
"""


def fits(name, text, frame, repeats=1):
    def theirs():
        model = semopy.Model(text)
        model.fit(frame)
        model.inspect()

    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(f"{folder}/rows", index=False)
        with open(f"{folder}/model", "w") as file:
            print(text, file=file)
        lavaan = float(
            subprocess.run(
                ["Rscript", "-e", LAVAAN.strip().replace("\n", "; ")],
                cwd=folder,
                capture_output=True,
                check=True,
            ).stdout
        )
    # Turn about, so that a slow spell of the machine falls on both.
    turns = [
        (median_seconds(lambda: pg.SEM.from_lavaan(text).fit(frame), 3), median_seconds(theirs, 3))
        for _ in range(repeats)
    ]
    ours, other = np.median(turns, axis=0)
    compare(name, ours, *min((other, "semopy"), (lavaan, "lavaan")))


def run():
    heading("SEMs and instruments", "Work", "pgmnb", "Fastest peer", "Ratio", "Peer")
    fits(
        "Political Democracy, from text to standard errors",
        DEMOCRACY,
        pd.read_csv(DATA / "tables" / "political_democracy.csv"),
        25,
    )
    lines = [f"f{k} =~ " + " + ".join(f"v{10 * k + i}" for i in range(10)) for k in range(10)]
    text = "\n".join(lines + [f"f{k + 1} ~ f{k}" for k in range(9)])
    fits(
        "10 factors, 100 indicators, 2,000 rows",
        text,
        pg.SEM.from_lavaan(text).at_random(0).sample(2000, seed=0),
    )

    frame = (
        pg.SEM("a -> x -> y; b -> x; c -> x; c -> y; x <-> y")
        .at_random(0)
        .sample(10**6, seed=0)
        .assign(one=1.0)
    )
    ours = median_seconds(
        lambda: pg.iv(frame, outcome="y", treatment="x", instruments=["a", "b"], controls="c")
    )
    theirs = median_seconds(lambda: IV2SLS(frame.y, frame[["one", "c"]], frame.x, frame[["a", "b"]]).fit(), 3)
    compare("Two-stage least squares, a million rows", ours, theirs, "linearmodels")

    rng, pairs = np.random.default_rng(0), list(itertools.combinations(range(100), 2))
    model = pg.SEM(
        [p for p in pairs if rng.random() < 0.04],
        nodes=range(100),
        bidirected=[p for p in pairs if rng.random() < 0.02],
    )
    row("Identify every parameter, 100 nodes", show(median_seconds(model.identify, 3)), "", "", "")
