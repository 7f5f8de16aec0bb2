"""Densities, and the CPDs of continuous variables."""

import itertools

import numpy as np

from pgmnb.core.densities import Density, GaussianJoint
from pgmnb.core.errors import listing
from pgmnb.core.numbers import show
from pgmnb.core.plots import Plot
from pgmnb.cpds.gaussian import CLG, Gaussian
from pgmnb.cpds.threshold import Threshold
from pgmnb.display import markup as m
from pgmnb.display.cpds import body, family
from pgmnb.display.curves import grid
from pgmnb.display.dispatch import html, scene
from pgmnb.display.scenes import Scene


@html.register
def _density(found: Density) -> str:
    name, _, summary = repr(found).rpartition(": ")
    title = m.heading(m.name(name), m.escape(summary.replace("-", "−")))
    x = grid([found], 200)
    if not found.var or not (y := found.pdf(x)).any():
        return m.block(title)
    return m.block(title, html(Plot(x, {"density": y}, found.variable.name, "density")))


@html.register
def _gaussian_joint(joint: GaussianJoint) -> str:
    names, n = joint.variables[: m.MOST_COLUMNS], len(joint.components[0])
    head = [
        [m.header(""), m.header(""), m.header("Covariance", span=len(names))],
        [m.header(""), m.header("Mean", right=True), *(m.header(m.name(v), right=True) for v in names)],
    ]
    cov = joint.cov.to_numpy()
    cov = cov * (abs(cov) > 1e-12 * np.sqrt(np.outer(np.diag(cov), np.diag(cov))))
    rows = (
        [m.label(v), m.value(mean), *map(m.value, row[: len(names)])]
        for v, mean, row in zip(joint.variables, joint.mean.round(12), cov.tolist())
    )
    return m.block(
        m.heading("Multivariate normal" if n == 1 else f"Mixture of {n:,} Gaussians"),
        m.table(head, rows, len(cov)),
    )


def _equation(cpd: Gaussian, case: int) -> str:
    intercepts, weights, _ = cpd.linear_form
    inputs = cpd.parents[len(cpd.switches) :]
    terms = [
        (w, f"{show(abs(w))}·" * (abs(w) != 1) + m.name(p))
        for p, w in zip(inputs, weights[case].tolist())
        if w
    ]
    terms = [(intercepts.item(case), show(abs(intercepts.item(case))))] * bool(
        intercepts[case] or not terms
    ) + terms
    text = "".join(f" {'−' if sign < 0 else '+'} {term}" for sign, term in terms[:8]) + " + …" * (
        len(terms) > 8
    )
    return text[3:] if text.startswith(" +") else "−" + text[3:]


@scene.register
def _gaussian_scene(cpd: Gaussian, opened: bool | int = False) -> Scene:
    return family(
        cpd,
        [] if cpd.switches else [show(w, 3).replace("-", "−") for w in cpd.linear_form.weights[0].tolist()],
    )


@body.register
def _gaussian(cpd: Gaussian) -> str:
    sds = cpd.linear_form.sds.tolist()
    if not isinstance(cpd, CLG):
        law = m.formula(f"{m.name(cpd.child)} = {_equation(cpd, 0)} + noise, with sd {m.number(sds[0])}")
        return law + (m.figure(scene(cpd)) if cpd.parents else "")
    head = [
        *(m.header(m.name(p)) for p in cpd.switches),
        m.header(f"Mean of {m.name(cpd.child)}"),
        m.header("sd", right=True),
    ]
    rows = (
        [*map(m.label, key), m.cell(_equation(cpd, i)), m.value(sds[i])]
        for i, key in enumerate(cpd.configurations())
    )
    return m.row([m.figure(scene(cpd)), m.table([head], rows, len(sds))])


@body.register
def _threshold(cpd: Threshold) -> str:
    x, cuts = m.name(listing(cpd.parents)), [m.number(cut) for cut in cpd.cuts.tolist()]
    spans = (
        [
            f"{x} ≤ {cuts[0]}",
            *(f"{a} &lt; {x} ≤ {b}" for a, b in itertools.pairwise(cuts)),
            f"{x} &gt; {cuts[-1]}",
        ]
        if cuts
        else ["always"]
    )
    rows = ([m.label(cpd.child.states[code]), m.cell(span)] for code, span in zip(cpd.levels, spans))
    return m.row(
        [m.figure(scene(cpd)), m.table([[m.header(m.name(cpd.child)), m.header("When")]], rows, len(spans))]
    )
