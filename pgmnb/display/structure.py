"""Independent causes and encapsulated parts, drawn collapsed or opened."""

import itertools

from pgmnb.core.errors import count, listing
from pgmnb.core.numbers import show
from pgmnb.cpds.base import CPD
from pgmnb.cpds.collection import CPDSet
from pgmnb.cpds.encapsulated import ConditionalNetwork, Encapsulated
from pgmnb.cpds.noisy import NoisyGate
from pgmnb.cpds.scores import Logistic, Scored
from pgmnb.display import markup as m
from pgmnb.display.cpds import body, family, rows_table
from pgmnb.display.dispatch import html, scene
from pgmnb.display.networks import graph, kind, neighbourhood
from pgmnb.display.scenes import Edge, Node, Scene


@scene.register
def _conditional_scene(model: ConditionalNetwork, opened: bool | int = 1) -> Scene:
    if not opened:
        inputs, outputs = ([Node(v.name) for v in ends[:12]] for ends in (model.inputs, model.outputs))
        box = len(inputs)
        edges = [*(Edge(i, box) for i in range(box)), *(Edge(box, box + 1 + i) for i in range(len(outputs)))]
        node = Node(model.name, ["component"], f"{len(model.encapsulated)} inside")
        return Scene(
            [*inputs, node, *outputs],
            edges,
            f"{model.name}, from {listing(model.inputs)} to {listing(model.outputs)}",
        )
    cpds, groups = model.prefixed(model.name)
    cpds, groups = CPDSet(cpds, model.inputs, groups).unfolded(opened if opened is True else opened - 1)
    flat = CPDSet(cpds, model.inputs, groups)
    return graph(flat, neighbourhood(flat, [variable.name for variable in model.outputs], 48))


@html.register
def _conditional(model: ConditionalNetwork) -> str:
    title = m.escape(f"Conditional network P({listing(model.outputs, 6)} | {listing(model.inputs, 6)})")
    return m.block(m.heading(title, count(model.n_parameters, "parameter")), m.figure(scene(model)))


@scene.register
def _encapsulated_scene(cpd: Encapsulated, opened: bool | int = 1) -> Scene:
    return scene(cpd.inside, opened=opened) if opened else family(cpd)


@body.register
def _encapsulated(cpd: Encapsulated) -> str:
    return m.figure(scene(cpd))


def _causes(
    cpd: CPD, labels: list[str], effect: str, constant: Node, operation: str, final: str = ""
) -> Scene:
    """Each cause, its own effect, and their combination. No table is built, so any size can be drawn."""
    inside = (cpd.child.name,)
    parents = cpd.parents[:8]
    nodes = [Node(parent.name, note="input") for parent in parents]
    styles = ["hidden", *["deterministic"] * bool(final)]
    nodes += [
        Node(effect.format(parent), styles, label, group=inside)
        for parent, label in zip(parents, itertools.chain(labels, itertools.repeat("")))
    ]
    if len(cpd.parents) > len(parents):
        nodes.append(Node(f"{len(cpd.parents) - len(parents):,} more", styles, group=inside))
    constant.styles, constant.group = styles, inside
    nodes.append(constant)
    edges = [Edge(i, len(parents) + i) for i in range(len(parents))]
    edges += [Edge(i, len(nodes)) for i in range(len(parents), len(nodes))]
    nodes.append(
        Node(
            "score" if final else cpd.child.name,
            styles if final else ["deterministic"],
            operation,
            group=inside,
        )
    )
    if final:
        edges.append(Edge(len(nodes) - 1, len(nodes)))
        nodes.append(Node(cpd.child.name, note=final, group=inside))
    return Scene(nodes, edges, f"{kind(cpd)} {cpd.label} as a conditional network")


@scene.register
def _gate_scene(cpd: NoisyGate, opened: bool | int = False) -> Scene:
    strengths = [] if cpd.scalar is None else [show(p, 3) for p in cpd.rows[:, cpd.scalar].tolist()]
    texts = iter(strengths)
    labels = [", ".join(itertools.islice(texts, len(codes))) for codes in cpd.active]
    if not opened:
        return family(cpd, labels)
    return _causes(
        cpd,
        labels,
        "{}′",
        Node("leak", note="".join(strengths[-1:])),
        kind(cpd).removeprefix("noisy-").lower(),
    )


