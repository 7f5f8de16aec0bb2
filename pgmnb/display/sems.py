"""Path diagrams, and what goes with them."""

import itertools
import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from pgmnb.core.errors import TooLarge, count, listing
from pgmnb.core.numbers import show
from pgmnb.display import markup as m
from pgmnb.display.dispatch import html, scene
from pgmnb.display.learning import fit_header
from pgmnb.display.scenes import Edge, Node, Scene
from pgmnb.display.values import verdict_banner
from pgmnb.sem.estimation import SEMFit
from pgmnb.sem.identification import Identification
from pgmnb.sem.instruments import IV
from pgmnb.sem.model import SEM
from pgmnb.sem.treks import Treks, TrekSeparation

_MOST_NODES, _MOST_IN_MATRIX = 60, 8


@scene.register
def path_diagram(model: SEM, marked: Collection[str] = (), labelled: bool = True) -> Scene:
    nodes = [Node(node, ["hidden"] * (node in model.hidden)) for node in model.nodes[:_MOST_NODES]]
    edges: list[Edge] = []
    unset = set(model.unset)
    for name, (directed, i, j) in model.entries.items():
        if i == j < len(nodes) and name in marked:
            nodes[i].styles.append("query")
        elif i != j and max(i, j) < len(nodes) and len(edges) < 4 * _MOST_NODES:
            label = (
                show(float(model.value(name)), 2).replace("-", "−")
                if labelled and model.leader.get(name) not in unset
                else ""
            )
            edges.append(
                Edge(i, j, label, " ".join(["both"] * (not directed) + ["trail"] * (name in marked)))
            )
    caption = f"Showing {len(nodes)} of {len(model.nodes)} variables." * (len(nodes) < len(model.nodes))
    return Scene(nodes, edges, f"A path diagram: {listing(model.entries, 20)}", caption)


def _heat(title: str, frame: Any, scale: Any = None) -> str:
    """Blue for positive and amber for negative, as deep as the correlation."""
    values, names = frame.to_numpy()[: m.MOST_COLUMNS, : m.MOST_COLUMNS], frame.columns[: m.MOST_COLUMNS]
    depth = abs(values) / (
        np.sqrt(np.outer(values.diagonal(), values.diagonal())) + 1e-300 if scale is None else scale
    )
    rows = (
        [
            m.header(m.name(name)),
            *(
                m.cell(
                    show(x, 3).replace("-", "−"),
                    f"text-align:right;background-color:rgba({m.AMBER if x < 0 else m.BLUE},{0.5 * d + 1e-9:.2f})",
                )
                for x, d in zip(row, shades)
            ),
        ]
        for name, row, shades in zip(names, np.where(depth < 1e-12, 0, values).tolist(), depth)
    )
    return m.table(
        [[m.header(title), *(m.header(m.name(name), right=True) for name in names)]], rows, len(frame)
    )


def _equations(model: SEM) -> str:
    lines = []
    for node in model.nodes[:16]:
        terms = [
            (model.value(f"{parent} -> {node}"), f" {m.name(parent)}")
            for parent in model.graph.parents(node)[:8]
        ]
        if (name := f"1 -> {node}") in model.parameters and name not in model.entries:
            terms.insert(0, (model.parameters[name].value, ""))
        text = " + ".join(
            [
                *(
                    f"({m.number(w)}){p}" if getattr(w, "is_Add", False) else m.number(w) + p
                    for w, p in terms
                ),
                f"ε<sub>{m.name(node)}</sub>",
            ]
        )
        lines.append(m.formula(f"{m.name(node)} = {text.replace('+ −', '− ')}"))
    return "".join(lines) + m.note(f"The first 16 of {len(model.nodes)} equations." * (len(model.nodes) > 16))


@html.register
def _sem(model: SEM) -> str:
    title, matrices = m.heading("SEM", count(len(model.free), "parameter")), ""
    if not model.unset:
        step = model.coefficients
        both = m.row(
            [_equations(model), _heat("Λ", step, abs(step.to_numpy()).max() or 1), _heat("Ω", model.errors)]
        )
        details = f"<details><summary>The equations, Λ and Ω</summary>{both}</details>"
        return m.block(title, m.row([m.figure(scene(model)), _heat("Σ", model.covariance())]), details)
    if len(model.nodes) <= _MOST_IN_MATRIX:
        matrices = m.row(
            [m.formula(f"Λ = {m.number(model.coefficients)}"), m.formula(f"Ω = {m.number(model.errors)}")]
        )
    return m.block(title, m.row([m.figure(scene(model)), _equations(model)]), matrices)


@html.register
def _treks(treks: Treks) -> str:
    shown = [
        m.figure(path_diagram(treks.model, treks.edges(trek), labelled=False))
        + m.note(m.escape(trek))
        + m.formula(m.number(term))
        for trek, term in itertools.islice(treks.monomials.items(), 12)
    ]
    detail = f"is the sum over {count(len(treks), 'trek')}" + "; here are the first 12" * (len(treks) > 12)
    return m.block(m.heading(m.escape(f"Cov({listing(treks.ends)})"), detail), m.row(shown))


@html.register
def _separation(verdict: TrekSeparation) -> str:
    minors = (
        verdict.minors[:6]
        if verdict.holds and verdict.rank < 3 and len(verdict.rows) + len(verdict.columns) <= 12
        else []
    )
    return m.block(verdict_banner(verdict), *(m.formula(f"{m.number(minor)} = 0") for minor in minors))


@html.register
def _identification(verdict: Identification) -> str:
    model, formula = verdict.model, ""
    try:
        if verdict.edge and verdict.formula is not None and verdict.formula.count_ops() < 80:
            formula = m.formula(
                f"{m.number(model._replace(_values={}).value(verdict.edge))} = {m.number(verdict.formula)}"
            )
    except TooLarge as error:
        formula = m.note(m.escape(error))
    marked = (
        [verdict.edge]
        if verdict.edge
        else [name for name, answer in verdict.parameters.items() if answer != "identified"]
    )
    return m.block(
        verdict_banner(verdict), m.row([m.figure(path_diagram(model, marked, labelled=False)), formula])
    )


@html.register
def _fit(fit: SEMFit) -> str:
    header, scores = fit_header(fit)
    head = [
        m.header("Parameter"),
        *(m.header(name, right=True) for name in ("Estimate", "s.e.", "Standardised")),
    ]
    rows = (
        [
            m.label(name.replace("<->", "↔").replace("->", "→")),
            *(
                m.cell(
                    "" if math.isnan(x) else show(x * (abs(x) > 1e-300), 3).replace("-", "−"),
                    "text-align:right",
                )
                for x in row
            ),
        ]
        for name, row in zip(
            fit.estimates.index, fit.estimates[["estimate", "se", "standardised"]].to_numpy().tolist()
        )
    )
    return m.block(
        header,
        m.row([m.figure(scene(fit.model)) + scores, m.table([head], rows, len(fit.estimates), "parameters")]),
    )


def _facts(rows: Mapping[str, str]) -> str:
    return m.table(
        [],
        (
            [m.label(name), m.cell(m.escape(text.replace("-", "−")), "text-align:right")]
            for name, text in rows.items()
        ),
    )


@html.register
def _iv(result: IV) -> str:
    remarks = (m.callout(m.escape(text), m.AMBER) for text in result.remarks)
    return m.block(m.heading(m.escape(result.claim), result.summary), *remarks, _facts(result.rows))
