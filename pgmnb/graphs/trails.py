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

    # networkx's is_d_separator gives no trail, takes no cycles, and needs seconds on a thousand nodes.
    opens = {node for layer in nx.bfs_layers(graph.reverse(copy=False), list(z)) for node in layer}
    # A walker's state is its node, and whether it came down an edge to get there.
    came_from: dict[Any, Any] = {(node, False): None for node in x}
    queue = list(came_from)
    for state in queue:
        node, down = state
        if node in y:
            trail = []
            while state:
                trail.append(state[0])
                state = came_from[state]
            return trail[::-1]
        moves = [(parent, False) for parent in graph.pred[node]] * (node in opens if down else node not in z)
        moves += [(child, True) for child in graph.succ[node]] * (node not in z)
        fresh = [move for move in moves if move not in came_from]
        came_from.update(dict.fromkeys(fresh, state))
        queue += fresh
    return None
