"""Draw a scene. The same SVG serves as a static image and, patched in place, as the live view."""

import math
from collections.abc import Iterator

from pgmnb.display import theme
from pgmnb.display.layout import Point, layout
from pgmnb.display.scenes import Curve, Edge, Node, Scene
from pgmnb.display.text import shorten, width, xml

BAR = 52
_PAD, _ROW, _HEAD, _PLOT, _MARGIN = 8, 16, 24, 34, 8
_LABEL = 24  # characters of a state's name


def render(scene: Scene, live: bool = False) -> str:
    """A live drawing takes its colours from the widget's style sheet, and its parts are buttons."""
    sizes = [_size(node, live) for node in scene.nodes]
    labelled = any(edge.label for edge in scene.edges)
    # A labelled edge needs room at its far end, where the edges of a fan are furthest apart.
    room = [w for w, _ in sizes]
    joins = scene.ordered and len(scene.edges) >= len(scene.nodes)  # crossing edges need more air
    for edge in scene.edges:
        if edge.label:
            end = _label_end(scene, edge)
            room[end] = max(room[end], width(shorten(edge.label)))
    boxes = tuple((w, h, node.group) for w, (_, h), node in zip(room, sizes, scene.nodes))
    gap = 52 if labelled else 34 if len(scene.edges) < 150 else 56
    placed = layout(
        boxes,
        tuple((edge.tail, edge.head, "both" in edge.style) for edge in scene.edges),
        gap,
        70 if joins else 34 if labelled and not scene.ordered else 16,
        scene.ordered,
    )
    taken = [(x, y, w / 2, h / 2) for (x, y), (w, h, _) in zip(placed.centres, boxes)]
    labels = [
        _edge_label(scene, edge, spline, taken)
        for edge, spline in zip(scene.edges, placed.splines)
        if edge.label
    ]
    left = math.floor(min([0, *(x - half for x, _, half, _ in taken[len(boxes) :])])) - _MARGIN
    w = math.ceil(max([placed.width, *(x + half for x, _, half, _ in taken[len(boxes) :])])) + _MARGIN - left
    h = math.ceil(placed.height) + 2 * _MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="pg" width="{w}" height="{h}" '
        f'viewBox="{left} {-_MARGIN} {w} {h}" role="{"group" if live else "img"}" '
        f'aria-label="{xml(scene.description)}">'
    ]
    if not live:
        parts.append(f"<style>{theme.diagram_css('.pg')}</style>")
        parts.append(f'<rect class="ground" x="{left}" y="{-_MARGIN}" width="{w}" height="{h}"/>')
    for group, (x, y, group_w, group_h) in placed.groups.items():
        parts.append(
            f'<g class="group"><rect x="{x:.1f}" y="{y:.1f}" width="{group_w:.1f}" height="{group_h:.1f}" rx="10"/>'
            f'<text x="{x + 8:.1f}" y="{y + group_h - 7:.1f}">'
            f"{xml(shorten(group[-1], max(12, int(group_w / 7))))}</text></g>"
        )
    parts += [_edge(edge, spline) for edge, spline in zip(scene.edges, placed.splines)]
    parts += labels
    for i, (node, node_w, (_, node_h), (x, y)) in enumerate(zip(scene.nodes, room, sizes, placed.centres)):
        styles = " ".join(["node", *node.styles, *["plain"] * (not node.bars and not node.curve)])
        parts.append(
            f'<g class="{styles}" data-node="{i}" transform="translate({x - node_w / 2:.1f} {y - node_h / 2:.1f})">'
        )
        parts += _node(node, node_w, node_h, live)
        parts.append("</g>")
    return "".join([*parts, "</svg>"])


def _number_width(node: Node) -> float:
    return max([39.0, *(width(bar.text, bold=True) for bar in node.bars if not bar.text.endswith("%"))])


