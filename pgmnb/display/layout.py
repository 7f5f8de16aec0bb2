"""Geometry from Graphviz, once for each structure.

Graphviz sees boxes of fixed size and no text. The machine's fonts then cannot move anything, and no
name of the user's reaches it.
"""

import json
import threading
from functools import lru_cache
from typing import NamedTuple

Point = tuple[float, float]
Box = tuple[float, float, tuple[str, ...]]  # width, height and the groups around it
_BOTH = " dir=both constraint=false minlen=3"
LOCK = threading.Lock()  # Graphviz has global state


class Layout(NamedTuple):
    width: float
    height: float
    centres: list[Point]
    splines: list[list[Point]]  # the tail's tip, the Bézier control points, and the head's tip
    groups: dict[tuple[str, ...], tuple[float, float, float, float]]


@lru_cache(maxsize=128)
def layout(
    boxes: tuple[Box, ...], edges: tuple[tuple[int, int, bool], ...], gap: float, apart: float, ordered: bool
) -> Layout:
    down = _run(boxes, edges, gap, apart, ordered, "TB")
    if down.width > 1500 and down.width > 3.5 * down.height:  # a wide fan reads better on its side
        across = _run(boxes, edges, max(gap, 80), apart, ordered, "LR")
        return across if across.width < down.width / 2 else down
    return down


def _run(
    boxes: tuple[Box, ...],
    edges: tuple[tuple[int, int, bool], ...],
    gap: float,
    apart: float,
    ordered: bool,
    direction: str,
) -> Layout:
    import pygraphviz

    groups = list(dict.fromkeys(group[: i + 1] for *_, group in boxes for i in range(len(group))))
    effort = "nslimit=2 mclimit=0.3" if len(edges) > 150 else "mclimit=4"
    lines = [
        f"digraph{{graph[rankdir={direction} ranksep={gap / 72:.3f} nodesep={apart / 72:.3f}",
        f"{effort} {'ordering=out' * ordered}]",
        'node[shape=box fixedsize=true label=""] edge[arrowsize=0.7]',
    ]
    for i, (width, height, group) in enumerate(boxes):
        opening = "".join(
            f"subgraph cluster{groups.index(group[: k + 1])}{{margin=20;" for k in range(len(group))
        )
        lines.append(f"{opening}{i}[width={width / 72:.4f} height={height / 72:.4f}]{'}' * len(group)}")
    lines += [f"{tail}->{head}[id={i}{_BOTH * both}]" for i, (tail, head, both) in enumerate(edges)]
    with LOCK:
        drawn = json.loads(pygraphviz.AGraph(string="\n".join(lines) + "}").draw(format="json0", prog="dot"))

    *_, width, height = map(float, drawn["bb"].split(","))

    def point(text: str) -> Point:
        x, y = text.split(",")[-2:]
        return float(x), height - float(y)

    objects = {item["name"]: item for item in drawn.get("objects", ())}
    splines = {}
    for edge in drawn.get("edges", ()):
        words = edge["pos"].split()  # the tips come first, marked s and e
        marked = [[word for word in words if word[0] == mark] for mark in "se"]
        splines[int(edge["id"])] = list(
            map(point, [*(marked[0] or words[1:2]), *(w for w in words if w[0] not in "se"), *marked[1]])
        )
    frames = {}
    for i, group in enumerate(groups):
        left, bottom, right, top = map(float, objects[f"cluster{i}"]["bb"].split(","))
        frames[group] = (left, height - top, right - left, top - bottom)
    centres = [point(objects[str(i)]["pos"]) for i in range(len(boxes))]
    return Layout(width, height, centres, [splines[i] for i in range(len(edges))], frames)
