"""Improve a contraction tree by local moves: (a·b)·c becomes (a·c)·b, which changes just one table.

An elimination order cannot say when a small table should wait for a better partner. These moves can,
and cost far less than trying another order.
"""

import math
import random

from pgmnb.factors.tree import ENTRY_TIME, PRODUCT_TIME, ContractionTree

_WORTH_MOVING = 300  # products in a step; below that, calling NumPy is the whole cost
_HEAT = 0.25  # at first, a move that costs this fraction more is often taken
_MOVE_TIME = 3e-6
_MOST_SWEEPS = 60


def improve_for(tree: ContractionTree, runs: int) -> float:
    """Spend a small share of what the runs would cost, as the gain is rarely above a half. Returns the time spent."""
    made = [entries for entries in tree.entries[tree.n_leaves :] if entries >= _WORTH_MOVING // 2]
    if not made:
        return 0.0
    sweep = len(made) * _MOVE_TIME
    sweeps = int(min(runs * min(sum(made), 10**12) * ENTRY_TIME / 10 / sweep, _MOST_SWEEPS))
    if sweeps < 3:
        return 0.0
    improve(tree, sweeps)
    return sweeps * sweep


def improve(tree: ContractionTree, sweeps: int) -> None:
    """Simulated annealing, from a fixed seed. A few sweeps are purely greedy. The tree never gets worse."""
    first, size, prod = tree.n_leaves, tree.sizes.__getitem__, math.prod
    scopes, entries = list(tree.scopes), list(tree.entries)
    pairs = [(0, 0)] * first + tree.steps
    work = [0] * first + [prod(map(size, scopes[a] | scopes[b])) for a, b in tree.steps]
    chance, weight = random.Random(0).random, round(ENTRY_TIME / PRODUCT_TIME)
    for sweep in range(sweeps):
        heat = _HEAT * max(0.8 * (sweeps - 12) - sweep, 0) / sweeps
        for top in [t for t in reversed(range(first, len(pairs))) if work[t] >= _WORTH_MOVING]:
            middle, c = pairs[top]
            if middle < first or (c >= first and chance() < 0.5):
                middle, c = c, middle
            if middle < first:
                continue
            a, b = pairs[middle] if chance() < 0.5 else pairs[middle][::-1]
            union = scopes[a] | scopes[c]
            scope = union & (scopes[b] | scopes[top])
            n, lower, upper = (
                prod(map(size, scope)),
                prod(map(size, union)),
                prod(map(size, scope | scopes[b])),
            )
            before, after = weight * entries[middle] + work[middle] + work[top], weight * n + lower + upper
            if after <= before or (heat and after < 4 * before and chance() < (before / after) ** (1 / heat)):
                pairs[middle], pairs[top] = (a, c), (middle, b)
                scopes[middle], entries[middle], work[middle], work[top] = scope, n, lower, upper
    if weight * sum(entries) + sum(work) >= weight * tree.stored + tree.products:
        return
    downwards, waiting = [], [len(pairs) - 1]
    while waiting:
        if (table := waiting.pop()) >= first:
            downwards.append(table)
            waiting += pairs[table]
    old = [*range(first), *reversed(downwards)]
    new = {table: i for i, table in enumerate(old)}
    tree.scopes, tree.entries = [scopes[t] for t in old], [entries[t] for t in old]
    tree.steps = [(new[pairs[t][0]], new[pairs[t][1]]) for t in old[first:]]
    tree.products = sum(work)
    tree.measure()
