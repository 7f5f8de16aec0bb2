"""Fits, sensitivities and approximate answers."""

import math

from pgmnb.core.numbers import show
from pgmnb.core.variables import Names
from pgmnb.display import markup as m
from pgmnb.display import networks
from pgmnb.display.dispatch import html, scene
from pgmnb.display.scenes import Scene
from pgmnb.inference.sensitivity import Sensitivity
from pgmnb.inference.weighting import Estimate, SampledDistribution
from pgmnb.learning.result import Fit


def fit_header(fit: Fit) -> tuple[str, str]:
    """The title with its warnings, and the table of scores."""
    table = m.table(
        [],
        (
            [m.label(name), m.cell(text.replace("-", "−"), "text-align:right")]
            for name, text in fit.scores.items()
        ),
    )
    remarks = [m.callout(m.escape(text), m.AMBER) for text in fit.remarks]
    if not fit.converged:
        remarks.insert(0, m.callout("Not converged. Raise max_iter, or fit this result again.", m.AMBER))
    if len(fit.uninformed) > 8:
        names = m.escape(", ".join(fit.uninformed[:2000])) + ", … (all are in .uninformed)" * (
            len(fit.uninformed) > 2000
        )
        remarks.append(f"<details><summary>The undetermined parameters</summary>{names}</details>")
    return m.heading("Fit", m.escape(fit.summary)) + "".join(remarks), table


@html.register
def _fit(fit: Fit) -> str:
    header, scores = fit_header(fit)
    numbers = html(fit.model.parameters) if len(fit.model.parameters) <= 16 else ""
    return m.block(header, m.row([scores, m.figure(scene(fit.model)), numbers]))


@html.register
def _sensitivity(found: Sensitivity) -> str:
    ranked = found.ranked(12)
    title = m.heading(
        m.escape(f"{found.label} = {show(found.probability)}"), "and the parameters that move it most"
    )
    if not ranked:
        return m.block(title, "No parameter moves it.")
    top = max((abs(slope) for *_, slope in ranked if math.isfinite(slope)), default=1)
    rows = (
        [
            m.label(name if state is None else f"{name}: {state}"),
            m.bar(slope / top if math.isfinite(slope) else 0, signed=True),
            m.value(slope),
        ]
        for name, state, slope in ranked
    )
    return m.block(
        title, m.table([[m.header("Parameter"), m.header(""), m.header("Derivative", right=True)]], rows)
    )


@html.register
def _sampled(found: SampledDistribution) -> str:
    head = [
        m.header(m.name(found.variable)),
        m.header(""),
        m.header("Approximate P", right=True),
        m.header("s.e.", right=True),
    ]
    rows = (
        [m.label(s), m.bar(p), m.value(p), m.cell(show(se, 2), "text-align:right")]
        for (s, p), se in zip(found.items(), found.se)
    )
    return m.block(m.table([head], rows, len(found), "states"))


@scene.register
def _estimate_scene(estimate: Estimate, around: Names = ()) -> Scene:
    model, evidence = estimate.model, estimate.evidence
    names = networks.neighbourhood(model, model.names(around) or list(evidence)[:8], most=80)
    drawn = networks.graph(model, names)
    for name, node in zip(names, drawn.nodes):
        networks.fill(node, found := estimate[name], None, evidence.get(name))
        if "observed" not in node.styles:
            node.note = (
                f"±{100 * found.se.max():.2g}%" if found.variable.discrete else f"±{show(found.se, 2)}"
            )
    drawn.description = estimate.summary
    drawn.caption = f"Each node shows its largest standard error. {drawn.caption}"
    return drawn


@html.register
def _estimate(estimate: Estimate) -> str:
    return m.block(m.callout(m.escape(estimate.summary), m.AMBER), m.figure(scene(estimate)))
