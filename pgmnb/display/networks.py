"""Networks as graphs, and posteriors as graphs with bars in their nodes."""

import functools
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from pgmnb.core.distributions import Distribution
from pgmnb.core.errors import TooLarge, count, listing
from pgmnb.core.numbers import is_symbolic
from pgmnb.core.variables import Names, describe
from pgmnb.cpds.base import CPD
from pgmnb.cpds.collection import CPDSet
from pgmnb.display import markup
from pgmnb.display.curves import density_curve
from pgmnb.display.dispatch import html, scene
from pgmnb.display.scenes import Bar, Curve, Edge, Node, Scene
from pgmnb.display.text import percent, shorten
from pgmnb.inference.evidence import Soft
from pgmnb.inference.posterior import Posterior

MOST_NODES, MOST_EDGES = 120, 260
MOST_BARS = 12  # a variable with more states shows as a histogram
_KINDS = {
    "NoisyOr": "noisy-OR",
    "NoisyAnd": "noisy-AND",
    "NoisyMax": "noisy-MAX",
    "LinearGaussian": "Gaussian",
}


def kind(cpd: CPD) -> str:
    name = type(cpd).__name__
    return _KINDS.get(
        name, name if name.isupper() or not type(cpd).__module__.startswith("pgmnb") else name.lower()
    )


def neighbourhood(model: CPDSet, around: Iterable[str] = (), most: int = MOST_NODES) -> list[str]:
    """All the variables if they fit a diagram; otherwise those nearest to `around`."""
    edges = model.edges
    if len(model.variables) <= most and len(edges) <= MOST_EDGES:
        return list(model.variables)
    neighbours: dict[str, list[str]] = {name: [] for name in model.variables}
    for parent, child in edges:
        neighbours[child].append(parent)
        neighbours[parent].append(child)
    queue, spare = deque(around), iter(model.variables)
    shown: set[str] = set()
    n_edges = 0
    while len(shown) < most // 2:
        name = queue.popleft() if queue else next(spare, None)
        if name is None:
            break
        if name not in shown:
            n_edges += len(shown.intersection(neighbours[name]))
            if n_edges > MOST_EDGES // 2:
                break
            shown.add(name)
            queue += neighbours[name]
    return [name for name in model.variables if name in shown]


def graph(model: CPDSet, names: Sequence[str]) -> Scene:
    """The plain graph over some of the variables. Node i is `names[i]`."""
    position = {name: i for i, name in enumerate(names)}
    nodes, edges = [], []
    for name in names:
        cpd = model.cpds.get(name)
        group = model.groups.get(name, ())
        node = Node(
            functools.reduce(lambda rest, part: rest.removeprefix(f"{part}/"), group, name), group=group
        )
        node.styles += ["hidden"] * (name in model.hidden or name in model.inner)
        if cpd is None:
            node.note = "input"
        else:
            node.styles += ["deterministic"] * cpd.deterministic + ["component"] * (cpd.inside is not None)
            usual = kind(cpd) in ("table", "deterministic")
            node.note = (getattr(cpd, "operation", None) or "") if usual else kind(cpd)
            edges += [Edge(position[p], position[name]) for p in cpd.scope[:-1] if p in position]
        nodes.append(node)
    arrows = listing((f"{names[edge.tail]} → {names[edge.head]}" for edge in edges), 20)
    description = f"A graph of {listing(names, 20)}" + (
        f", with edges {arrows}." if edges else ", with no edges."
    )
    total = len(model.variables)
    caption = f"Showing {len(names)} of {total:,} variables. pg.draw(..., around=[names]) shows another part."
    return Scene(nodes, edges, description, caption * (len(names) < total))


@scene.register
def _network_scene(model: CPDSet, around: Names = (), opened: bool | int = False) -> Scene:
    if opened:
        cpds, groups = model.unfolded(opened)
        model = CPDSet(cpds, model.inputs, groups)._replace(hidden=model.hidden)
    names = neighbourhood(model, model.names(around))
    drawn = graph(model, names)
    return drawn if opened or not model.groups else _collapsed(drawn, [name in model.inner for name in names])


