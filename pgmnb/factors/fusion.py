"""Most steps of a real network are so small that calling NumPy costs more than the arithmetic.

Here neighbouring small steps fuse into cliques, and the cliques of one depth are grouped to run together.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from pgmnb.factors.plan import Plan

# Sizes in gathered entries, found by timing.
SMALL = 768  # above this a step is faster as a matrix product
_TINY = 256  # a whole subtree with this many states costs less than one more round of calls
CALLS = 2500  # what one more round of NumPy calls costs
_SLACK = 600  # extra work that a fusion may add, when it makes the tree shallower


@dataclass
class Clique:
    """The product that gives `table`, of `fixed` tables, other steps' results, and evidence `vectors`."""

    table: int
    scope: frozenset[int]
    entries: int
    fixed: list[int]
    inputs: list[int]
    vectors: list[int]
    depth: int

    @property
    def cost(self) -> float:
        return self.entries * (len(self.inputs) + len(self.vectors) / 2 + 2)


def schedule(plan: Plan, n_vectors: int, varies: Sequence[bool]) -> list[list[Clique] | int]:
    """What must run when the vectors change, in order: groups of cliques, and the tables of large steps."""
    cliques, depths = dict[int, Clique](), dict[int, int]()

    def joined(table: int, scope: frozenset[int], parts: list[int]) -> Clique:
        inputs = [t for t in parts if varies[t] and t >= n_vectors]
        return Clique(
            table,
            scope,
            math.prod([plan.sizes[v] for v in scope]),
            [t for t in parts if not varies[t]],
            inputs,
            [t for t in parts if t < n_vectors],
            1 + max([depths[t] for t in inputs], default=0),
        )

    for table, step in enumerate(plan.steps, len(plan.leaves)):
        if not varies[table]:
            continue
        clique = joined(table, plan.tree.scopes[step.a] | plan.tree.scopes[step.b], [step.a, step.b])
        if clique.entries <= SMALL:
            for child in sorted(
                (t for t in clique.inputs if t in cliques), key=depths.__getitem__, reverse=True
            ):
                inner = cliques[child]
                parts = [
                    t
                    for own in (clique, inner)
                    for t in (*own.fixed, *own.inputs, *own.vectors)
                    if t != child
                ]
                fused = joined(table, clique.scope | inner.scope, parts)
                slack = _SLACK if inner.depth + 1 == clique.depth else 0
                cheap = fused.cost <= clique.cost + inner.cost + slack or (
                    fused.entries <= _TINY and not fused.inputs
                )
                if cheap and len(fused.inputs) <= 12:
                    clique = fused
                    del cliques[child], depths[child]
            cliques[table] = clique
        depths[table] = clique.depth

    levels: dict[int, list[int]] = defaultdict(list)
    for table, depth in depths.items():
        levels[depth].append(table)
    program: list[list[Clique] | int] = []
    for _, tables in sorted(levels.items()):
        program += _grouped([cliques[t] for t in tables if t in cliques])
        program += [t for t in tables if t not in cliques]
    return program


def _grouped(cliques: list[Clique]) -> list[list[Clique]]:
    """Start a new group where padding the shorter lists of inputs would cost more than the calls."""
    groups: list[list[Clique]] = []
    remaining = sum(clique.entries for clique in cliques)
    for clique in sorted(cliques, key=lambda c: -len(c.inputs)):
        if not groups or remaining * (len(groups[-1][0].inputs) - len(clique.inputs)) > 2 * CALLS:
            groups.append([])
        groups[-1].append(clique)
        remaining -= clique.entries
    return groups