def _size(node: Node, live: bool) -> tuple[float, float]:
    title = shorten(node.title)
    if "steady" in node.styles:  # its note changes with each click, and the layout should not
        return max(width(title, 13) + 24, 84), 42
    if not node.bars and not node.curve:
        return max(width(title, 13) + 24, width(shorten(node.note)) + 20, 40), 42 if node.note else 30
    head = width(title, 12.5, bold=True) + (
        max(30, width(node.note, 10, True) + 8) if live or node.note else 0
    )
    if node.curve:
        lines = [width(left) + width(right) + 12 for left, right in node.curve.lines]
        return math.ceil(max(head, 136, *lines)) + 2 * _PAD, _HEAD + _PLOT + 6 + _ROW * len(lines)
    labels = max(width(shorten(bar.label, _LABEL), bold=True) for bar in node.bars)
    bar = BAR + 4 if node.bars[0].value is not None else 4
    top = _HEAD if node.title else 4
    return math.ceil(max(head, labels + 6 + bar + _number_width(node))) + 2 * _PAD, top + _ROW * len(
        node.bars
    ) + 4


def _button(live: bool, label: str) -> str:
    return f' tabindex="0" role="button" aria-label="{xml(label)}"' if live else ""


def _node(node: Node, w: float, h: float, live: bool) -> Iterator[str]:
    plain = not node.bars and not node.curve
    radius = 3 if "component" in node.styles else 15 if plain else 6
    yield f'<rect class="box" width="{w:.1f}" height="{h}" rx="{radius}"/>'
    if "deterministic" in node.styles:
        yield f'<rect class="inner" x="3" y="3" width="{w - 6:.1f}" height="{h - 6}" rx="{radius - 3}"/>'
    yield f'<g class="head"{_button(live, node.title)}><title>{xml(node.title)}</title>'
    if live:
        yield (
            f'<rect class="hit" x="2" y="2" width="{w - 4:.1f}" '
            f'height="{h - 4 if not node.bars else _HEAD - 3}" rx="{radius - 2}"/>'
        )
    if plain:
        yield (
            f'<text class="title middle" x="{w / 2:.1f}" y="{19.5 if node.note else h / 2 + 4.5}">'
            f"{xml(shorten(node.title))}</text>"
        )
        note = shorten(node.note, 14 if "steady" in node.styles else 36)
        yield f'<text class="note middle" x="{w / 2:.1f}" y="33">{xml(note)}</text></g>'
        return
    yield f'<text class="title" x="{_PAD}" y="17">{xml(shorten(node.title))}</text>'
    yield f'<text class="tag" x="{w - _PAD:.1f}" y="17">{xml(node.note)}</text></g>'
    if node.curve:
        yield from _curve(node.curve, w)
    left = w - _PAD - _number_width(node) - 4 - BAR
    for row, bar in enumerate(node.bars):
        y = (_HEAD if node.title else 4) + row * _ROW
        yield (
            f'<g class="state{" chosen" * bar.chosen}" data-state="{row}" transform="translate(0 {y})"'
            f"{_button(live, f'{node.title} = {bar.label}')}>"
        )
        if live:
            yield f'<title>{xml(bar.label)}</title><rect class="hit" x="4" width="{w - 8:.1f}" height="{_ROW}" rx="3"/>'
        yield f'<text x="{_PAD}" y="12">{xml(shorten(bar.label, _LABEL))}</text>'
        if bar.value is not None:
            yield f'<g transform="translate({left:.1f} 3)"><rect class="track" width="{BAR}" height="10"/>'
            yield f'<rect class="bar" width="{BAR * bar.value + 1e-9:.1f}" height="10"/>'
            if bar.prior is not None:
                yield f'<path class="tick" d="M{BAR * bar.prior + 1e-9:.1f} -1.5v13"/>'
            yield "</g>"
        yield f'<text class="number" x="{w - _PAD:.1f}" y="12">{xml(bar.text)}</text></g>'


