"""A plan: a fixed sequence of array operations that sums a product of factors.

It depends on scopes and sizes alone, so one plan serves any numbers. The forward pass gives the
total, and the reverse pass its derivative by every entry of every factor.
"""

import math
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from pgmnb.core.errors import TooLarge, count, magnitude
from pgmnb.core.limits import SAMPLE, show_bytes
from pgmnb.core.numbers import Array
from pgmnb.core.objects import Displayable
from pgmnb.factors import ordering, rotations
from pgmnb.factors.semirings import LOG, MAX, REAL, Semiring
from pgmnb.factors.step import Operands, Step
from pgmnb.factors.tree import ContractionTree

PLANNING_TIME = 2e-5  # for each variable and each order that is tried
_MOST_ATTEMPTS = 24

# Once glibc has seen a block this large freed, it keeps smaller ones for reuse. Otherwise it returns a
# pass's tables to the system each time, and faulting their pages back in costs more than the arithmetic.
np.empty(31 * 2**20, np.uint8)


class Plan(Displayable):
    """Sums out every variable but those to `keep`; those to `maximise` go last, by their maximum.

    `batch` names a kept axis, such as the rows of a data set, that should not sway the order.
    `positions` offers a sweep (see `ordering.sweep`), and `known` an order from a related plan.
    More orders are tried while that costs less than `runs` executions could gain.
    """

    def __init__(
        self,
        scopes: Sequence[Sequence[Hashable]],
        sizes: Mapping[Hashable, int],
        *,
        keep: Sequence[Hashable] = (),
        maximise: Collection[Hashable] = (),
        batch: Hashable = None,
        positions: Mapping[Hashable, float] | None = None,
        known: Collection[Hashable] = (),
        runs: int = 1,
    ) -> None:
        self.keys = list(sizes)
        self.sizes = list(sizes.values())
        self.number = number = {key: v for v, key in enumerate(self.keys)}
        self.kept = [number[key] for key in keep]
        self.maximised = {number[key] for key in maximise}
        self.leaves = [[number[key] for key in scope] for scope in scopes]
        self.n_factors = len(scopes)

        stages = [int(v in self.maximised) for v in range(len(sizes))] if maximise else [0] * len(sizes)
        occurrences = [0] * len(sizes)
        for v in self.kept:
            stages[v] = -1
        for scope in self.leaves:
            for v in scope:
                occurrences[v] += 1
        # A vector of ones gives a lone variable a step to be summed in, and holds a maximised one back past the sums.
        sums = 0 in stages
        self.leaves += [
            [v] for v, stage in enumerate(stages) if (stage == 1 and sums) or occurrences[v] == (stage >= 0)
        ]
        self.leaves = self.leaves or [[]]

        graph = ordering.interaction_graph(self.leaves, len(sizes), number.get(batch, -1))
        best, spent = None, 0.0
        for order in self._orders(graph, stages, positions, known, runs == 1):
            spent += PLANNING_TIME * len(sizes)
            if order is not None:
                tree = ContractionTree(self.leaves, self.sizes, order, frozenset(self.kept))
                if not maximise and batch is None:
                    spent += rotations.improve_for(tree, runs)
                best = tree if best is None or tree.time < best.time else best
            if best is not None and best.time * runs < 4 * spent:
                break
        if best is None:
            raise TooLarge(
                f"The exact answer needs a table of over {magnitude(int(ordering.HOPELESS))} entries. {SAMPLE}"
            )
        self.tree = best

    def _orders(
        self,
        graph: ordering.Graph,
        stages: list[int],
        positions: Mapping[Hashable, float] | None,
        known: Collection[Hashable],
        once: bool,
    ) -> Iterator[list[int] | None]:
        if once and not positions:
            yield ordering.eliminate(graph, self.sizes, stages, ordering.min_size(self.sizes), local=True)
        if known:
            yield [self.number[key] for key in known if key in self.number]
        if positions:
            yield ordering.eliminate(
                graph, self.sizes, stages, ordering.sweep([positions[key] for key in self.keys])
            )
        for attempt in range(_MOST_ATTEMPTS):
            yield (
                order := ordering.eliminate(graph, self.sizes, stages, ordering.min_fill(self.sizes, attempt))
            )
            if order is None:  # luck will not mend a miss that large
                return

    @property
    def order(self) -> list[Hashable]:
        """The variables, in the order in which they are eliminated."""
        return [self.keys[v] for v in self.tree.order]

    @property
    def peak_bytes(self) -> int:
        """The operands kept for the reverse pass, plus the working copies of the largest step."""
        return 8 * (self.tree.stored + 4 * self.tree.largest)

    @cached_property
    def steps(self) -> list[Step]:
        scopes, entries, steps = list(self.leaves), self.tree.entries, []
        for a, b in self.tree.steps:
            if entries[a] < entries[b]:  # the larger operand sets the layout, so it is copied least
                a, b = b, a
            step = Step(a, b, scopes[a], scopes[b], self.tree.scopes[len(scopes)], self.sizes)
            scopes.append(step.scope)
            steps.append(step)
        return steps

    def __repr__(self) -> str:
        return (
            f"Plan of {count(len(self.tree.steps), 'step')}: the largest table has "
            f"{magnitude(self.tree.largest)} entries, and peak memory is {show_bytes(self.peak_bytes)}"
        )

    def scope(self, table: int) -> list[int]:
        return self.leaves[table] if table < len(self.leaves) else self.steps[table - len(self.leaves)].scope

    def padded(self, arrays: Sequence[Array], ring: Semiring = REAL) -> list[Array]:
        """The factors' arrays, followed by the plan's own vectors of ones."""
        dtype = arrays[0].dtype if arrays else float
        own = self.leaves[self.n_factors :]
        return [*arrays, *[np.full([self.sizes[v] for v in scope], ring.one, dtype) for scope in own]]

    def forward(self, arrays: Sequence[Array], ring: Semiring = REAL, *, record: bool = True) -> "Run":
        """Contract the arrays. Without `record` less memory is held, and there is no reverse pass."""
        leaves = self.padded(arrays, ring)
        tables: list[Array | None] = list(leaves)
        tape = []
        for step in self.steps:
            maximum = self.maximised and not self.maximised.isdisjoint(step.summed)
            result, operands = step.forward(tables[step.a], tables[step.b], MAX if maximum else ring)  # type: ignore[arg-type]
            tables[step.a] = tables[step.b] = None
            tables.append(result)
            if record:
                tape.append(operands)
        axes = list(map(self.scope(len(tables) - 1).index, self.kept))
        return Run(self, ring, leaves, tape, np.asarray(tables[-1]).transpose(axes))


