"""What a diagram holds, before it has any geometry."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pgmnb.core.objects import Drawable


class Bar(NamedTuple):
    label: str
    text: str
    value: float | None
    prior: float | None = None
    chosen: bool = False


class Curve(NamedTuple):
    """A density or a long histogram, as points in the unit square, over some lines of text."""

    points: list[tuple[float, float]]
    prior: list[tuple[float, float]]
    lines: list[tuple[str, str]]  # left and right


@dataclass
class Node:
    title: str
    styles: list[str] = field(default_factory=list)  # classes in `theme`
    note: str = ""  # under the title of a plain node; beside it, as a tag, if there is a body
    bars: list[Bar] = field(default_factory=list)
    curve: Curve | None = None
    group: tuple[str, ...] = ()  # the nested boxes that it sits in


class Edge(NamedTuple):
    tail: int
    head: int
    label: str = ""
    style: str = ""


@dataclass(repr=False)
class Scene(Drawable):
    """A diagram. `description` is its alternative text, and `caption` goes below it."""

    nodes: list[Node]
    edges: list[Edge]
    description: str
    caption: str = ""
    ordered: bool = False  # whether each node's children keep their order, as in a tree

    def __repr__(self) -> str:
        return self.description
