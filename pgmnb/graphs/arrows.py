"""A graph as people give it: arrow text, a list of edges, or a networkx graph."""

import itertools
import re
from typing import Any

from pgmnb.core.errors import ModelError

_TOKEN = re.compile(r'\s*?(?:"([^"\n]+)"|(<->|->|<-|→|←|[;,\n])|((?:(?!<-|->)[^"\n;,→←])+))')


def parents_in(graph: Any) -> dict[str, list[str]]:
    """Each node's parents, with the nodes in order of appearance.

    >>> parents_in('rain, "sprinkler on" -> wet -> slippery; alone')
    {'rain': [], 'sprinkler on': [], 'wet': ['rain', 'sprinkler on'], 'slippery': ['wet'], 'alone': []}
    """
    if isinstance(graph, str):
        nodes, edges = _read(graph)
    elif hasattr(graph, "is_directed"):
        if not graph.is_directed():
            raise ModelError("The graph must be directed.")
        nodes, edges = list(graph.nodes), list(graph.edges())
    else:
        edges = [] if hasattr(graph, "items") or not hasattr(graph, "__iter__") else list(graph)
        if not edges or not all(isinstance(edge, tuple | list) and len(edge) == 2 for edge in edges):
            raise ModelError(
                "A graph is text such as 'A -> B -> C', a list of (parent, child) pairs, or a networkx DiGraph."
            )
        nodes = list(itertools.chain(*edges))
    parents: dict[str, list[str]] = {str(node): [] for node in nodes}
    for parent, child in dict.fromkeys((str(a), str(b)) for a, b in edges):
        parents[child].append(parent)
    return parents


def _read(text: str) -> tuple[list[str], list[tuple[str, str]]]:
    nodes: list[str] = []
    edges: list[tuple[str, str]] = []
    before, group, arrow, expecting = list[str](), list[str](), "", True
    if text.count('"') % 2:
        raise ModelError("The graph's text has a quotation mark that is never closed.")
    for match in _TOKEN.finditer(text + ";"):
        name, sign = match[1] or (match[3] or "").strip(), match[2]
        if not name and not sign:
            continue
        blank = sign in (";", "\n") and not group and not arrow
        if sign == "<->" or (bool(name) != expecting and not blank):
            raise ModelError(
                f"The graph's text has an unexpected {name or sign!r} in line "
                f"{text.count(chr(10), 0, match.start()) + 1}."
            )
        expecting = not name
        if name:
            nodes.append(name)
            group.append(name)
        elif sign != ",":
            edges += itertools.product(*((before, group) if arrow in ("->", "→") else (group, before)))
            before, group, arrow = ([], [], "") if sign in (";", "\n") else (group, [], sign)
    return nodes, edges
