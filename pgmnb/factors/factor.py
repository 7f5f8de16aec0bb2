"""An array with named axes."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from pgmnb.core.numbers import Array
from pgmnb.factors import semirings


class Auxiliary(NamedTuple):
    """A private variable that a CPD uses to split itself into small factors."""

    owner: str
    key: Hashable
    determined: bool = False  # by the owner and its parents; its maximum then equals its sum


class Source(NamedTuple):
    """Says that flat entry `cells[i]` of a factor has the term `numbers[entries[i]]`.

    Derivatives by the factor pass through this map to its owner's numbers.
    """

    cells: Array
    entries: Array


@dataclass(slots=True)
class Factor:
    scope: tuple[Hashable, ...]
    values: Array
    source: Source | None = None
    logs: Array | None = None  # the values' logarithms, where the values themselves may underflow
    shift: float = 0.0  # the log of a constant that was taken out of a density

    def in_logs(self) -> Array:
        return semirings.log(self.values.astype(float, copy=False)) if self.logs is None else self.logs

    def sliced(self, observed: Mapping[Any, int]) -> "Factor":
        """The factor with its observed axes fixed."""
        if observed.keys().isdisjoint(self.scope):
            return self
        scope: tuple[Hashable, ...] = ()
        index: tuple[Any, ...] = (...,)  # keeps the result an array, even with no axis left
        for key in self.scope:
            if key in observed:
                index += (observed[key],)
            else:
                index += (_WHOLE,)
                scope += (key,)
        return Factor(scope, self.values[index], None, None if self.logs is None else self.logs[index])

    def by_row(self, columns: Mapping[Any, Array]) -> "Factor":
        """The factor with some axes fixed anew for each row of a data set. `ROW` takes their place."""
        fixed = [axis for axis, key in enumerate(self.scope) if key in columns]
        if not fixed:
            return self
        rest = [axis for axis in range(len(self.scope)) if axis not in fixed]
        index: tuple[Any, ...] = (..., *[columns[self.scope[axis]] for axis in fixed])
        logs = None if self.logs is None else self.logs.transpose(rest + fixed)[index]
        return Factor(
            (*[self.scope[axis] for axis in rest], ROW),
            self.values.transpose(rest + fixed)[index],
            None,
            logs,
        )


ROW = Auxiliary("", "row")
_WHOLE = slice(None)
