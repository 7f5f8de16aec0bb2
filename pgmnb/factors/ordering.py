"""Greedy elimination orders. Variables are the integers from 0.

Every heuristic is the same loop with another score: take the best variable, join its neighbours,
and score again only those whose surroundings changed.
"""

import heapq
import math
import random
from collections.abc import Callable, Sequence

Graph = list[set[int]]
Score = Callable[[Graph, int, int], tuple[float, float]]  # of the graph, a variable and its depth

HOPELESS = 2.0**50  # entries in one table; an order that gets here is abandoned
_HUB = 40  # neighbours; counting the fill of a hub takes quadratic time, and it goes last anyway


def interaction_graph(scopes: Sequence[Sequence[int]], n: int, ignored: int) -> Graph:
    graph: Graph = [set() for _ in range(n)]
    for scope in scopes:
        if len(scope) > 1:
            for v in scope:
                graph[v].update(scope)
    for v, neighbours in enumerate(graph):
        neighbours.discard(v)
        neighbours.discard(ignored)
    return graph


def min_fill(sizes: Sequence[int], attempt: int = 0) -> Score:
    """Fewest new edges, weighted by their ends' sizes. Later attempts vary it, from fixed seeds."""
    noise = [1.0] * len(sizes)
    if attempt > 1:
        rng = random.Random(attempt)
        noise = [rng.uniform(1, 1.6) for _ in sizes]
    weights = [1] * len(sizes) if attempt % 3 == 1 else sizes
    weight, size = weights.__getitem__, sizes.__getitem__

    def score(graph: Graph, v: int, depth: int) -> tuple[float, float]:
        neighbours = graph[v]
        if len(neighbours) > _HUB:
            return math.inf, len(neighbours)
        fill = 0
        if len(neighbours) > 1:
            for u in neighbours:
                missing = neighbours - graph[u]  # holds u itself
                if len(missing) > 1:
                    fill += weights[u] * (sum(map(weight, missing)) - weights[u])
        if not fill:
            return 0, depth  # working inwards from the edge keeps the tree shallow
        entries = math.prod(map(size, neighbours))
        if attempt % 3 == 2:
            return math.sqrt(fill * entries) * noise[v], entries
        return fill * noise[v], entries

    return score


def min_size(sizes: Sequence[int]) -> Score:
    """The smallest new table. Its orders are poorer than those of `min_fill`, but come in a third of the time."""
    size = sizes.__getitem__

    def score(graph: Graph, v: int, depth: int) -> tuple[float, float]:
        neighbours = graph[v]
        return math.inf if len(neighbours) > _HUB else math.prod(map(size, neighbours)), depth

    return score


def sweep(positions: Sequence[float]) -> Score:
    """Go by position, after the reductions that cost nothing.

    Chains that share their inputs then advance in step, and p chains cost 2^p. The inputs sit at
    whole positions, and the chain variables that they consume half a step later.
    """

    def score(graph: Graph, v: int, depth: int) -> tuple[float, float]:
        neighbours = graph[v]
        if len(neighbours) < 3:
            return 0, depth
        # A plain step of a chain folds into the link before it, unless that would join two inputs.
        if len(neighbours) == 3 and positions[v] % 1 and sum(positions[u] % 1 == 0 for u in neighbours) == 1:
            return 0.5, positions[v]
        # An input to many chains would join them in one huge table, so it waits for them.
        waits = len(neighbours) > 8 and positions[v] % 1 == 0
        return 1, positions[v] + 0.75 * waits

    return score


def eliminate(
    graph: Graph, sizes: Sequence[int], stages: Sequence[int], score: Score, local: bool = False
) -> list[int] | None:
    """Order the variables, lower stages first; those of stage -1 stay. None if the order is hopeless.

    A `local` score looks at a variable's neighbours, and not at the edges among them.
    """
    graph = [set(neighbours) for neighbours in graph]
    depth = [0] * len(graph)
    latest = [(s, score(graph, v, 0), v) if s >= 0 else None for v, s in enumerate(stages)]
    heap = [entry for entry in latest if entry]
    heapq.heapify(heap)
    order = []
    while heap:
        entry = heapq.heappop(heap)
        v = entry[2]
        if entry is not latest[v]:
            continue
        latest[v] = None
        order.append(v)
        neighbours = graph[v]
        if len(neighbours) > 8 and math.prod([sizes[u] for u in neighbours]) > HOPELESS:
            return None
        touched = set(neighbours)
        for u in neighbours:
            around = graph[u]
            around.discard(v)
            for w in () if local else neighbours - around:
                if w > u:
                    touched |= around & graph[w]
            around |= neighbours
            around.discard(u)
            if depth[u] <= depth[v]:
                depth[u] = depth[v] + 1
        for u in touched:
            if latest[u]:
                latest[u] = entry = (stages[u], score(graph, u, depth[u]), u)
                heapq.heappush(heap, entry)
    return order
