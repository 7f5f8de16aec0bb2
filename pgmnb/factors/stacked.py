"""A plan compiled for reuse, when only a few of its factors change between runs.

Most steps of a real network are so small that calling NumPy costs more than the arithmetic. Here
neighbouring small steps fuse into cliques, and all cliques of one depth run as a single gather,
product and segmented sum over a flat buffer. Large steps stay matrix products.

The reverse pass carries flows (entry times derivative). The flow into a variable's evidence vector
is its marginal.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pgmnb.core.numbers import Array
from pgmnb.factors.plan import Plan
from pgmnb.factors.semirings import REAL, TRUSTED
from pgmnb.factors.step import Operands

# Sizes in gathered entries, found by timing.
_SMALL = 768  # above this a step is faster as a matrix product
_CALLS = 2500  # what one more round of NumPy calls costs
_SLACK = 600  # extra work that a fusion may add, when it makes the tree shallower


@dataclass
class _Clique:
    table: int
    scope: frozenset[int]
    entries: int
    varying: list[int]
    fixed: list[int]
    depth: int

    @property
    def cost(self) -> int:
        return self.entries * (len(self.varying) + 2)


class _Stack:
    """Index arrays that run several cliques at once."""

    def __init__(
        self, cliques: list[_Clique], plan: Plan, slots: dict[int, slice], fixed: dict[int, slice]
    ) -> None:
        total = sum(clique.entries for clique in cliques)
        # Short columns are padded with -1: both buffers end in a one.
        self.varying = np.full((max(len(c.varying) for c in cliques), total), -1)
        self.fixed = np.full((max(len(c.fixed) for c in cliques), total), -1)
        starts, at = [], 0
        for clique in cliques:
            result = plan.scope(clique.table)
            axes = [*result, *sorted(clique.scope.difference(result))]
            shape = [plan.sizes[v] for v in axes]
            for index, tables, places in (
                (self.varying, clique.varying, slots),
                (self.fixed, clique.fixed, fixed),
            ):
                for row, table in zip(index, tables):
                    scope = plan.scope(table)
                    own = np.arange(places[table].start, places[table].stop).reshape(
                        [plan.sizes[v] for v in scope]
                    )
                    own = own.transpose([scope.index(v) for v in axes if v in scope])
                    row[at : at + clique.entries].reshape(shape)[...] = own.reshape(
                        [n if v in scope else 1 for v, n in zip(axes, shape)]
                    )
            starts.append(
                np.arange(at, at + clique.entries, clique.entries // plan.tree.entries[clique.table])
            )
            at += clique.entries
        self.results = slice(slots[cliques[0].table].start, slots[cliques[-1].table].stop)
        self.starts = np.concatenate(starts)
        self.segment = np.repeat(np.arange(len(self.starts)), np.diff(self.starts, append=total))
        flat = self.varying.ravel()
        by_input = np.argsort(flat, kind="stable")[np.count_nonzero(flat < 0) :]
        self.inputs, self.input_starts = np.unique(flat[by_input], return_index=True)
        self.by_input = by_input % total


class Stacked:
    """The compiled form of `plan`, whose first `n_varying` factors are vectors that change."""

    def __init__(self, plan: Plan, n_varying: int) -> None:
        self.plan = plan
        first, entries = len(plan.leaves), plan.tree.entries
        self.varies = [leaf < n_varying for leaf in range(first)]
        for step in plan.steps:
            self.varies.append(self.varies[step.a] or self.varies[step.b])
        cliques, depths = self._fuse()

        levels: dict[int, tuple[list[_Clique], list[int]]] = defaultdict(lambda: ([], []))
        for table, depth in depths.items():
            if table in cliques:
                levels[depth][0].append(cliques[table])
            else:
                levels[depth][1].append(table)
        rounds = [(_split(levels[depth][0]), levels[depth][1]) for depth in sorted(levels)]
        stacked = [clique for groups, _ in rounds for group in groups for clique in group]
        self.root = len(entries) - 1
        buffered = [
            *range(n_varying),
            *(c.table for c in stacked),
            *(t for c in stacked for t in c.varying),
            self.root,
        ]
        self.slots, size = _lay_out(buffered, entries)
        self.fixed_slots, _ = _lay_out([t for c in stacked for t in c.fixed], entries)
        self.width = sum(entries[:n_varying])
        self.ones = np.ones(size + 1)
        self.program: list[_Stack | int] = []
        for groups, large in rounds:
            self.program += [_Stack(group, plan, self.slots, self.fixed_slots) for group in groups]
            self.program += large
        self.shapes = {table: [plan.sizes[v] for v in plan.scope(table)] for table in self.slots}
        self.time = sum(
            (_CALLS + operation.varying.size * 2) * 2e-9 if isinstance(operation, _Stack) else 1e-5
            for operation in self.program
        ) + max(plan.tree.time - len(plan.steps) * 1.5e-5, 0)

    def _fuse(self) -> tuple[dict[int, _Clique], dict[int, int]]:
        plan, cliques, depths = self.plan, dict[int, _Clique](), dict[int, int]()
        for table, step in enumerate(plan.steps, len(plan.leaves)):
            if not self.varies[table]:
                continue
            scope = plan.tree.scopes[step.a] | plan.tree.scopes[step.b]
            varying = [t for t in (step.a, step.b) if self.varies[t]]
            fixed = [t for t in (step.a, step.b) if not self.varies[t]]
            clique = self._clique(table, scope, varying, fixed, depths)
            if clique.entries <= _SMALL:
                for child in sorted(
                    (t for t in varying if t in cliques), key=depths.__getitem__, reverse=True
                ):
                    inner: _Clique = cliques[child]
                    others = [t for t in clique.varying if t != child]
                    fused = self._clique(
                        table,
                        clique.scope | inner.scope,
                        others + inner.varying,
                        clique.fixed + inner.fixed,
                        depths,
                    )
                    slack = _SLACK if inner.depth + 1 == clique.depth else 0
                    if fused.cost <= clique.cost + inner.cost + slack and len(fused.varying) <= 12:
                        clique = fused
                        del cliques[child], depths[child]
                cliques[table] = clique
            depths[table] = clique.depth
        return cliques, depths

    def _clique(
        self, table: int, scope: frozenset[int], varying: list[int], fixed: list[int], depths: dict[int, int]
    ) -> _Clique:
        entries = math.prod([self.plan.sizes[v] for v in scope])
        return _Clique(table, scope, entries, varying, fixed, 1 + max(depths.get(t, 0) for t in varying))

    def bind(self, arrays: Sequence[Array]) -> "Bound":
        """Do all the work that does not involve the varying factors."""
        tables = dict(enumerate(self.plan.padded(arrays)))
        for table, step in enumerate(self.plan.steps, len(self.plan.leaves)):
            if not self.varies[table]:
                tables[table] = step.forward(tables.pop(step.a), tables.pop(step.b), REAL)[0]
        flat = np.concatenate([*(tables.pop(table).ravel() for table in self.fixed_slots), [1.0]])
        bases = [flat[op.fixed].prod(axis=0) if isinstance(op, _Stack) else None for op in self.program]
        large = [
            self.plan.steps[op - len(self.plan.leaves)] for op in self.program if not isinstance(op, _Stack)
        ]
        fixed = {
            t: step.laid_out(t, tables[t]) for step in large for t in (step.a, step.b) if not self.varies[t]
        }
        return Bound(self, fixed, bases)


class Bound:
    """A compiled plan together with its fixed numbers."""

    def __init__(self, stacked: Stacked, fixed: dict[int, Array], bases: list[Array | None]) -> None:
        self.stacked, self.fixed = stacked, fixed
        self.program = list(zip(stacked.program, bases))

    def run(self, buffer: Array, reverse: bool = True) -> tuple[float, Array | None]:
        """The total and the normalised flows, from a copy of `ones` with the vectors at its start.

        There are no flows if the total is too small to trust.
        """
        stacked = self.stacked
        steps, first, slots = stacked.plan.steps, len(stacked.plan.leaves), stacked.slots
        multiply, segmented = np.multiply.reduce, np.add.reduceat
        tables, shapes = self.fixed.copy(), stacked.shapes
        tape: list[Array | Operands] = []
        for op, base in self.program:
            if isinstance(op, _Stack):
                products = multiply(buffer.take(op.varying))
                products *= base
                segmented(products, op.starts, 0, None, buffer[op.results])
                tape.append(products)
                continue
            step = steps[op - first]
            a = buffer[slots[step.a]].reshape(shapes[step.a]) if step.a in slots else tables.pop(step.a)
            b = buffer[slots[step.b]].reshape(shapes[step.b]) if step.b in slots else tables.pop(step.b)
            result, operands = step.forward(a, b, REAL)
            if op in slots:
                buffer[slots[op]] = result.ravel()
            else:
                tables[op] = result
            if reverse:
                tape.append(operands)

        at_root = slots[stacked.root].start
        total: float = buffer.item(at_root)
        if not reverse or total < TRUSTED:
            return total, None
        divisor = np.maximum(buffer, 1e-300)  # where an entry is zero, so is its flow
        flows = np.empty(len(buffer))
        flows[at_root] = 1.0
        for op in reversed(stacked.program):
            saved = tape.pop()
            if isinstance(op, _Stack):
                saved *= (flows[op.results] / divisor[op.results]).take(op.segment)  # type: ignore[operator]
                flows[op.inputs] = segmented(saved.take(op.by_input), op.input_starts)
                continue
            step = steps[op - first]
            d = flows[slots[op]] / divisor[slots[op]] if op in slots else tables.pop(op)
            pair = step.backward(d, saved, REAL, stacked.varies[step.a], stacked.varies[step.b])  # type: ignore[arg-type]
            for table, derivative in zip((step.a, step.b), pair):
                if table in slots:
                    np.multiply(derivative.ravel(), buffer[slots[table]], flows[slots[table]])  # type: ignore[union-attr]
                elif derivative is not None:
                    tables[table] = derivative
        return total, flows


def _split(cliques: list[_Clique]) -> list[list[_Clique]]:
    """Group the cliques of one depth, starting anew where padding would cost more than the calls."""
    groups: list[list[_Clique]] = []
    remaining = sum(clique.entries for clique in cliques)
    for clique in sorted(cliques, key=lambda c: -len(c.varying)):
        if not groups or remaining * (len(groups[-1][0].varying) - len(clique.varying)) > 2 * _CALLS:
            groups.append([])
        groups[-1].append(clique)
        remaining -= clique.entries
    return groups


def _lay_out(tables: list[int], entries: list[int]) -> tuple[dict[int, slice], int]:
    slots, at = {}, 0
    for table in dict.fromkeys(tables):
        slots[table] = slice(at, at + entries[table])
        at += entries[table]
    return slots, at
