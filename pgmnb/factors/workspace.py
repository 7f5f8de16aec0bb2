"""The memory of a compiled plan, and the list of NumPy calls that fill it."""

import itertools
import math
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pgmnb.core.numbers import Array
from pgmnb.factors import calls
from pgmnb.factors.calls import Call
from pgmnb.factors.semirings import TRUSTED
from pgmnb.factors.step import Step

if TYPE_CHECKING:
    from pgmnb.factors.compiled import Compiled, Stack

_ALWAYS = -1
# Calls, and the vectors whose change makes them necessary, as bits.
Gated = list[tuple[int, list[Call]]]


class Part(NamedTuple):
    forward: Gated
    backward: Gated


class Numbers(NamedTuple):
    """One network's numbers: what the flat array starts with, and the large steps' fixed tables."""

    initial: Array
    tables: dict[int, Array]


class Workspace:
    """It keeps its large tables between runs, and computes again only those under which the evidence changed."""

    def __init__(self, layout: "Compiled") -> None:
        self.layout = layout
        plan, entries = layout.plan, layout.plan.tree.entries
        self._numbers: Numbers | None = None
        self._changed = 0
        self._zeros: dict[tuple[int, int], tuple[Array, int]] = {}

        self.memory = np.ones(layout.one + 1 + layout.n_flows)  # the flows come after the values
        self._flow_memory, self._initial = self.memory[layout.one + 1 :], self.memory[: layout.n_initial]
        self._derivative_memory, self._divisors = np.ones(layout.n_derivatives), np.ones(layout.n_flows)
        self._tables = {t: self.memory[place].reshape(layout.shape(t)) for t, place in layout.values.items()}
        self._derivatives = {
            t: self._derivative_memory[p].reshape(layout.shape(t)) for t, p in layout.derivatives.items()
        }
        self._fixed: dict[int, Array] = {}
        self._made_by: dict[int, Part] = {}  # for the large tables
        self._scratch = np.empty(plan.tree.largest)

        parts = []
        for op in layout.program:
            if not isinstance(op, int):
                parts.append(self._stack(op))
            elif not self._in_place(op, step := plan.steps[op - len(plan.leaves)]):
                parts.append(self._step(op, step))
        self._marginals = np.empty(sum(entries[: layout.n_vectors]))
        self._forward = _merged([gated for part in parts for gated in part.forward])
        back = [gated for part in reversed(parts) for gated in part.backward]
        self._backward = _merged([(_ALWAYS, self._floor()), *back, (_ALWAYS, self._read_out())])
        self._root, self._spare_bit = layout.values[layout.root].start, 1 << layout.n_vectors

    def run(
        self,
        numbers: Numbers,
        hard: Iterable[tuple[int, int]],
        soft: Iterable[tuple[int, Array]],
        reverse: bool,
    ) -> tuple[float, Array | None]:
        if numbers is not self._numbers:
            for table, values in self._fixed.items():
                values[...] = numbers.tables[table]
            self._numbers, self._changed = numbers, _ALWAYS
        memory, changed = self.memory, self._spare_bit
        self._initial[...] = numbers.initial
        for finding in hard:
            places, bit = self._zeros.get(finding) or self._ruled_out(finding)
            memory[places] = 0.0
            changed |= bit
        for vector, weights in soft:
            place, states = self.layout.sites[vector]
            memory[place] *= weights[states]
            changed |= 1 << vector
        stale, self._changed = changed | self._changed, changed
        for gate, listed in self._forward:
            if gate & stale:
                for call in listed:
                    call()
        total: float = memory.item(self._root)
        if not reverse or total < TRUSTED:
            return total, None
        for gate, listed in self._backward:
            if gate & changed:
                for call in listed:
                    call()
        return total, self._marginals / total

    def _ruled_out(self, finding: tuple[int, int]) -> tuple[Array, int]:
        place, states = self.layout.sites[finding[0]]
        found = place.start + np.flatnonzero(states != finding[1]), 1 << finding[0]
        if len(self._zeros) < 10_000:
            self._zeros[finding] = found
        return found

    # Cliques

    def _stack(self, stack: "Stack") -> Part:
        """Going back, each clique's product is scaled into its flows, and those are summed for each input."""
        layout, memory, cliques = self.layout, self.memory, stack.cliques
        products, gathered = memory[stack.place], np.empty((max(len(stack.inputs), 1), stack.inputs.shape[1]))
        scale = partial(np.multiply, products, gathered[0], products)
        there: list[Call] = []
        if len(stack.inputs):
            there.append(calls.gather(memory, stack.inputs, gathered))
            if len(gathered) <= 3:
                there += [partial(np.multiply, products, row, products) for row in gathered]
            else:
                whole = np.empty(len(products))
                there.append(partial(np.multiply.reduce, gathered, 0, None, whole))
                there.append(partial(np.multiply, products, whole, products))
        results = slice(layout.values[cliques[0].table].start, layout.values[cliques[-1].table].stop)
        there += calls.summed(products, np.arange(len(products)), stack.targets, memory[results])

        back: list[Call] = []
        if cliques[0].table != layout.root:
            slots = np.concatenate([_range(layout.derivatives[clique.table]) for clique in cliques])
            back += [calls.gather(self._derivative_memory, slots[stack.targets], gathered[0]), scale]
        if inputs := [table for clique in cliques for table in clique.inputs]:
            own = slice(layout.flows[inputs[0]].start, layout.flows[inputs[-1]].stop)
            places = np.concatenate([_range(layout.values[table]) for table in inputs])
            order, real = np.argsort(places), np.nonzero(stack.inputs != layout.one)
            flows, targets = (
                self._flow_memory[own],
                order[np.searchsorted(places, stack.inputs[real], sorter=order)],
            )
            back += calls.summed(products, real[1], targets, flows)
            back.append(partial(np.divide, flows, self._divisors[own], self._derivative_memory[own]))
        return Part([(_ALWAYS, there)], [(_ALWAYS, back)])

    def _floor(self) -> list[Call]:
        """The inputs' values, to divide their flows by. Where one is zero, so is its flow."""
        if not self.layout.inputs:
            return []
        index = np.concatenate([_range(self.layout.values[table]) for table in self.layout.inputs])
        divisors = self._divisors[: len(index)]
        return [
            calls.gather(self.memory, index, divisors),
            partial(np.maximum, divisors, np.array(1e-300), out=divisors),
        ]

    def _read_out(self) -> list[Call]:
        layout, plan = self.layout, self.layout.plan
        tables = [(layout.products[clique.table], layout.axes(clique)) for clique in layout.cliques]
        tables += [
            (slice(p.start + layout.one + 1, p.stop + layout.one + 1), plan.scope(t))
            for t, p in layout.flows.items()
        ]
        tables.sort(key=lambda pair: pair[0].start - pair[0].stop)
        smallest = {v: (place, axes) for place, axes in tables for v in axes}
        index, targets, at = [], [], 0
        for vector in range(layout.n_vectors):
            place, axes = smallest[plan.leaves[vector][0]]
            index.append(_range(place))
            targets.append(at + layout.states(vector, axes))
            at += plan.tree.entries[vector]
        return calls.summed(self.memory, np.concatenate(index), np.concatenate(targets), self._marginals)

    # Large steps

    def _step(self, table: int, step: Step) -> Part:
        layout, there, back = self.layout, list[Call](), list[Call]()
        if table not in self._tables:
            self._tables[table], self._derivatives[table] = np.empty(step.shape), np.empty(step.shape)
        sides = (step.a, step.a_axes, step.a_shape), (step.b, step.b_axes, step.b_shape)
        left, right = (self._operand(*side, step.batch_last, there) for side in sides)
        shape = step.product_shape
        there.append(calls.product(left, right, self._tables[table].reshape(shape), step.batch_last))

        d = self._derivatives[table].reshape(shape)
        left, right = (side.swapaxes(0, 1) if step.batch_last else side.mT for side in (left, right))
        for (own, axes, flat), pair in zip(sides, ((d, right), (left, d))):
            if not layout.below[own] or (own < layout.n_vectors and own not in layout.flows):
                continue
            wanted = self._derivatives[own].transpose(axes)
            out = _viewed(wanted, flat, step.batch_last)
            spare = self._scratch[: wanted.size]
            back.append(calls.product(*pair, spare.reshape(flat) if out is None else out, step.batch_last))
            if out is None:
                back.append(calls.copy(spare.reshape(wanted.shape), wanted))
            if own < layout.n_vectors:
                flows = self._flow_memory[layout.flows[own]]
                back.append(partial(np.multiply, self._derivatives[own], self._tables[own], flows))
        self._made_by[table] = Part([(layout.below[table], there)], [(_ALWAYS, back)])
        return self._made_by[table]

    def _operand(
        self, table: int, axes: list[int], shape: tuple[int, ...], batch_last: bool, there: list[Call]
    ) -> Array:
        if not self.layout.below[table]:
            found = np.empty(shape)
            sizes = self.layout.shape(table)
            self._fixed[table] = found.reshape([sizes[axis] for axis in axes]).transpose(np.argsort(axes))
            return found
        values = self._tables[table].transpose(axes)
        if (view := _viewed(values, shape, batch_last)) is not None:
            return view
        found = np.empty(shape)
        there.append(calls.copy(values, found.reshape(values.shape)))
        return found

    def _in_place(self, table: int, step: Step) -> bool:
        """A vector that only scales a large table does so in place, and not at all while it has no evidence."""
        layout, plan, vector = self.layout, self.layout.plan, step.b
        if vector >= layout.n_vectors or step.a not in self._made_by or table in self._tables:
            return False
        scope, (v,) = plan.scope(step.a), plan.leaves[vector]
        if set(scope) != set(step.scope):
            return False
        values, d = self._tables[step.a], self._derivatives[step.a]
        order = [scope.index(u) for u in step.scope]
        self._tables[table], self._derivatives[table] = values.transpose(order), d.transpose(order)
        forward, backward = self._made_by[table] = self._made_by[step.a]
        forward[0] = forward[0][0] | 1 << vector, forward[0][1]

        inner = values.strides[scope.index(v)] // values.itemsize if plan.sizes[v] > 1 else 1
        values, d = (array.ravel("K").reshape(-1, plan.sizes[v], inner) for array in (values, d))
        weights = self._tables[vector][:, None]
        forward.append((1 << vector, [partial(np.multiply, values, weights, values)]))
        backward.insert(-1, (1 << vector, [partial(np.multiply, d, weights, d)]))
        if vector in layout.flows:
            flows, spare = (
                self._flow_memory[layout.flows[vector]],
                self._scratch[: math.prod(values.shape[1:])],
            )
            rows = [array.reshape(len(array), -1) for array in (values, d)]
            sums: list[Call] = [partial(np.einsum, "inj,inj->n", values, d, out=flows)]
            if 1 < inner < 16:  # einsum is slow where its innermost loop is short
                sums = [
                    partial(np.einsum, "ik,ik->k", *rows, out=spare),
                    partial(spare.reshape(-1, inner).dot, np.ones(inner), flows),
                ]
            backward.insert(0, (_ALWAYS, sums))  # before any weight enters d, as `values` has them all
        return True


def _range(place: slice) -> Array:
    return np.arange(place.start, place.stop)


def _viewed(values: Array, shape: tuple[int, ...], batch_last: bool) -> Array | None:
    """The same memory in a step's shape, if its products can use that at full speed."""
    view = values.reshape(shape)
    if not np.may_share_memory(view, values):
        return None
    unit = [stride == view.itemsize and length > 1 for stride, length in zip(view.strides, shape)]
    return view if view.flags.c_contiguous or unit[-1] or (not batch_last and unit[-2]) else None


def _merged(gated: Gated) -> Gated:
    runs = itertools.groupby(gated, lambda pair: pair[0])
    return [(gate, [call for _, listed in run for call in listed]) for gate, run in runs]
