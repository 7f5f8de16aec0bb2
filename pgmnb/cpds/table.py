"""The table CPD: one row for each configuration of the parents."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from pgmnb.core.distributions import read_row
from pgmnb.core.errors import ModelError, listing
from pgmnb.core.numbers import Array, as_array
from pgmnb.core.variables import State, Variable
from pgmnb.cpds.base import CPD, Columns, Context, check_table_size
from pgmnb.cpds.rows import RowCPD
from pgmnb.factors import semirings
from pgmnb.factors.factor import Factor, Source


class Table(RowCPD):
    """Any distribution at all, at a price that is exponential in the number of parents.

    `rows` maps the parents' states (a tuple, or a single state for one parent) to a distribution:
    P(on), a sequence in the order of the child's states, or a mapping by state. Without parents it
    is that distribution itself. Without `rows`, the table is uniform, ready to be fitted.

    >>> import pgmnb as pg
    >>> rain, wet = pg.binary("Rain"), pg.binary("Wet")
    >>> pg.Table(wet, {0: 0.1, 1: 0.9}, parents=[rain])
    Table P(Wet | Rain), 2 parameters
      p[Rain=0] = 0.1
      p[Rain=1] = 0.9
    """

    def __init__(self, child: Variable, rows: Any = None, parents: Iterable[Variable] = ()) -> None:
        super().__init__(child, parents)
        self._measure()
        if rows is None:
            self.rows = as_array(np.full((self.n_configurations, child.size), 1 / child.size))
        elif not self.parents:
            if hasattr(rows, "items") and any(
                np.ndim(row) or hasattr(row, "items") for _, row in rows.items()
            ):
                raise ModelError(f"The table of {child} has several rows but no parents. Add parents=[...].")
            self.rows = as_array([self._root(rows)])
        else:
            self.rows = as_array(self._by_configuration(rows))

    def _measure(self) -> None:
        check_table_size(self.child, self.parents)
        self._shape = (*[parent.size for parent in self.parents], self.child.size)

    def _root(self, row: Any) -> tuple[Any, ...]:
        try:
            return read_row(self.child, row, self.label)
        except ModelError as error:
            if hasattr(row, "items"):
                error.args = (f"{error} If these are rows for a parent's states, add parents=[...].",)
            raise

    def _by_configuration(self, rows: Any) -> list[tuple[Any, ...]]:
        if not hasattr(rows, "items"):
            example = next(self.configurations())
            raise ModelError(
                f"Key the rows of {self.label} by the parents' states, "
                f"as in {{{example[0] if len(example) == 1 else example!r}: ...}}, not by position."
            )
        found: dict[tuple[State, ...], tuple[Any, ...]] = {}
        for key, row in rows.items():
            states = configuration(self.parents, key, self.label)
            if states in found:
                raise ModelError(f"{self.row_label(states)} is given twice.")
            try:
                found[states] = read_row(self.child, row, "")
            except ModelError:  # name the row only now, as naming costs more than reading
                read_row(self.child, row, self.row_label(states))
        if absent := self.n_configurations - len(found):
            first = next(key for key in self.configurations() if key not in found)
            others = f", and {absent - 1:,} more" * (absent > 1)
            raise ModelError(f"The table of {self.child} lacks the row {self.row_label(first)}{others}.")
        return [found[key] for key in self.configurations()]

    @classmethod
    def from_array(cls, child: Variable, parents: Iterable[Variable], array: Any) -> "Table":
        """A table from an array with an axis for each parent, in order, and then one for the child."""
        table = cls.__new__(cls)
        CPD.__init__(table, child, parents)
        table._measure()
        values = as_array(array)
        if values.shape != table._shape:
            raise ModelError(f"{table.label} needs an array of shape {table._shape}, not {values.shape}.")
        rows = values.reshape(-1, child.size)
        if rows.dtype == object or not (rows.min() >= 0 and abs(rows.sum(axis=1) - 1).max() < 1e-13):
            rows = as_array(
                [read_row(child, r, table.row_label(key)) for key, r in zip(table.configurations(), rows)]
            )
        table.rows = rows
        return table

    def configurations(self) -> Iterator[tuple[State, ...]]:
        """The parents' states for each row. The last parent varies fastest."""
        return itertools.product(*(parent.states for parent in self.parents))

    def _row_names(self) -> Iterable[str]:
        labels = itertools.product(*([f"{p}={state}" for state in p.states] for p in self.parents))
        return (f"p[{', '.join(label)}]" if label else "p" for label in labels)

    @property
    def table(self) -> Array:
        return self.rows.reshape(self._shape)

    def probabilities(self, columns: Columns) -> Array:
        return np.asarray(self.table[tuple(columns)])

    def row_of(self, columns: Columns) -> Array:
        index = np.zeros((), np.min_scalar_type(-self.rows.size - 1))  # narrow integers are much faster
        for parent, column in zip(self.parents, columns):
            index = index * index.dtype.type(parent.size) + column
        return index

    def log_likelihoods(self, columns: Columns, child: Any) -> Array:
        if self.rows.size > np.size(child):
            return super().log_likelihoods(columns, child)
        rows = self.row_of(columns)
        cells: Array = rows * rows.dtype.type(self.child.size) + child
        return semirings.log(self.rows.astype(float)).take(cells)

    def sample(self, columns: Columns, n: int, rng: np.random.Generator) -> Array:
        edges = np.cumsum(self.rows.astype(float), axis=1)
        rows, uniform = self.row_of(columns).astype(np.intp), rng.random(n)
        codes = np.zeros(n, self.child.code_type)
        for edge in (edges / edges[:, -1:]).T[:-1]:
            codes += edge.take(rows) <= uniform
        return codes

    def relabelled(self, name: str, order: list[int]) -> Self:
        return self.with_rows(self.table.take(order, self.scope.index(name)).reshape(self.rows.shape))

    def factors(self, context: Context) -> list[Factor]:
        if not context.sources:
            return [Factor(self.scope, self.table)]
        cells = np.arange(self.rows.size)
        return [Factor(self.scope, self.table, Source(cells, cells))]

    def to_table(self) -> "Table":
        return self


def configuration(parents: Sequence[Variable], key: Any, owner: str) -> tuple[State, ...]:
    """The checked states of all the parents, from a tuple or, for one parent, a bare state."""
    if len(parents) == 1 and (not isinstance(key, tuple) or key in parents[0].states):
        key = (key,)
    if not isinstance(key, tuple) or len(key) != len(parents):
        raise ModelError(
            f"A row of {owner} is keyed by one state for each of {listing(parents)}, not by {key!r}."
        )
    return tuple([parent.states[parent.code(state)] for parent, state in zip(parents, key)])
