"""Mixed graphs: directed edges for effects, and bidirected ones for correlated errors. Cycles are allowed."""

import itertools
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from scipy.sparse import csgraph, csr_array

from pgmnb.graphs.trails import active_trail

Pair = tuple[str, str]


class Trek(NamedTuple):
    """Two directed paths, each listed from its top. The tops are one node, or the ends of a bidirected edge."""

    left: tuple[str, ...]
    right: tuple[str, ...]

    def __str__(self) -> str:
        top = " → ".join(self.right)
        return " ← ".join(
            [*self.left[:0:-1], top if self.left[0] == self.right[0] else f"{self.left[0]} ↔ {top}"]
        )


def disjoint_paths(
    arcs: Iterable[tuple[Hashable, Hashable]], sources: Sequence[Any], sinks: Sequence[Any]
) -> tuple[list[Any], list[Any]]:
    """The starts of a largest set of paths that share no node, and a smallest set of nodes that meets all paths."""
    arcs = list(arcs)
    index = {node: 2 * i for i, node in enumerate(dict.fromkeys(itertools.chain(sources, sinks, *arcs)), 1)}
    wide = [
        *((0, index[s]) for s in sources),
        *((index[t] + 1, 1) for t in sinks),
        *((index[a] + 1, index[b]) for a, b in arcs),
    ]
    ends = np.array([*((i, i + 1) for i in index.values()), *wide], np.int32).reshape(-1, 2).T
    capacity = csr_array(
        (np.repeat(np.array([1, len(index)], np.int32), [len(index), len(wide)]), tuple(ends)),
        shape=(2 * len(index) + 2,) * 2,
    )
    flow = csgraph.maximum_flow(capacity, 0, 1).flow
    reached = set(csgraph.breadth_first_order(capacity - flow > 0, 0, return_predecessors=False).tolist())
    used = flow[[0]].toarray()[0]
    return [s for s in sources if used[index[s]]], [
        node for node, i in index.items() if i in reached and i + 1 not in reached
    ]


@dataclass(frozen=True)
class MixedGraph:
    nodes: tuple[str, ...]
    directed: tuple[Pair, ...]
    bidirected: tuple[Pair, ...]

    @cached_property
    def arrows(self) -> nx.DiGraph:
        graph = nx.DiGraph()
        graph.add_nodes_from(self.nodes)
        graph.add_edges_from(self.directed)
        return graph

    @cached_property
    def acyclic(self) -> bool:
        return bool(nx.is_directed_acyclic_graph(self.arrows))

    def parents(self, node: str) -> list[str]:
        return list(self.arrows.pred[node])

    def siblings(self, node: str) -> list[str]:
        return [b if a == node else a for a, b in self.bidirected if node in (a, b)]

    def below(self, nodes: Iterable[str]) -> set[str]:
        """These nodes and their descendants."""
        return set(itertools.chain.from_iterable(nx.bfs_layers(self.arrows, list(nodes))))

    def without(self, edges: Collection[Pair]) -> "MixedGraph":
        return MixedGraph(
            self.nodes, tuple(edge for edge in self.directed if edge not in edges), self.bidirected
        )

    @cached_property
    def _with_causes(self) -> nx.DiGraph:
        graph = self.arrows.copy()
        graph.add_edges_from((pair, end) for pair in self.bidirected for end in pair)
        return graph

    def connection(self, x: Collection[str], y: Collection[str], given: Collection[str]) -> str | None:
        """An active path in words, or None if the sets are m-separated."""
        if (trail := active_trail(self._with_causes, x, y, given)) is None:
            return None
        text = trail[0]
        for a, b in itertools.pairwise(trail):
            if not isinstance(b, tuple):
                text += f" {'↔' if isinstance(a, tuple) else '→' if self.arrows.has_edge(a, b) else '←'} {b}"
        return str(text)

    def treks(self, i: str, j: str) -> Iterator[Trek]:
        """All of them, which needs an acyclic graph."""

        def paths(top: str, end: str) -> Iterator[tuple[str, ...]]:
            above = self.arrows.subgraph(nx.ancestors(self.arrows, end) | {end})
            return (
                iter([(end,)])
                if top == end
                else map(tuple, nx.all_simple_paths(above, top, end) if top in above else ())
            )

        for s, t in self.crossings():
            if j in self.below([t]):
                yield from (Trek(left, right) for left in paths(s, i) for right in paths(t, j))

    def crossings(self) -> list[Pair]:
        """The ways in which a trek can pass from its left side to its right."""
        return [*zip(self.nodes, self.nodes), *self.bidirected, *(pair[::-1] for pair in self.bidirected)]

    def trek_separator(self, a: Sequence[str], b: Sequence[str]) -> tuple[list[str], list[str]]:
        """The fewest nodes that meet every trek on its left or its right side (Sullivant, Talaska and Draisma)."""
        arcs = [(("L", s), ("R", t)) for s, t in self.crossings()]
        arcs += [arc for u, v in self.directed for arc in ((("L", v), ("L", u)), (("R", u), ("R", v)))]
        cut = disjoint_paths(arcs, [("L", v) for v in a], [("R", v) for v in b])[1]
        return [v for side, v in cut if side == "L"], [v for side, v in cut if side == "R"]

    def projected(self, hidden: Collection[str]) -> "MixedGraph":
        """Without the hidden nodes: paths through them become edges, and common causes bidirected edges."""
        seen = tuple(node for node in self.nodes if node not in hidden)
        inner = self.without({edge for edge in self.directed if edge[0] not in hidden})
        reach = {
            node: [v for v in seen if v in below] for node in self.nodes for below in [inner.below([node])]
        }
        directed = [(u, w) for u, v in self.directed if u not in hidden for w in reach[v]]
        order = {node: i for i, node in enumerate(seen)}
        pairs = [
            (v, w) for s, t in self.crossings() for v in reach[s] for w in reach[t] if order[v] < order[w]
        ]
        return MixedGraph(seen, tuple(dict.fromkeys(directed)), tuple(dict.fromkeys(pairs)))