@body.register
def _gate(cpd: NoisyGate) -> str:
    child, lowest = m.name(cpd.child), m.name(cpd.child.states[cpd.levels[0]])
    labels = [*(cpd.cause_label(*cause) for cause, _ in zip(cpd.causes(), range(15))), "leak"]
    rows = cpd.rows[[*range(len(labels) - 1), -1]]
    if cpd.scalar is None:
        order = " &lt; ".join(m.name(cpd.child.states[code]) for code in cpd.levels[: m.MOST_COLUMNS])
        law = f"P({child} ≤ <i>y</i>) = P(leak ≤ <i>y</i>) · ∏ P(cause <i>i</i> alone gives ≤ <i>y</i>), where {order}"
        listed = rows_table(cpd.child, ["Cause"], ([m.label(label)] for label in labels), rows, 0)
    else:
        over = "causes that are on" if cpd.acts_when_on else "conditions that are off"
        law = f"P({child} = {lowest}) = (1 − leak) · ∏ (1 − strength<sub><i>i</i></sub>), over the {over}"
        head = [
            m.header("Cause" if cpd.acts_when_on else "Condition"),
            m.header(""),
            m.header("Strength", right=True),
        ]
        listed = m.table(
            [head],
            (
                [m.label(label), m.bar(p), m.value(p)]
                for label, p in zip(labels, rows[:, cpd.scalar].tolist())
            ),
        )
    left_out = m.note(
        f"{len(cpd.rows) - len(rows):,} more causes are not shown." * (len(cpd.rows) > len(rows))
    )
    return m.formula(law) + m.row([m.figure(scene(cpd)), listed + left_out])


@scene.register
def _scored_scene(cpd: Scored, opened: bool | int = False) -> Scene:
    labels, bias = [], ""
    if isinstance(cpd, Logistic):
        *weights, bias = (show(w, 3).replace("-", "−") for w in cpd.weights[:, cpd.cells[0][1]].tolist())
        labels = [
            ", ".join(w for w, (j, _) in zip(weights, cpd.features) if j == i)
            for i in range(min(10, len(cpd.parents)))
        ]
    if not opened:
        return family(cpd, labels)
    return _causes(
        cpd,
        labels,
        "w·{}",
        Node("bias", note=bias),
        "sum",
        "sigmoid" if isinstance(cpd, Logistic) else "softmax",
    )


@body.register
def _scored(cpd: Scored) -> str:
    labels = [*(cpd.feature_label(row) for row in range(min(len(cpd.features), m.MOST_ROWS - 1))), "bias"]
    rows = cpd.weights[[*range(len(labels) - 1), -1]]
    linear = "bias{0} + ∑ weight<sub><i>{1}i</i></sub> · <i>x<sub>i</sub></i>"
    if isinstance(cpd, Logistic):
        law = f"P({m.name(cpd.child)} = {m.name(cpd.child.on)}) = sigmoid({linear.format('', '')})"
        weights = rows[:, cpd.cells[0][1]].tolist()
        top = 1 if rows.dtype == object else abs(rows).max() or 1
        head = [m.header("Term"), m.header(""), m.header("Weight", right=True)]
        lines = [
            [m.label(label), m.bar(w / top, signed=True), m.value(w)] for label, w in zip(labels, weights)
        ]
    else:
        law = f"P({m.name(cpd.child)} = <i>y</i>) ∝ exp({linear.format('<sub><i>y</i></sub>', 'y')})"
        head = [
            m.header("Term"),
            *(m.header(m.name(state), right=True) for state in cpd.child.states[: m.MOST_COLUMNS]),
        ]
        lines = [
            [m.label(label), *map(m.value, row[: m.MOST_COLUMNS])]
            for label, row in zip(labels, rows.tolist())
        ]
    return m.formula(law) + m.row([m.figure(scene(cpd)), m.table([head], lines, len(cpd.weights), "terms")])