class Run:
    """A finished forward pass. `total` has one axis for each kept variable."""

    def __init__(
        self, plan: Plan, ring: Semiring, leaves: list[Array], tape: list[Operands], total: Array
    ) -> None:
        self.plan, self.ring, self.tape, self.total = plan, ring, tape, total
        self.values = dict(enumerate(leaves))

    def backward(self, seed: Array, wanted: Collection[int]) -> dict[int, Array]:
        """The derivative of (seed * total).sum() by each wanted table, whose value is left in `values`.

        It uses up the tape.
        """
        plan = self.plan
        needed = [leaf in wanted for leaf in range(len(plan.leaves))]
        for step in plan.steps:
            needed.append(needed[step.a] or needed[step.b] or len(needed) in wanted)
        table = len(needed) - 1
        derivatives = {table: seed.transpose(list(map(plan.kept.index, plan.scope(table))))}
        for step in reversed(plan.steps):
            operands = self.tape.pop()
            if needed[step.a] or needed[step.b]:
                d = derivatives[table] if table in wanted else derivatives.pop(table)
                a, b = step.backward(d, operands, self.ring, needed[step.a], needed[step.b])
                for side, own in enumerate((step.a, step.b)):
                    if own in wanted and own not in self.values:
                        self.values[own] = step.operand(side, operands)
                if a is not None:
                    derivatives[step.a] = a
                if b is not None:
                    derivatives[step.b] = b
            table -= 1
        return derivatives

    def flow(self, table: int, derivative: Array) -> Array:
        """Each entry of a table that `backward` wanted, times its derivative."""
        values = self.values[table]
        return np.exp(derivative + values) if self.ring is LOG else derivative * values

    def trace(
        self, choose: Callable[[Array], Array], n: int, only: Collection[int] | None = None
    ) -> dict[Hashable, Array]:
        """Walk back from the root, and fix `n` values for the variables that each step removed.

        `choose` picks a column from each row of weights: the largest for a most probable
        assignment, or a random one for a sample.
        """
        plan = self.plan
        chosen: dict[int, Array] = {}
        for step, (left, right, a_shape, b_shape) in zip(reversed(plan.steps), reversed(self.tape)):
            if not step.summed or (only is not None and step.summed[0] not in only):
                continue
            shape = [plan.sizes[v] for v in step.summed]
            sides = []
            for table, values, full, axes in (
                (step.a, left, a_shape, step.a_axes),
                (step.b, right, b_shape, step.b_axes),
            ):
                scope = list(map(plan.scope(table).__getitem__, axes))
                rest = [v for v in scope if v not in step.summed]
                sides.append(
                    (values.reshape(full).transpose(list(map(scope.index, rest + step.summed))), rest)
                )
            picks, width = [], max(1, 2**20 // math.prod(shape))
            for start in range(0, n, width):
                a, b = [
                    values[tuple([chosen[v][start : start + width] for v in rest])] for values, rest in sides
                ]
                weights = (a * b if self.ring is REAL else a + b).reshape(-1, math.prod(shape))
                rows = min(width, n - start)
                picks.append(choose(weights if len(weights) == rows else weights.repeat(rows, axis=0)))
            chosen.update(zip(step.summed, np.unravel_index(np.concatenate(picks), shape)))
        return {plan.keys[v]: values for v, values in chosen.items()}
