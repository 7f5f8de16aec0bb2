"""Distributions over one or several discrete variables."""

import itertools
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from pgmnb.core.errors import ModelError, listing
from pgmnb.core.numbers import Array, Number, is_number, number, show, tidy, tidy_all
from pgmnb.core.objects import Displayable
from pgmnb.core.parameters import UNIT, Simplex
from pgmnb.core.variables import Name, State, Variable, describe, lookup

if TYPE_CHECKING:
    import pandas as pd


class Distribution(Mapping[State, Number], Displayable):
    """The probability of each state of a variable. Index it by state."""

    __slots__ = ("probabilities", "variable")

    def __init__(self, variable: Variable, probabilities: Array) -> None:
        self.variable = variable
        self.probabilities = probabilities

    @property
    def states(self) -> tuple[State, ...]:
        """The states, in the order of `probabilities`."""
        return self.variable.states

    def __getitem__(self, state: State) -> Number:
        return self.probabilities.item(self.variable.code(state))

    def __iter__(self) -> Iterator[State]:
        return iter(self.variable.states)

    def __len__(self) -> int:
        return self.variable.size

    def to_pandas(self) -> "pd.Series":
        """The probabilities, indexed by state."""
        import pandas as pd

        index = pd.Index(self.states, name=self.variable.name, tupleize_cols=False)
        return pd.Series(self.probabilities, index=index, name="probability", copy=True)

    def __repr__(self) -> str:
        return f"{self.variable.name}: {{{listing(f'{s!r}: {show(p)}' for s, p in self.items())}}}"


class Joint(Mapping[tuple[State, ...], Number], Displayable):
    """The probability of each combination of states. Index it by a tuple of states."""

    def __init__(self, variables: tuple[Variable, ...], probabilities: Array) -> None:
        self.variables = variables
        self.probabilities = probabilities

    def __getitem__(self, states: Any) -> Number:
        if len(self.variables) == 1 and not (isinstance(states, tuple) and len(states) == 1):
            states = (states,)
        if not isinstance(states, tuple) or len(states) != len(self.variables):
            raise ModelError(f"Give one state for each of {listing(self.variables)}, not {states!r}.")
        return self.probabilities.item(*(v.code(s) for v, s in zip(self.variables, states)))

    def __iter__(self) -> Iterator[tuple[State, ...]]:
        return itertools.product(*(variable.states for variable in self.variables))

    def __len__(self) -> int:
        return self.probabilities.size

    def marginal(self, variable: Name) -> Distribution:
        """The distribution of one of the variables."""
        found = lookup({v.name: v for v in self.variables}, variable, "This joint distribution")
        others = tuple(axis for axis, v in enumerate(self.variables) if v is not found)
        return Distribution(found, tidy_all(self.probabilities.sum(axis=others)))

    def to_pandas(self) -> "pd.Series":
        """The probabilities, with an index level for each variable."""
        import pandas as pd

        index = pd.MultiIndex.from_product(
            [v.states for v in self.variables], names=[v.name for v in self.variables]
        )
        return pd.Series(self.probabilities.ravel(), index=index, name="probability", copy=True)

    def __repr__(self) -> str:
        lines = [
            f"{describe(dict(zip(self.variables, key)))}: {show(self[key])}"
            for key, _ in zip(self, range(32))
        ]
        return "\n".join(lines + [f"and {len(self) - 32:,} more"] * (len(self) > 32))


def read_row(variable: Variable, value: Any, what: str) -> tuple[Number, ...]:
    """A checked distribution, from P(on), a sequence in the states' order or a mapping by state."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not is_number(value):
        return Simplex(variable.states).check(value, what)
    if variable.size != 2:
        raise ModelError(f"{what} needs one number for each of {listing(variable.states)}, not {value!r}.")
    on = variable.on_code(f"The bare number in {what}")
    p = UNIT.check(number(value, what), what)
    return (tidy(1 - p), p) if on else (p, tidy(1 - p))
