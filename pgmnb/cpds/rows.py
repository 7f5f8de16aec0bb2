"""CPDs whose parameters are rows of probabilities over the child's states.

Tables, trees, rules, diagrams and the noisy gates differ only in how they use their rows. Each
entry of their factors is a sum of row entries, so one chain rule and one M-step serve them all.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property
from operator import attrgetter
from typing import Any, Self

import numpy as np

from pgmnb.core.distributions import read_row
from pgmnb.core.numbers import Arithmetic, Array, arithmetic_of, as_array
from pgmnb.core.parameters import UNIT, Parameter, Parameters, Simplex
from pgmnb.cpds.base import CPD, Context
from pgmnb.factors.factor import Factor, Source


class RowCPD(CPD):
    """`rows` has one distribution in each row, and `_row_names` names them."""

    rows: Array

    def _row_names(self) -> Iterable[str]:
        raise NotImplementedError

    @cached_property
    def row_index(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self._row_names())}

    @cached_property
    def scalar(self) -> int | None:
        """Where one number stands for a whole row, its column."""
        return None if self.child.on is None else int(self.child.code(self.child.on))

    @cached_property
    def parameters(self) -> Parameters:
        def find(name: str) -> Parameter:
            row = self.rows[self.row_index[name]].tolist()
            if self.scalar is None:
                return Parameter(tuple(row), Simplex(self.child.states))
            return Parameter(row[self.scalar], UNIT)

        return Parameters(self.label, self.row_index, find)

    def with_parameters(self, values: Mapping[str, Any], /) -> Self:
        changed = {}
        for name, value in values.items():
            self.parameters[name]
            changed[self.row_index[name]] = self._read(value, f"{self.child}.{name}")
        new = as_array(list(changed.values())).reshape(-1, self.child.size)
        rows = self.rows.astype(np.result_type(self.rows, new))
        rows[list(changed)] = new
        copy = self.with_rows(rows)
        copy.__dict__["row_index"] = self.row_index  # naming the rows of a large table takes a while
        return copy

    def _read(self, value: Any, what: str) -> tuple[Any, ...]:
        return read_row(self.child, value, what)

    def with_rows(self, rows: Array) -> Self:
        return self._replace(rows=as_array(rows))

    @property
    def n_parameters(self) -> int:
        return len(self.rows) * (self.child.size - 1)

    holds_objects = property(attrgetter("rows.dtype.hasobject"))  # asked of every CPD before a first query

    @cached_property
    def arithmetic(self) -> Arithmetic:
        if self.rows.dtype == object:
            return arithmetic_of(self.rows.flat)
        return Arithmetic.FLOAT if (self.rows % 1).any() else Arithmetic.WHOLE

    def pulled_back(self, factors: Iterable[Factor], derivatives: Iterable[Array]) -> Array:
        """From derivatives by its factors, which must carry their sources, those by the entries of `rows`."""
        pairs = [
            (f.source.entries, d.ravel()[f.source.cells]) for f, d in zip(factors, derivatives) if f.source
        ]
        entries, values = map(np.concatenate, zip(*pairs)) if pairs else (np.zeros(0, int), np.zeros(0))
        return np.bincount(entries, values, self.rows.size).reshape(self.rows.shape)

    def _lookup_factor(self, scope: tuple[Any, ...], index: Array, context: Context) -> Factor:
        """The factor that holds row `index[...]` at each position."""
        if not context.sources:
            return Factor(scope, self.rows[index])
        entries = np.arange(self.rows.size).reshape(self.rows.shape)[index].ravel()
        return Factor(scope, self.rows[index], Source(np.arange(len(entries)), entries))
