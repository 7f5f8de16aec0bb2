"""An array with named axes."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from pgmnb.core.numbers import Array


class Auxiliary(NamedTuple):
    """A private variable that a CPD uses to split itself into small factors."""

    owner: str
    key: Hashable
    determined: bool = False  # by the owner's parents; its maximum then equals its sum


class Source(NamedTuple):
    """Says that flat entry `cells[i]` of a factor has the term `numbers[entries[i]]`.

    Derivatives by the factor pass through this map to its owner's numbers.
    """

    cells: Array
    entries: Array


class Factor(NamedTuple):
    scope: tuple[Hashable, ...]
    values: Array
    source: Source | None = None

    def sliced(self, observed: Mapping[Hashable, int]) -> "Factor":
        """The factor with its observed axes fixed."""
        if observed.keys().isdisjoint(self.scope):
            return self
        index = (*[observed.get(key, _WHOLE) for key in self.scope], ...)
        return Factor(tuple([key for key in self.scope if key not in observed]), self.values[index])


_WHOLE = slice(None)
