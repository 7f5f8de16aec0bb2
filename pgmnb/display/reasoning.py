"""Reasons made visible: verdicts on independence, and the steps of variable elimination."""

import itertools
from collections.abc import Sequence

from pgmnb.core.errors import listing
from pgmnb.display import markup as m
from pgmnb.display.dispatch import html, scene
from pgmnb.display.networks import graph, neighbourhood
from pgmnb.display.scenes import Scene
from pgmnb.display.values import joint_table, verdict_banner
from pgmnb.independence.structural import Findings, Query, Separation
from pgmnb.inference.elimination import Elimination


def roles(query: Query, findings: Findings) -> dict[str, tuple[str, str]]:
    """The style and the note of each variable that plays a part."""
    return {
        **dict.fromkeys(findings.determined, ("determined", "determined")),
        **{name: ("determined", f"must be {state}") for name, state in findings.forced.items()},
        **dict.fromkeys(query.given, ("observed", "given")),
        **{name: ("observed", f"= {state}") for name, state in query.context.items()},
    }


def mark(drawn: Scene, names: Sequence[str], query: Query, findings: Findings, trail: Sequence[str]) -> Scene:
    parts = roles(query, findings)
    for name, node in zip(names, drawn.nodes):
        side = "X" if name in query.x else "Y" if name in query.y else ""
        style, note = parts.get(name, ("", ""))
        node.styles += filter(None, [style, side and "query"])
        node.note = ", ".join(filter(None, [side and "asked", note])) or node.note
    walked = set(map(frozenset, itertools.pairwise(trail)))
    for i, edge in enumerate(drawn.edges):
        ends = names[edge.tail], names[edge.head]
        cut = ends in findings.spurious or ends[1] in findings.factored
        drawn.edges[i] = edge._replace(style="trail" if frozenset(ends) in walked else "cut" * cut)
    legend = {"trail": "Thick edges are an active trail. ", "cut": "Dotted edges are spurious here. "}
    drawn.caption = (
        "".join(text for style, text in legend.items() if any(e.style == style for e in drawn.edges))
        + drawn.caption
    )
    return drawn


@scene.register
def _separation_scene(verdict: Separation) -> Scene:
    query = verdict.query
    names = neighbourhood(
        query.model, [*query.x, *query.y, *(verdict.trail or ()), *query.given, *query.context]
    )
    drawn = mark(graph(query.model, names), names, query, verdict.findings, verdict.trail or ())
    drawn.description = repr(verdict)
    return drawn


@html.register
def _separation(verdict: Separation) -> str:
    return m.block(verdict_banner(verdict), m.figure(scene(verdict)))


@html.register
def _elimination(shown: Elimination) -> str:
    rows = []
    for step in shown.steps:
        summed = f"∑<sub>{m.name(step.variable)}</sub> " * bool(step.variable)
        text = f"{m.escape(step.name)} = {summed}{m.escape(' '.join(step.inputs))}"
        size = m.note(f"The product has {step.entries:,} entries.")
        values = step.table
        table = (
            joint_table(values, step.name.partition("(")[0])
            if values.variables
            else m.number(values.probabilities.item())
        )
        if len(values) > 8:
            table = f"<details><summary>{len(values):,} numbers</summary>{table}</details>"
        rows.append(
            [m.cell(text + size, "vertical-align:top;white-space:normal;max-width:420px"), m.cell(table)]
        )
    rows.append([m.cell("Divide by the sum.", "vertical-align:top"), m.cell(html(shown.result))])
    barren = f"Left out, as nothing asked or seen lies below them: {listing(shown.barren)}." * bool(
        shown.barren
    )
    title = m.heading(f"Variable elimination for {m.name(shown.result.variable)}")
    return m.block(
        title,
        *(m.table([], rows[i : i + m.MOST_ROWS]) for i in range(0, len(rows), m.MOST_ROWS)),
        m.note(m.escape(barren)),
    )
