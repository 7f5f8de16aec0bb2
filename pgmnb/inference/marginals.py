"""The posterior distributions of several variables."""

from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from pgmnb.core.distributions import Distribution
from pgmnb.core.errors import not_found
from pgmnb.core.numbers import Array
from pgmnb.core.objects import Displayable
from pgmnb.core.variables import Name, Variable

if TYPE_CHECKING:
    import pandas as pd

_new = object.__new__


class Marginals(Mapping[str, Any], Displayable):
    """Distributions by variable name. `values` holds them by name, or end to end as in `slices`."""

    __slots__ = ("_slices", "_values", "_variables")

    def __init__(
        self,
        variables: Mapping[str, Variable],
        values: Mapping[str, Any] | Array,
        slices: Mapping[str, slice] | None = None,
    ) -> None:
        self._variables, self._values, self._slices = variables, values, slices

    def __getitem__(self, key: Name) -> Any:
        try:
            variable = self._variables[key]  # type: ignore[index]
        except (KeyError, TypeError):
            if str(key) not in self._variables:
                raise not_found("This set of marginals", "variable", str(key), self._variables) from None
            variable = self._variables[key := str(key)]
        if self._slices:
            one = _new(Distribution)  # a loop over the variables spends most of its time making these
            one.variable, one.probabilities = variable, self._values[self._slices[key]]  # type: ignore[index]
            return one
        found = self._values[variable.name]
        return (
            Distribution(variable, found)
            if variable.discrete and not isinstance(found, Distribution)
            else found
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self._variables)

    def __len__(self) -> int:
        return len(self._variables)

    def only(self, names: Collection[str]) -> "Marginals":
        return Marginals({name: self._variables[name] for name in names}, self._values, self._slices)

    def to_pandas(self) -> "pd.Series":
        """The probability of each (variable, state), and the mean and sd of each continuous variable."""
        import pandas as pd

        entries = {
            (name, key): value
            for name, found in self.items()
            for key, value in (
                found.items() if found.variable.discrete else [("mean", found.mean), ("sd", found.sd)]
            )
        }
        return pd.Series(entries).rename_axis(["variable", "state"])

    def __repr__(self) -> str:
        lines = [repr(self[name]) for name, _ in zip(self, range(40))]
        return "\n".join(lines + [f"and {len(self) - 40:,} more"] * (len(self) > 40))