def curve_paths(curve: Curve) -> tuple[str, str]:
    """The filled posterior and the outlined prior, in a box 100 wide."""
    now, before = (
        "L".join(f"{100 * x:.1f} {_PLOT * (1 - y):.1f}" for x, y in points) for points in curve[:2]
    )
    return f"M0 {_PLOT}L{now}L100 {_PLOT}Z", f"M{before}" if before else ""


def _curve(curve: Curve, w: float) -> Iterator[str]:
    area, outline = curve_paths(curve)
    yield f'<g class="curve" transform="translate({_PAD} {_HEAD}) scale({(w - 2 * _PAD) / 100:.3f} 1)">'
    yield f'<rect class="track" y="{_PLOT}" width="100" height="1"/><path class="area" d="{area}"/>'
    yield f'<path class="was" d="{outline}"/></g>'
    for row, (left, right) in enumerate(curve.lines):
        y = _HEAD + _PLOT + 14 + row * _ROW
        yield f'<text class="line" x="{_PAD}" y="{y}">{xml(left)}</text>'
        yield f'<text class="line number" x="{w - _PAD:.1f}" y="{y}">{xml(right)}</text>'


def _points(points: list[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _edge(edge: Edge, spline: list[Point]) -> str:
    arrows = ""
    for (x, y), tip in [spline[-2:], *[spline[1::-1]] * ("both" in edge.style)]:
        scale = (4.4 if "trail" in edge.style else 3.2) / (math.dist((x, y), tip) or 1)
        dx, dy = (tip[0] - x) * scale, (tip[1] - y) * scale
        arrows += f'<polygon points="{_points([(x - dy, y + dx), tip, (x + dy, y - dx)])}"/>'
    path = f"M{_points(spline[1:2])}C{_points(spline[2:-1])}"
    return f'<g class="edge {edge.style}" data-head="{edge.head}"><path d="{path}"/>{arrows}</g>'


def _label_end(scene: Scene, edge: Edge) -> int:
    return edge.head if scene.ordered else edge.tail


def _edge_label(
    scene: Scene, edge: Edge, spline: list[Point], taken: list[tuple[float, float, float, float]]
) -> str:
    """`taken` has the centres and half sizes of what is already placed, and gains this label."""
    controls = spline[1:-1]
    trace = [
        tuple(
            (1 - t) ** 3 * a + 3 * t * (1 - t) ** 2 * b + 3 * t * t * (1 - t) * c + t**3 * d
            for a, b, c, d in zip(*piece)
        )
        for piece in (controls[i : i + 4] for i in range(0, len(controls) - 1, 3))
        for t in (step / 24 for step in range(25))
    ]
    # In a tree, a label sits by the question's answer. Elsewhere it sits by the cause.
    fan = sum(other.head == edge.head for other in scene.edges)
    shared = fan > 1
    if scene.ordered and not shared:
        trace.reverse()
    reach = min(13 if shared and scene.ordered else 20, math.dist(trace[0], trace[-1]) / 2)
    if "both" in edge.style:  # clear of the label of a directed edge beside it
        reach = 0.62 * math.dist(trace[0], trace[-1])
    label = shorten(edge.label)
    half = width(label) / 2 + 3
    first = next(i for i, point in enumerate(trace) if math.dist(point, trace[0]) >= reach)
    if not scene.ordered and "both" not in edge.style and fan <= 3:  # a wider fan is crowded by mid-edge
        first = max(first, len(trace) // 2)
    clear = (
        (x, y)
        for x, y in trace[first:] + trace[:first][::-1]
        if all(abs(x - a) >= half + wide - 2 or abs(y - b) >= 6 + high for a, b, wide, high in taken)
    )
    x, y = next(clear, trace[first])
    taken.append((x, y, half, 7))
    return (
        f'<g class="edge {edge.style}"><rect x="{x - half:.1f}" y="{y - 7:.1f}" '
        f'width="{2 * half:.1f}" height="14" rx="4"/>'
        f'<text class="middle" x="{x:.1f}" y="{y + 4:.1f}">{xml(label)}</text></g>'
    )
