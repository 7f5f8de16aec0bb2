"""The half-trek criterion (Foygel, Draisma and Drton, 2012), by maximum flows."""

import itertools
from typing import Any

from pgmnb.graphs.mixed import MixedGraph, disjoint_paths

# For each solved node, in order: its sources, each with whether a half-trek from the node reaches it.
Solution = dict[str, list[tuple[str, bool]]]


def solve(graph: MixedGraph) -> Solution:
    """The nodes whose incoming coefficients the criterion identifies. If that is all, the graph is identifiable."""
    arcs: list[Any] = [(("L", s), t) for s, t in graph.crossings()] + list(graph.directed)
    barred = {v: {v, *graph.siblings(v)} for v in graph.nodes}
    reached = {v: graph.below(barred[v]) for v in graph.nodes}
    solved: Solution = {}
    tried: dict[str, int] = {}
    while True:
        before = len(solved)
        for v in (v for v in graph.nodes if v not in solved):
            parents = graph.parents(v)
            allowed = [y for y in graph.nodes if y not in barred[v] and (y in solved or y not in reached[v])]
            if set(parents) <= set(allowed):  # plain regression, which gives the simplest formula
                solved[v] = [(y, y in reached[v]) for y in parents]
            elif len(allowed) > tried.get(v, 0):
                tried[v] = len(allowed)
                if len(sources := disjoint_paths(arcs, [("L", y) for y in allowed], parents)[0]) == len(
                    parents
                ):
                    solved[v] = [(y, y in reached[v]) for _, y in sources]
        if len(solved) == before:
            return solved


def is_infinite_to_one(graph: MixedGraph) -> bool:
    """Whether there are provably too few equations, since a pair of non-siblings serves one end only."""
    pairs = [(v, w) for v, w in itertools.combinations(graph.nodes, 2) if w not in graph.siblings(v)]
    arcs: list[Any] = [(("R", v, a), ("R", v, b)) for v in graph.nodes for a, b in graph.directed]
    arcs += [
        (pair, ("R", v, u)) for pair in pairs for v, y in (pair, pair[::-1]) for u in (y, *graph.siblings(y))
    ]
    return len(disjoint_paths(arcs, pairs, [("R", v, p) for p, v in graph.directed])[0]) < len(graph.directed)
