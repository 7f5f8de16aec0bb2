"""A child that is a function of its parents."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from pgmnb.core.errors import ModelError, listing
from pgmnb.core.numbers import Arithmetic, Array
from pgmnb.core.variables import Code, State, Variable, describe
from pgmnb.cpds.base import CPD, Columns, Context, Possible, check_table_size
from pgmnb.cpds.chain import CERTAIN, Link, chain, in_shared_order
from pgmnb.cpds.operations import Fold, fold, plain
from pgmnb.cpds.table import configuration
from pgmnb.factors.factor import Factor

_ENUMERATED = 2**16  # configurations; up to here a function is run on all of them at once, and checked


class Deterministic(CPD):
    """The child is `function` of the parents' states.

    `function` is a Python function, a mapping from the parents' states, or one of the names "or",
    "and", "xor", "max", "min", "sum" and "count". Named functions are never tabulated, so they suit
    hundreds of parents. "max" and "min" rank numbers by value and labels in the child's order.

    >>> import pgmnb as pg
    >>> A, B, C = map(pg.binary, "ABC")
    >>> pg.Deterministic(C, [A, B], "xor").given(A=1, B=1)
    C: {0: 1, 1: 0}
    """

    deterministic = True
    arithmetic = Arithmetic.WHOLE

    def __init__(
        self,
        child: Variable,
        parents: Iterable[Variable],
        function: str | Fold | Callable[..., State] | Mapping[Any, State],
    ) -> None:
        super().__init__(child, parents)
        self.operation = (
            function if isinstance(function, str) else function.name if isinstance(function, Fold) else None
        )
        self.custom = function if isinstance(function, Fold) else None
        self._function: Callable[..., State] | None = None
        self._outcomes: Array | None = None
        if isinstance(function, str | Fold):
            if stray := self._prefixes(self._fold.operands)[-1] - self._fold.results.keys():
                raise ModelError(
                    f"The {self.operation} of its parents can be "
                    f"{listing(sorted(map(plain, stray)))}, which {child!r} lacks."
                )
            return
        if isinstance(function, Mapping):
            rows = {configuration(self.parents, key, self.label): state for key, state in function.items()}
            self.__dict__["_function"] = lambda *states: rows[states]
        elif callable(function):
            self.__dict__["_function"] = function
        else:
            raise ModelError(f"{child} needs a function, a mapping or a name such as 'or', not {function!r}.")
        if self.n_configurations <= _ENUMERATED or isinstance(function, Mapping):
            # Keeping the values and not the function makes the CPD immutable, comparable and picklable.
            columns, shape = self.grid({})
            self.__dict__.update(_outcomes=np.broadcast_to(self.outcomes(columns), shape), _function=None)

    @cached_property
    def _fold(self) -> Fold:
        assert self.operation is not None
        return self.custom or fold(self.operation, self.parents, self.child)

    def _prefixes(self, operands: Iterable[Iterable[Any]]) -> list[set[Any]]:
        """The values that the operation can have after each parent; None before the first."""
        reached: list[set[Any]] = [{None}]
        for values in operands:
            reached.append({self._combine(a, b) for a in reached[-1] for b in values})
        return reached

    def _combine(self, a: Any, b: Any) -> Any:
        return b if a is None else a if b is None else self._fold.combine(a, b)

    def outcomes(self, columns: Columns) -> Array:
        """The child's code for each row of parent codes."""
        if self._outcomes is not None:
            return np.asarray(self._outcomes[tuple(columns)])
        if self.operation:
            memories: list[Any] = [None]
            at: Any = 0
            for operands, column in zip(self._fold.operands, columns):
                index: dict[Any, int] = {}
                moves = [
                    [index.setdefault(self._combine(a, b), len(index)) for b in operands] for a in memories
                ]
                memories, at = list(index), np.array(moves)[at, column]
            return np.asarray(np.array([self._fold.results[memory] for memory in memories])[at])
        shape = np.broadcast_shapes(*map(np.shape, columns))
        rows = zip(*(np.broadcast_to(column, shape).flat for column in columns)) if columns else [()]
        return np.array([self._apply(row) for row in rows], dtype=int).reshape(shape)

    def _apply(self, codes: tuple[Code, ...]) -> int:
        assert self._function
        states = [parent.states[code] for parent, code in zip(self.parents, codes)]
        try:
            return int(self.child.code(self._function(*states)))
        except Exception as error:
            cause = error if isinstance(error, ModelError) else repr(error)
            at = describe(dict(zip(self.parents, states)))
            raise ModelError(f"The function for {self.child} fails at {at or 'its call'}: {cause}") from error

    def probabilities(self, columns: Columns) -> Array:
        return np.asarray((self.outcomes(columns)[..., None] == np.arange(self.child.size)).astype(float))

    def factors(self, context: Context) -> list[Factor]:
        if not self.operation or len(self.parents) <= 2:
            return super().factors(context)
        links = [
            *in_shared_order(map(Link, self.parents, self._fold.operands), context),
            Link(self.child, None),
        ]
        return chain(self.child.name, links, self._moves, np.empty(0), context, determined=True)

    def _moves(self, operands: Any, memory: Any) -> Iterator[tuple[int, Any, int]]:
        if operands is None:
            yield self._fold.results[memory], None, CERTAIN
        for code, operand in enumerate(operands or ()):
            yield code, self._combine(memory, operand), CERTAIN

    def _block(self, possible: Possible) -> Array | None:
        """The outcomes over the possible codes, unless there are too many to list."""
        codes = [sorted(possible[parent.name]) for parent in self.parents]
        if self._outcomes is None and math.prod(map(len, codes)) > _ENUMERATED:
            return None
        check_table_size(self.child, [parent for parent, c in zip(self.parents, codes) if len(c) > 1])
        axes = iter(np.ix_(*(c for c in codes if len(c) > 1)))
        return self.outcomes([next(axes) if len(c) > 1 else c[0] for c in codes])

    def _around(self, possible: Possible) -> Iterator[tuple[str, dict[int, Any], set[Any]]]:
        """For each parent: its possible operands by code, and the possible results of all the others."""
        own = [
            {c: values[c] for c in possible[p.name]} for p, values in zip(self.parents, self._fold.operands)
        ]
        before = self._prefixes(values.values() for values in own)
        after = self._prefixes(values.values() for values in reversed(own))[::-1]
        for i, parent in enumerate(self.parents):
            yield parent.name, own[i], self._pairs(before[i], after[i + 1])

    def _pairs(self, left: set[Any], right: set[Any]) -> set[Any]:
        if (
            self.operation in ("sum", "count")
            and len(left) > 16 < len(right)
            and set(map(type, left | right)) == {int}
        ):
            return set(np.unique(np.add.outer(list(left), list(right))).tolist())
        return {self._combine(a, b) for a in left for b in right}

    def relevant_parents(self, possible: Possible) -> set[str]:
        if self.operation:
            return {
                name
                for name, own, others in self._around(possible)
                if any(len({self._combine(rest, value) for value in own.values()}) > 1 for rest in others)
            }
        if (block := self._block(possible)) is None:
            return super().relevant_parents(possible)
        free = [name for name in self.named_parents if len(possible[name]) > 1]
        return {name for axis, name in enumerate(free) if np.diff(block, axis=axis).any()}

    def support(self, possible: Possible) -> dict[str, frozenset[int]]:
        allowed = possible[self.child.name]
        if self.operation:
            found, reached = {}, set[int]()
            for name, own, others in self._around(possible):
                results = {
                    c: {self._fold.results[self._combine(rest, v)] for rest in others} for c, v in own.items()
                }
                found[name] = frozenset(c for c in own if not allowed.isdisjoint(results[c]))
                reached.update(*results.values())
            return {**found, self.child.name: allowed & reached}
        if (block := self._block(possible)) is None:
            return {}
        where = np.isin(block, list(allowed))
        free = [name for name in self.named_parents if len(possible[name]) > 1]
        found = {
            name: frozenset(np.array(sorted(possible[name]))[np.unique(index)].tolist())
            for name, index in zip(free, np.nonzero(np.atleast_1d(where)))
        }
        return {**found, self.child.name: frozenset(np.unique(block[where]).tolist())}

    def recovers(self, unknown: list[str], possible: Possible) -> set[str]:
        allowed = possible[self.child.name]
        if (block := self._block(possible)) is None:
            return set(unknown) if len(unknown) == 1 and self._copies(unknown[0], possible) else set()
        free = [name for name in self.named_parents if len(possible[name]) > 1]
        index: dict[str, Any] = dict(zip(free, np.indices(block.shape)))
        where = np.isin(block, list(allowed))
        known = [block[where], *(index[name][where] for name in free if name not in unknown)]
        cases = len(set(zip(*known)))
        return {
            name for name in unknown if name in index and len(set(zip(*known, index[name][where]))) == cases
        }

    def _copies(self, name: str, possible: Possible) -> bool:
        """Whether a named operation keeps this parent's values apart, whatever the others are."""
        return bool(self.operation) and any(
            all(len({self._combine(rest, value) for value in own.values()}) == len(own) for rest in others)
            for parent, own, others in self._around(possible)
            if parent == name
        )

    def __repr__(self) -> str:
        if self.operation:
            return f"Deterministic {self.child} = {self.operation}({listing(self.parents)})"
        head = f"Deterministic {self.child} = f({listing(self.parents)})"
        keys = itertools.product(*(parent.states for parent in self.parents))
        codes = () if self._outcomes is None else self._outcomes.flat[:16]
        lines = [f"f({listing(key)}) = {self.child.states[code]}" for key, code in zip(keys, codes)]
        return "\n  ".join([head, *lines, *["..."] * (self.n_configurations > 16)])
