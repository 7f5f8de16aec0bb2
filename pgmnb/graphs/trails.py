"""Active trails: the evidence that two sets of nodes are not d-separated.

A trail is active given Z if each collider on it (→ v ←) is in Z or has a descendant in Z, and no
other node on it is in Z (Koller and Friedman, Probabilistic Graphical Models, section 3.3).
"""

from collections.abc import Collection, Hashable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import networkx as nx


def active_trail(
    graph: "nx.DiGraph", x: Collection[Any], y: Collection[Any], z: Collection[Hashable]
) -> list[Any] | None:
    """A shortest active trail from `x` to `y`, or None if `z` d-separates them.

    >>> import networkx as nx
    >>> active_trail(nx.DiGraph(["AC", "BC", "CD"]), {"A"}, {"B"}, {"D"})
    ['A', 'C', 'B']
    """
    import networkx as nx

    if nx.is_directed_acyclic_graph(graph) and nx.is_d_separator(graph, set(x), set(y), set(z)):
        return None
    opens = {node for layer in nx.bfs_layers(graph.reverse(copy=False), list(z)) for node in layer}
    # A walker's state is its node, and whether it came down an edge to get there.
    moves = nx.DiGraph([("start", (node, False)) for node in x])
    moves.add_edges_from(((node, down), "end") for node in y for down in (False, True))
    for parent, child in graph.edges:
        if parent not in z:
            moves.add_edges_from(((parent, down), (child, True)) for down in (False, True))
        if child not in z:
            moves.add_edge((child, False), (parent, False))
        if child in opens:
            moves.add_edge((child, True), (parent, False))
    if not nx.has_path(moves, "start", "end"):  # networkx takes no cycles, which a linear model may have
        return None
    return [node for node, _ in nx.shortest_path(moves, "start", "end")[1:-1]]