def _collapsed(drawn: Scene, inner: list[bool]) -> Scene:
    """Each component as one box, between its inputs and its outputs."""
    nodes, place, boxes = list[Node](), [], dict[str, int]()
    for node, hidden in zip(drawn.nodes, inner):
        if node.group and node.group[0] not in boxes:
            boxes[node.group[0]] = len(nodes)
            nodes.append(Node(node.group[0], ["component"], "component"))
        place.append(boxes[node.group[0]] if hidden else len(nodes))
        nodes += [] if hidden else [Node(node.title) if node.group else node]
    home = [boxes[node.group[0]] if node.group else at for node, at in zip(drawn.nodes, place)]
    edges = [
        Edge(place[edge.tail], home[edge.head]) for edge in drawn.edges if home[edge.tail] != home[edge.head]
    ]
    edges += [Edge(box, at) for box, at in zip(home, place) if box != at]
    return Scene(nodes, list(dict.fromkeys(edges)), drawn.description, drawn.caption)


@html.register
def _network(model: CPDSet) -> str:
    sizes = (
        count(len(model.variables), "variable"),
        count(len(model.edges), "edge"),
        count(model.n_parameters, "parameter"),
    )
    return markup.block(markup.figure(scene(model)), markup.note(" · ".join(sizes)))


def fill(node: Node, found: Any, prior: Any = None, evidence: Any = None) -> Node:
    """Put a distribution into a node, with the prior marked if there is one."""
    node.note = ""
    if evidence is not None:
        uncertain = isinstance(evidence, Soft | set | frozenset)
        node.styles.append("soft" if uncertain else "observed")
        node.note = "soft" if uncertain else "seen"
    if not found.variable.discrete:
        node.curve = density_curve(found, prior)
        return node
    if len(found) > MOST_BARS and not any(map(is_symbolic, found.probabilities)):
        node.curve = _histogram(found, prior)
        return node
    values = found.probabilities[: 3 * MOST_BARS].tolist()
    before = [None] * len(values) if prior is None else prior.probabilities.tolist()
    drawn = found.probabilities.dtype != object or not any(map(is_symbolic, [*values, *before]))
    node.bars = [
        Bar(
            str(s),
            percent(p),
            float(p) if drawn else None,
            None if q is None or not drawn else float(q),
            s == evidence,
        )
        for s, p, q in zip(found.states, values, before)
    ]
    return node


def _histogram(found: Distribution, prior: Distribution | None) -> Curve:
    edges = np.linspace(0, len(found), min(len(found), 60) + 1).astype(int)
    heights = [
        np.add.reduceat(d.probabilities.astype(float), edges[:-1]) for d in (found, prior) if d is not None
    ]
    top = max(h.max() for h in heights)
    xs = (np.repeat(edges, 2)[1:-1] / len(found)).tolist()
    now, *before = (list(zip(xs, np.repeat(h / top, 2).tolist())) for h in heights)
    best = np.argsort(-found.probabilities.astype(float).round(12), kind="stable")[:3]
    lines = [(shorten(found.states[code], 15), percent(found.probabilities.item(code))) for code in best]
    return Curve(now, before[0] if before else [], lines)


def beliefs(posterior: Posterior, names: Sequence[str], prior: Mapping[str, Any] | None) -> Scene:
    drawn = graph(posterior.model, names)
    marginals, evidence = posterior.marginals(names), posterior.evidence
    for name, node in zip(names, drawn.nodes):
        fill(node, marginals[name], prior[name] if prior else None, evidence.get(name))
    given = f"Given {describe(evidence)}" if evidence else "With no evidence"
    drawn.description = f"{given}. " + "; ".join(
        repr(marginals[name]) for name in names[:8] if name not in evidence
    )
    return drawn


def prior_legend(nodes: Sequence[Node]) -> str:
    marks = ["ticks"] * any(node.bars for node in nodes) + ["dashes"] * any(node.curve for node in nodes)
    return f"{' and '.join(marks).capitalize()} mark the prior. "


def prior_marginals(posterior: Posterior, names: Sequence[str]) -> Mapping[str, Any] | None:
    """Evidence can make a query cheap that is too large without it. The ticks are then left out."""
    try:
        return posterior.prior().marginals(names)
    except TooLarge:
        return None


@scene.register
def _posterior_scene(posterior: Posterior, around: Names = ()) -> Scene:
    model, evidence = posterior.model, posterior.evidence
    names = neighbourhood(model, model.names(around) or list(evidence)[:8], most=80)
    prior = prior_marginals(posterior, names) if evidence else None
    drawn = beliefs(posterior, names, prior)
    if evidence:
        marks = prior_legend(drawn.nodes)
        ticks = prior and any(node.curve or node.bars[0].value is not None for node in drawn.nodes)
        drawn.caption = f"Given {describe(evidence, 6)}. {marks * bool(ticks)}{drawn.caption}"
    return drawn


@html.register
def _posterior(posterior: Posterior) -> str:
    return markup.block(markup.figure(scene(posterior)))
