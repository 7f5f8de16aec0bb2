"""Each CPD shows its own structure, and what that structure saves."""

import itertools
from collections import deque
from collections.abc import Iterable, Sequence
from functools import singledispatch
from typing import Any

import numpy as np

from pgmnb.core.distributions import Distribution
from pgmnb.core.errors import count, listing, magnitude
from pgmnb.core.numbers import Array
from pgmnb.core.variables import Variable
from pgmnb.cpds.base import CPD
from pgmnb.cpds.contexts import states_label
from pgmnb.cpds.deterministic import Deterministic
from pgmnb.cpds.diagram import Diagram
from pgmnb.cpds.partition import Partition
from pgmnb.cpds.rules import Rules
from pgmnb.cpds.table import Table
from pgmnb.cpds.tree import Tree
from pgmnb.display import markup as m
from pgmnb.display.dispatch import html, scene
from pgmnb.display.networks import fill, kind
from pgmnb.display.scenes import Edge, Node, Scene

_MOST_PARENTS = 10  # in a drawing or a table's columns
_MOST_QUESTIONS = 24


@html.register
def _cpd(cpd: CPD) -> str:
    size = count(cpd.n_parameters, "parameter")
    if not isinstance(cpd, Table) and cpd.parents and all(v.discrete for v in (cpd.child, *cpd.parents)):
        size += f"; the full table has {magnitude(cpd.n_configurations * (cpd.child.size - 1))}"
    title = kind(cpd)
    return m.block(
        m.heading(f"{m.escape(title[0].upper() + title[1:])} {m.escape(cpd.label)}", size), body(cpd)
    )


@singledispatch
def body(cpd: CPD) -> str:
    """What goes under a CPD's heading. A kind with no display of its own shows its parameters and rows."""
    rows = first_rows(cpd) if all(v.discrete for v in (cpd.child, *cpd.parents)) else m.figure(scene(cpd))
    return m.row([html(cpd.parameters) if cpd.parameters else "", rows])


def shows_rows(cpd: CPD) -> bool:
    """Whether its display is already its table."""
    return body.dispatch(type(cpd)) in (body.dispatch(CPD), first_rows)


def rows_table(
    child: Variable, columns: Sequence[object], keys: Iterable[Sequence[str]], rows: Array, total: int
) -> str:
    """Distributions over the child, each after the ready cells that say when it applies."""
    states = child.states[: m.MOST_COLUMNS]
    more = [m.header("…")] * (child.size > len(states))
    head = [
        [*[m.header("")] * len(columns), m.header(m.name(child), right=True, span=len(states))],
        [*(m.header(m.name(c)) for c in columns), *(m.header(m.name(s), right=True) for s in states), *more],
    ]
    shown = rows[: m.MOST_ROWS, : len(states)].tolist()
    return m.table(head, ([*key, *map(m.shaded, row)] for key, row in zip(keys, shown)), total)


def _first_configurations(cpd: CPD) -> tuple[list[list[str]], list[Array], Sequence[Variable]]:
    codes = list(itertools.islice(itertools.product(*(range(p.size) for p in cpd.parents)), m.MOST_ROWS))
    keys = [
        [m.label(p.states[c]) for p, c in list(zip(cpd.parents, key))[-2 * _MOST_PARENTS :]] for key in codes
    ]
    return keys, list(np.array(codes, dtype=int).T), cpd.parents[-2 * _MOST_PARENTS :]


@body.register(Table)
def first_rows(cpd: CPD) -> str:
    keys, columns, parents = _first_configurations(cpd)
    rows = cpd.probabilities(columns).reshape(-1, cpd.child.size)
    if not cpd.parents:
        return html(Distribution(cpd.child, rows[0]))
    return rows_table(cpd.child, parents, keys, rows, cpd.n_configurations)


@scene.register
def family(cpd: CPD, labels: Sequence[str] = (), opened: bool | int = False) -> Scene:
    """The parents pointing at the child."""
    parents = cpd.parents if len(cpd.parents) <= _MOST_PARENTS else cpd.parents[: _MOST_PARENTS - 3]
    nodes = [Node(parent.name) for parent in parents]
    nodes += [Node(f"{rest:,} more") for rest in [len(cpd.parents) - len(parents)] if rest]
    texts = itertools.chain(labels[: len(parents)], itertools.repeat(""))
    edges = [Edge(i, len(nodes), text) for i, text in zip(range(len(nodes)), texts)]
    note = getattr(cpd, "operation", None) or ("" if cpd.deterministic else kind(cpd))
    nodes.append(Node(cpd.child.name, ["deterministic"] * cpd.deterministic, note))
    return Scene(nodes, edges, f"{kind(cpd)} {cpd.label}")


