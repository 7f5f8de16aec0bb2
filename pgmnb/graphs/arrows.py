"""A graph as people give it: arrow text, a list of edges, or a networkx graph."""

import itertools
import re
from typing import Any

from pgmnb.core.errors import ModelError

Pair = tuple[str, str]
_TOKEN = re.compile(r'\s*?(?:"([^"\n]+)"|(<->|->|<-|→|←|↔|[;,\n])|((?:(?!<-|->)[^"\n;,→←↔])+))')


def parents_in(graph: Any) -> dict[str, list[str]]:
    """Each node's parents, with the nodes in order of appearance.

    >>> parents_in('rain, "sprinkler on" -> wet -> slippery; alone')
    {'rain': [], 'sprinkler on': [], 'wet': ['rain', 'sprinkler on'], 'slippery': ['wet'], 'alone': []}
    """
    nodes, edges, both = edges_in(graph)
    if both:
        raise ModelError("The graph's text has a <->, which only an SEM can have.")
    if not nodes:
        raise ModelError("The graph is empty.")
    parents: dict[str, list[str]] = {node: [] for node in nodes}
    for parent, child in dict.fromkeys(edges):
        parents[child].append(parent)
    return parents


def edges_in(graph: Any) -> tuple[list[str], list[Pair], list[Pair]]:
    """The nodes, the directed edges and the bidirected ones."""
    if isinstance(graph, str):
        return _read(graph)
    if hasattr(graph, "is_directed"):
        if not graph.is_directed():
            raise ModelError("The graph must be directed.")
        marked = [((str(a), str(b)), bool(both)) for a, b, both in graph.edges(data="bidirected")]
        return (
            list(map(str, graph.nodes)),
            [e for e, both in marked if not both],
            [e for e, both in marked if both],
        )
    edges = [None] if hasattr(graph, "items") or not hasattr(graph, "__iter__") else list(graph)
    if not all(isinstance(edge, tuple | list) and len(edge) == 2 for edge in edges):
        raise ModelError(
            "A graph is text such as 'A -> B -> C', a list of (parent, child) pairs, or a networkx DiGraph."
        )
    pairs = [(str(edge[0]), str(edge[1])) for edge in edges if edge]
    return list(itertools.chain(*pairs)), pairs, []


def _read(text: str) -> tuple[list[str], list[Pair], list[Pair]]:
    nodes: list[str] = []
    edges: list[Pair] = []
    both: list[Pair] = []
    before, group, arrow, expecting = list[str](), list[str](), "", True
    if text.count('"') % 2:
        raise ModelError("The graph's text has a quotation mark that is never closed.")
    for match in _TOKEN.finditer(text + ";"):
        name, sign = match[1] or (match[3] or "").strip(), match[2]
        if not name and not sign:
            continue
        blank = sign in (";", "\n") and not group and not arrow
        if (bool(name) != expecting and not blank) or (match[3] and re.search("[~=>]|--", name)):
            raise ModelError(
                f"The graph's text has an unexpected {name or sign!r} in line "
                f"{text.count(chr(10), 0, match.start()) + 1}."
                + " For lavaan's syntax, use SEM.from_lavaan."
                * ("~" in name)
            )
        expecting = not name
        if name:
            nodes.append(name)
            group.append(name)
        elif sign != ",":
            pairs = itertools.product(*((group, before) if arrow in ("<-", "←") else (before, group)))
            (both if arrow in ("<->", "↔") else edges).extend(pairs)
            before, group, arrow = ([], [], "") if sign in (";", "\n") else (group, [], sign)
    return nodes, edges, both
