"""Latent classes beside stepmix, and ideals beside Macaulay2, which must be on PATH as `M2`."""

import json
import re
import subprocess
import warnings

import pandas as pd
from stepmix.stepmix import StepMix

import pgmnb as pg
from tests.benchmarks.timing import DATA, compare, geometric_mean, heading, row, seconds, show
from tests.test_algebra import family_of, gaussian_cone, ideal_of

PATIENCE = 30


def latent_classes():
    heading(
        "Latent classes, 10 starts", "Data", "pgmnb", "stepmix", "Ratio", "Our log-likelihood, less theirs"
    )
    cases = [
        (
            "20,000 rows, 10 items, 4 classes",
            pg.Mixture(pg.Independence(*[3] * 10), 4).at_random(7).sample(20_000, 0),
            4,
        )
    ]
    cases += [
        (f"{name}, {k} classes", pd.read_csv(DATA / "tables" / f"{name}.csv"), k)
        for name, k in (("values", 2), ("carcinoma", 3), ("gss82", 3))
    ]
    pg.latent_classes(cases[1][1], 2)
    for name, frame, k in cases:
        codes, fits = frame.apply(lambda column: pd.factorize(column)[0]), []
        peer = StepMix(k, measurement="categorical", n_init=10, random_state=0, verbose=0, progress_bar=0)
        own, theirs = (
            seconds(lambda: fits.append(pg.latent_classes(frame, k, restarts=10))),
            seconds(peer.fit, codes),
        )
        compare(name, own, theirs, f"{fits[0].log_likelihood - peer.score(codes) * len(codes):+.4f}")


def macaulay2(spec):
    """Its own CPU time for the kernel of the graded map, and minimal generators."""
    images = (gaussian_cone(spec) if spec["family"] == "gaussian" else family_of(spec).cone).images
    weights = dict.fromkeys(sorted(set(re.findall(r"x\d+", " ".join(map(str, images))))), 1)
    if spec["family"] == "gaussian":  # hidden variances are set to 1, which leaves a homogeneous map
        images = [image.subs({f"x{spec['nodes'].index(v)}": 1 for v in spec["hidden"]}) for image in images]
        weights = {x: 2 if int(x[1:]) < len(spec["nodes"]) else 1 for x in weights}
    degree = 2 if spec["family"] == "gaussian" else images[0].total_degree()
    script = (
        f"R=QQ[{','.join(weights)},Degrees=>{{{','.join(map(str, weights.values()))}}}];"
        f"S=QQ[p_1..p_{len(images)},Degrees=>{{{len(images)}:{degree}}}];t=cpuTime();"
        f"I=trim ker map(R,S,{{{','.join(map(str, images))}}});print(cpuTime()-t);exit 0"
    )
    try:
        return float(
            subprocess.run(
                ["M2", "--silent", "--stop", "-e", script], capture_output=True, timeout=PATIENCE, check=True
            ).stdout
        )
    except subprocess.TimeoutExpired:
        return None


def ideals():
    heading("Ideals, with the proof of completeness", "Model", "pgmnb", "Macaulay2", "Ratio")
    ratios = []
    for model in json.loads((DATA / "ideals.json").read_text())["models"]:
        if (model["m2_seconds"] or 1) > 0.3:
            own = seconds(lambda: ideal_of(model, **({} if model["complete"] else {"degree": 4})))
            if theirs := macaulay2(model["spec"]):
                ratios.append(compare(model["name"], own, theirs))
            else:
                row(model["name"], show(own), f"over {PATIENCE} s", f"over {PATIENCE / own:.0f}x")
    geometric_mean(ratios)


def run():
    warnings.simplefilter("ignore")
    latent_classes()
    ideals()
