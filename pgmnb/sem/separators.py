"""Instruments and adjustment sets. Both come from m-separators among the ancestors of two variables."""

import networkx as nx

from pgmnb.core.errors import ModelError, TooLarge
from pgmnb.graphs.mixed import MixedGraph
from pgmnb.sem.model import SEM

_MOST_SETS = 2000


def _moral(graph: MixedGraph, a: str, b: str) -> nx.Graph:
    """Among the ancestors of a and b, m-separation is plain separation in this graph.

    Each district, with its parents, is a clique; a hub joined to all its members stands for that.
    """
    above = {a, b} | nx.ancestors(graph.arrows, a) | nx.ancestors(graph.arrows, b)
    siblings = nx.Graph([pair for pair in graph.bidirected if above.issuperset(pair)])
    siblings.add_nodes_from(above)
    return nx.Graph(
        [
            (hub, v)
            for hub, district in enumerate(nx.connected_components(siblings))
            for node in district
            for v in (node, *graph.parents(node))
        ]
    )


def _nearest(moral: nx.Graph, near: str, far: str, allowed: set[str]) -> set[str] | None:
    """The minimal separator that lies closest to `near`, or None if the allowed nodes do not suffice."""
    for start, other in ((near, far), (far, near)):
        reached, pending = {start}, [start]
        while pending:
            new = moral[pending.pop()].keys() - reached
            reached |= new
            pending += new - allowed
        if other in reached:
            return None
        allowed = allowed & reached
    return allowed


def _acyclic(model: SEM) -> MixedGraph:
    if not model.graph.acyclic:
        raise ModelError(
            "Instruments and adjustment sets are found in acyclic graphs. identify() takes cycles."
        )
    return model.graph


def instruments(model: SEM, edge: str) -> list[tuple[str, tuple[str, ...]]]:
    """If any separator of z from y leaves z joined to x, the one nearest y does (van der Zander et al. 2015)."""
    directed, *ends = model.entries[edge]
    x, y = (model.nodes[end] for end in ends)
    if not directed or not model.hidden.isdisjoint((x, y)):
        raise ModelError(f"Instruments are for a directed edge between observed variables, unlike {edge}.")
    cut, found = _acyclic(model).without([(x, y)]), []
    allowed = set(model.observed) - model.graph.below([y]) - {x}
    for z in (z for z in model.observed if z in allowed):
        given = _nearest(_moral(cut, y, z), y, z, allowed - {z})
        if given is not None and cut.connection([z], [x], given):
            found.append((z, tuple(sorted(given, key=model.index.__getitem__))))
    return found


def adjustment_sets(model: SEM, x: str, y: str) -> list[tuple[str, ...]]:
    if x == y or not model.hidden.isdisjoint((x, y)):
        raise ModelError("Adjustment is between two different observed variables.")
    moral = _moral(_acyclic(model).without([edge for edge in model.graph.directed if edge[0] == x]), x, y)
    allowed, found = set(model.observed) - model.graph.below([x]) - {y}, set()
    searches: list[frozenset[str]] = [frozenset()]
    for barred in searches:  # any other minimal set lacks some member of the one just found
        if (given := _nearest(moral, x, y, allowed - barred)) is not None and (
            key := tuple(sorted(given, key=model.index.__getitem__))
        ) not in found:
            found.add(key)
            searches += [barred | {v} for v in key]
        if len(found) > _MOST_SETS:
            raise TooLarge(f"There are over {_MOST_SETS:,} minimal adjustment sets for {x} and {y}.")
    return sorted(found, key=lambda names: (len(names), names))
