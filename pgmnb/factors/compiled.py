"""A plan compiled for reuse, when only its evidence vectors change between runs.

A group of cliques runs as one gather, product and segmented sum over a flat array, and a large step as
matrix products. The reverse pass leaves *flows* (entry times derivative), and a variable's marginal is
a sum over the smallest table of flows that has it. This module says where everything lies.
"""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from pgmnb.core.numbers import Array
from pgmnb.factors.fusion import CALLS, Clique, schedule
from pgmnb.factors.plan import Plan
from pgmnb.factors.semirings import REAL
from pgmnb.factors.tree import STEP_TIME
from pgmnb.factors.workspace import Numbers, Workspace


class Stack:
    """Index arrays that run a group of cliques at once. Their entries lie end to end, in `place`."""

    def __init__(self, cliques: list[Clique], layout: "Compiled") -> None:
        plan = layout.plan
        self.cliques = cliques
        self.place = slice(layout.products[cliques[0].table].start, layout.products[cliques[-1].table].stop)
        total = self.place.stop - self.place.start
        # Short columns are padded with the place of a one.
        self.inputs = np.full((max(len(c.inputs) for c in cliques), total), layout.one)
        self.fixed = np.full((max(len(c.fixed) for c in cliques), total), -1)
        at = 0
        for clique in cliques:
            axes = layout.axes(clique)
            shape = [plan.sizes[v] for v in axes]
            for index, tables, places in (
                (self.inputs, clique.inputs, layout.values),
                (self.fixed, clique.fixed, layout.fixed),
            ):
                for row, table in zip(index, tables):
                    scope = plan.scope(table)
                    own = np.arange(places[table].start, places[table].stop).reshape(layout.shape(table))
                    own = own.transpose([scope.index(v) for v in axes if v in scope])
                    row[at : at + clique.entries].reshape(shape)[...] = own.reshape(
                        [n if v in scope else 1 for v, n in zip(axes, shape)]
                    )
            at += clique.entries
        sizes = [plan.tree.entries[clique.table] for clique in cliques]
        terms = np.repeat([clique.entries // size for clique, size in zip(cliques, sizes)], sizes)
        self.targets = np.repeat(np.arange(len(terms)), terms)  # the entry of the results that each sums into


class Compiled:
    """The compiled form of `plan`, whose factor i, for i below `n_vectors`, is a vector over one variable.

    One flat array holds the cliques' `products` and the `values` of the small tables. Its first
    `n_initial` entries start afresh in each run, and the evidence is multiplied into them.
    """

    def __init__(self, plan: Plan, n_vectors: int) -> None:
        self.plan, self.n_vectors = plan, n_vectors
        entries, first = plan.tree.entries, len(plan.leaves)
        # The vectors under each table, as bits.
        self.below = [(leaf < n_vectors) << leaf for leaf in range(first)]
        for step in plan.steps:
            self.below.append(self.below[step.a] | self.below[step.b])
        program = schedule(plan, n_vectors, list(map(bool, self.below)))
        self.cliques = cliques = [clique for group in program if isinstance(group, list) for clique in group]
        self.root = len(entries) - 1

        fused = {vector for clique in cliques for vector in clique.vectors}
        loose = [vector for vector in range(n_vectors) if vector not in fused]
        self.inputs = [table for clique in cliques for table in clique.inputs]
        self.products, at = lay_out({clique.table: clique.entries for clique in cliques})
        small = [*loose, *(clique.table for clique in cliques), *self.inputs, self.root]
        self.values, self.one = lay_out({table: entries[table] for table in small}, at)
        self.n_initial = at + sum(entries[vector] for vector in loose)
        self.fixed, _ = lay_out({table: entries[table] for clique in cliques for table in clique.fixed})
        # Flows are kept for the cliques' inputs, and for the vectors whose variable no clique has.
        held = {v for clique in cliques for v in clique.scope}
        rare = [vector for vector in range(n_vectors) if plan.leaves[vector][0] not in held]
        self.flows, self.n_flows = lay_out({table: entries[table] for table in (*self.inputs, *rare)})
        # The small tables' derivatives lie as their flows do, and then come those that large steps pass on.
        self.derivatives, self.n_derivatives = lay_out({t: entries[t] for t in (*self.flows, *self.values)})
        self.program = [Stack(op, self) if isinstance(op, list) else op for op in program]

        # Where each vector's entries belong: a range of the flat array, and the state at each place in it.
        self.sites = {v: (self.values[v], np.arange(entries[v])) for v in loose}
        for clique in cliques:
            for vector in clique.vectors:
                self.sites[vector] = self.products[clique.table], self.states(vector, self.axes(clique))
        stacks = [op for op in self.program if isinstance(op, Stack)]
        large = len(program) - len(stacks)
        self.time = (
            sum(CALLS + 2 * (len(op.inputs) + 1) * op.inputs.shape[1] for op in stacks) * 1e-9
            + large * STEP_TIME / 3
            + bool(large) * (plan.tree.time - len(plan.steps) * STEP_TIME) / 2
        )
        self.n_bytes = workspace_bytes(plan)
        self._idle: list[Workspace] = []

    def shape(self, table: int) -> list[int]:
        return [self.plan.sizes[v] for v in self.plan.scope(table)]

    def axes(self, clique: Clique) -> list[int]:
        """Those that are summed come last."""
        result = self.plan.scope(clique.table)
        return [*result, *sorted(clique.scope.difference(result))]

    def states(self, vector: int, axes: Sequence[int]) -> Array:
        """For each entry of a table with these axes, the state of a vector's variable."""
        sizes = [self.plan.sizes[v] for v in axes]
        axis = axes.index(self.plan.leaves[vector][0])
        return np.arange(math.prod(sizes)) // math.prod(sizes[axis + 1 :]) % sizes[axis]

    def bind(self, arrays: Sequence[Array]) -> Numbers:
        """Do all the work that does not involve the vectors."""
        tables = dict(enumerate(self.plan.padded(arrays)))
        for table, step in enumerate(self.plan.steps, len(self.plan.leaves)):
            if not self.below[table]:
                tables[table] = step.forward(tables.pop(step.a), tables.pop(step.b), REAL)[0]
        flat = np.concatenate([*(tables.pop(table).ravel() for table in self.fixed), [1.0]])
        initial = np.ones(self.n_initial)
        for op in self.program:
            if isinstance(op, Stack):
                initial[op.place] = flat[op.fixed].prod(axis=0)
        return Numbers(initial, tables)

    def run(
        self,
        numbers: Numbers,
        hard: Iterable[tuple[int, int]],
        soft: Iterable[tuple[int, Array]],
        reverse: bool,
    ) -> tuple[float, Array | None]:
        """The total and, end to end, the marginals of the vectors' variables, unless it is too small to trust."""
        # A thread has its workspace to itself, and one that was interrupted is never used again.
        try:
            workspace = self._idle.pop()
        except IndexError:
            workspace = Workspace(self)
        found = workspace.run(numbers, hard, soft, reverse)
        self._idle.append(workspace)
        return found


def workspace_bytes(plan: Plan) -> int:
    """Each table, its derivative, a transposed copy, and the indices that transpose it both ways."""
    return 40 * plan.tree.stored + 16 * plan.tree.largest


def lay_out(sizes: Mapping[int, int], at: int = 0) -> tuple[dict[int, slice], int]:
    """Ranges of these sizes, end to end, and where the last one stops."""
    places = {}
    for key, size in sizes.items():
        places[key] = slice(at, at := at + size)
    return places, at
