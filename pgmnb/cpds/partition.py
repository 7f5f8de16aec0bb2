"""The partition CPD: any grouping of the parents' configurations, with one row for each group."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from pgmnb.core.distributions import read_row
from pgmnb.core.errors import ModelError
from pgmnb.core.numbers import Array, as_array
from pgmnb.core.variables import Discrete, Variable
from pgmnb.cpds.base import Columns, Context, Possible, check_table_size
from pgmnb.cpds.contexts import Contextual
from pgmnb.cpds.deterministic import Deterministic
from pgmnb.factors.factor import Auxiliary, Factor


class Partition(Contextual):
    """`block` labels each configuration, and `rows` gives the distribution for each label.

    `block` is anything that `Deterministic` takes: a function, a mapping or a name such as "count".
    With a name, the CPD suits hundreds of parents.

    >>> import pgmnb as pg
    >>> A, B, Y = map(pg.binary, "ABY")
    >>> pg.Partition(Y, [A, B], lambda a, b: "agree" if a == b else "differ", {"agree": 0.9, "differ": 0.3})
    Partition P(Y | A, B), 2 parameters
      p[agree] = 0.9
      p[differ] = 0.3
    """

    def __init__(
        self,
        child: Variable,
        parents: Iterable[Variable],
        block: str | Callable[..., Hashable] | Mapping[Any, Hashable],
        rows: Mapping[Any, Any],
    ) -> None:
        super().__init__(child, parents)
        if not hasattr(rows, "items"):
            raise ModelError(f"The rows of {self.label} map each block's label to its distribution.")
        if not isinstance(block, str):
            check_table_size(child, self.parents)
        self.block = Deterministic(Discrete(f"the block of {child}", list(rows)), self.parents, block)
        self.rows = as_array(
            [read_row(child, row, f"Block {label} of {child}") for label, row in rows.items()]
        )
        everything = {v.name: frozenset(range(v.size)) for v in (*self.parents, self.block.child)}
        used = self.block.support(everything).get(self.block.child.name)
        if unused := list(itertools.filterfalse(used.__contains__, range(len(rows)))) if used else []:
            raise ModelError(f"No configuration of {self.label} is in the block {list(rows)[unused[0]]!r}.")

    def _row_names(self) -> Iterable[str]:
        return (f"p[{label}]" for label in self.block.child.states)

    def row_of(self, columns: Columns) -> Array:
        return self.block.outcomes(columns)

    def relevant_parents(self, possible: Possible) -> set[str]:
        return self.block.relevant_parents(possible)

    def factors(self, context: Context) -> list[Factor]:
        if not self.block.operation:
            return self._table_factor(context)
        name, selector = self.block.child.name, Auxiliary(self.child.name, "block", determined=True)
        choosing = [
            Factor(tuple(selector if key == name else key for key in factor.scope), factor.values)
            for factor in self.block.factors(context._replace(sources=False))
        ]
        return [
            *choosing,
            self._lookup_factor((selector, self.child.name), np.arange(len(self.rows)), context),
        ]

    def renamed(self, names: Mapping[Any, Any]) -> "Partition":
        copy = super().renamed(names)
        return copy._replace(
            block=self.block.renamed({**names, self.block.child.name: f"the block of {copy.child}"})
        )