@body.register
def _deterministic(cpd: Deterministic) -> str:
    if cpd.operation and cpd.n_configurations > 16:
        return m.formula(m.escape(f"{cpd.child} = {cpd.operation}({listing(cpd.parents, 8)})")) + m.figure(
            scene(cpd)
        )
    if not cpd.parents:
        return m.formula(m.escape(f"{cpd.child} = {cpd.child.states[int(cpd.outcomes([]))]}"))
    child = m.header(m.name(cpd.child))
    if len(cpd.parents) == 2 and cpd.n_configurations > 4 and cpd.parents[1].size <= m.MOST_COLUMNS:
        down, across = cpd.parents
        head = [
            [m.header(""), m.header(m.name(across), span=across.size)],
            [m.header(m.name(down)), *(m.header(m.name(s)) for s in across.states)],
        ]
        grid = (
            [
                m.header(m.name(state)),
                *(m.label(cpd.child.states[c]) for c in cpd.outcomes([code, np.arange(across.size)])),
            ]
            for code, state in enumerate(down.states)
        )
        return m.row([m.figure(scene(cpd)), m.table(head, grid, down.size)])
    keys, columns, parents = _first_configurations(cpd)
    rows = ([*key, m.header(m.name(cpd.child.states[c]))] for key, c in zip(keys, cpd.outcomes(columns)))
    listed = m.table([[*(m.header(m.name(p)) for p in parents), child]], rows, cpd.n_configurations)
    return m.row([m.figure(scene(cpd)), listed])


@scene.register(Tree)
@scene.register(Diagram)
def _questions(cpd: Any) -> Scene:
    """Breadth first, so that a large tree loses only its depths."""
    nodes: list[Node] = []
    edges: list[Edge] = []
    index: dict[int, int] = {}
    queue, asked = deque[int](), 0

    def reach(target: int) -> int:
        if target not in index:
            index[target] = len(nodes)
            if target >= 0:
                nodes.append(Node(cpd.parents[cpd.nodes[target].parent].name, ["test"]))
                queue.append(target)
                return index[target]
            name = cpd.names[~target] if isinstance(cpd, Diagram) and not cpd.names[~target].isdigit() else ""
            nodes.append(leaf := fill(Node(name), Distribution(cpd.child, cpd.rows[~target])))
            if cpd.scalar is not None:
                leaf.bars = [leaf.bars[cpd.scalar]._replace(label="")]
        return index[target]

    reach(0 if cpd.nodes else ~0)
    while queue and asked < _MOST_QUESTIONS and len(nodes) < 3 * _MOST_QUESTIONS:
        node, tail = cpd.nodes[queue[0]], index[queue.popleft()]
        for target, codes in itertools.islice(node.branches().items(), m.MOST_ROWS):
            edges.append(
                Edge(tail, reach(target), states_label(cpd.parents[node.parent], codes).replace("|", ", "))
            )
        asked += 1
    for target in queue:
        nodes[index[target]].note = "…"
    event = f"the distribution of {cpd.child}" if cpd.scalar is None else f"P({cpd.child}={cpd.child.on})"
    caption = f"Leaves show {event}." + f" Showing {asked} of {len(cpd.nodes):,} questions." * bool(queue)
    return Scene(
        nodes,
        edges,
        f"A decision {kind(cpd)} for {cpd.label}, with {len(cpd.rows)} leaves.",
        caption,
        ordered=True,
    )


@body.register(Tree)
@body.register(Diagram)
def _branching(cpd: CPD) -> str:
    return m.figure(scene(cpd))


@body.register
def _rules(cpd: Rules) -> str:
    if len(cpd.parents) > _MOST_PARENTS:
        contexts = ([m.label(cpd.box_label(box))] for box in cpd.boxes)
        return rows_table(cpd.child, ["Context"], contexts, cpd.rows, len(cpd.rows))
    keys = (
        [
            m.label(states_label(p, box[i])) if i in box else m.cell("any", "opacity:0.5")
            for i, p in enumerate(cpd.parents)
        ]
        for box in cpd.boxes
    )
    return rows_table(cpd.child, cpd.parents, keys, cpd.rows, len(cpd.rows))


@body.register
def _partition(cpd: Partition) -> str:
    labels = cpd.block.child.states
    if cpd.block.operation or cpd.n_configurations > 2**16:
        title = f"{cpd.block.operation or 'block'}({listing(cpd.parents, 4)})"
        return rows_table(cpd.child, [title], ([m.label(label)] for label in labels), cpd.rows, len(labels))
    members: list[list[str]] = [[] for _ in labels]
    columns, shape = cpd.grid({})
    for key, row in zip(
        itertools.product(*(p.states for p in cpd.parents)), np.broadcast_to(cpd.row_of(columns), shape).flat
    ):
        members[row].append(f"({listing(key)})")
    keys = ([m.label(label), m.cell(m.escape(listing(found, 4)))] for label, found in zip(labels, members))
    return rows_table(cpd.child, ["Block", f"({listing(cpd.parents)})"], keys, cpd.rows, len(labels))
