"""Families from a network with hidden variables, or from the user's own formulas."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from pgmnb.algebra.polynomials import Polynomial, from_sympy
from pgmnb.core.errors import ModelError, count, listing
from pgmnb.core.numbers import Array, exact, is_symbolic
from pgmnb.core.parameters import UNIT, Interval, Simplex
from pgmnb.core.variables import Discrete, Names
from pgmnb.cpds.base import Context
from pgmnb.cpds.table import Table
from pgmnb.factors.product import PlanCache
from pgmnb.mixtures.base import Domain, Family
from pgmnb.mixtures.mixture import Mixture
from pgmnb.network import Network


def family(
    source: Any, hidden: Names = (), domains: Mapping[Any, tuple[float, float]] | None = None
) -> Family:
    """The distributions that a model reaches as all its parameters vary.

    `source` is a discrete network with polynomial CPDs, whose `hidden` variables are summed out. Or it
    is a table of SymPy polynomials or ratios that sum to 1; each symbol then runs from 0 to 1, unless
    `domains` gives its range.

    >>> import pgmnb as pg, sympy
    >>> t = sympy.Symbol("t")
    >>> pg.family([(2 + t) / 4, (1 - t) / 4, (1 - t) / 4, t / 4]).ideal().degrees
    {1: 2}
    """
    if isinstance(source, Network):
        return NetworkFamily(source.hide(hidden))
    if hidden:
        raise ModelError("Only a network has variables to hide.")
    return MappedFamily(source, domains or {})


def _scalars(values: Mapping[str, Any]) -> list[Any]:
    return [x for value in values.values() for x in (value[:-1] if isinstance(value, tuple) else [value])]


class NetworkFamily(Family):
    def __init__(self, network: Network) -> None:
        if network.has_continuous:
            raise ModelError("A family needs a discrete network.")
        self.network, unseen = network, network.hidden | network.inner
        self.variables = tuple(v for name, v in network.variables.items() if name not in unseen)
        if not self.variables:
            raise ModelError("At least one variable must be observed.")
        self.name = (
            f"the family of {listing(self.variables, 6)}"
            + f" with {listing(sorted(unseen), 4)} hidden" * bool(unseen)
        )
        self._values = {name: parameter.value for name, parameter in network.parameters.items()}

    @cached_property
    def domains(self) -> dict[str, Domain]:
        return {name: parameter.domain for name, parameter in self.network.parameters.items()}

    def _letter(self, name: str) -> str:
        return f"t{list(self.domains).index(name) + 1}"

    def table(self, values: Mapping[str, Any]) -> Array:
        return np.asarray(self.network.with_parameters(values).given().joint(self.variables).probabilities)

    def cone_images(self, fresh: Iterator[Polynomial]) -> Array:
        values = {name: self.symbols_for(name) for name in self.domains}
        symbols = [*_scalars(values), sympy.Dummy()]
        gens = list(itertools.islice(fresh, len(symbols)))
        factors, arrays = [], []
        for cpd in self.network.with_parameters(values):
            for factor in cpd.factors(Context({}, self.network.rank)):
                try:
                    entries = [from_sympy(entry, symbols, gens) for entry in exact(factor.values).flat]
                except ModelError:
                    raise ModelError(
                        f"{cpd.label} is not polynomial in its parameters, so the network has no algebra."
                    ) from None
                factors.append(factor)
                arrays.append(np.fromiter(entries, object).reshape(factor.values.shape))
        total = (
            PlanCache().get(factors, keep=list(map(str, self.variables))).forward(arrays, record=False).total
        )
        return np.fromiter((entry * gens[-1] for entry in total.flat), object).reshape(self.shape)

    def to_mixture(self) -> Mixture:
        """A claw tree with its centre hidden, as a mixture of independence models."""
        if len(self.network.hidden) != 1:
            raise ModelError("A claw tree has exactly one hidden variable.")
        return Mixture.from_network(self.network.with_parameters(self._values), *self.network.hidden)

    @cached_property
    def _as_mixture(self) -> Mixture | None:
        try:
            return self.to_mixture() if all(isinstance(cpd, Table) for cpd in self.network) else None
        except ModelError:
            return None

    def criterion(self, p: Array, slack: float) -> tuple[bool | None, str]:
        return self._as_mixture.criterion(p, slack) if self._as_mixture else (None, "")

    def uniqueness(self) -> str | None:
        if not self.network.hidden | self.network.inner and all(
            isinstance(cpd, Table) for cpd in self.network
        ):
            return "Nothing is hidden, so each row is a conditional distribution of the table."
        return self._as_mixture.uniqueness() if self._as_mixture else None

    def stand_in(self) -> tuple[Network, dict[str, str]]:
        return self.network.with_parameters(self.at_random(0)._values), {name: name for name in self.domains}


class MappedFamily(Family):
    def __init__(self, formulas: Any, domains: Mapping[Any, tuple[float, float]]) -> None:
        table = np.array(
            formulas.tolist() if isinstance(formulas, sympy.MatrixBase) else formulas, dtype=object
        )
        if (
            table.size < 2
            or any(isinstance(entry, str) for entry in table.flat)
            or not any(map(is_symbolic, table.flat))
        ):
            raise ModelError("A family comes from a network, or from a list or table of SymPy expressions.")
        self.formulas = tuple(sympy.nsimplify(entry, rational=True) for entry in table.flat)
        self._symbols = tuple(
            sorted(set().union(*(formula.free_symbols for formula in self.formulas)), key=str)
        )
        if not all(formula.is_rational_function(*self._symbols) for formula in self.formulas):
            raise ModelError("Each formula must be a polynomial, or a ratio of two.")
        if (total := sympy.cancel(sum(self.formulas))) != 1:
            raise ModelError(f"The formulas must sum to 1, and they sum to {total}.")
        ranges = {str(symbol): Interval(*ends) for symbol, ends in domains.items()}
        self._domains: dict[str, Domain] = {
            str(symbol): ranges.pop(str(symbol), UNIT) for symbol in self._symbols
        }
        if ranges:
            raise ModelError(f"No formula has the symbol {listing(ranges)}.")
        self.variables = tuple(
            Discrete(f"X{i + 1}" if table.ndim > 1 else "X", range(n)) for i, n in enumerate(table.shape)
        )
        self.name, self._values = (
            f"the family of {count(math.prod(table.shape), 'cell')} in {listing(self._symbols, 6)}",
            {},
        )

    @property
    def domains(self) -> dict[str, Domain]:
        return self._domains

    def _letter(self, name: str) -> str:
        return name

    def symbols_for(self, name: str, tag: str = "") -> Any:
        return super().symbols_for(name, tag) if tag else self._symbols[list(self.domains).index(name)]

    @cached_property
    def _function(self) -> Callable[..., Any]:
        return sympy.lambdify(self._symbols, list(self.formulas), "math", dummify=True)  # type: ignore[no-any-return]

    def table(self, values: Mapping[str, Any]) -> Array:
        given = [values[name] for name in self.domains]
        if all(isinstance(value, float) for value in given):
            return np.reshape(np.array(self._function(*given), float), self.shape)
        return np.array(
            [formula.subs(dict(zip(self._symbols, given)), simultaneous=True) for formula in self.formulas]
        ).reshape(self.shape)

    def with_parameters(self, values: Mapping[str, Any], /) -> "MappedFamily":
        copy = super().with_parameters(values)
        if not copy.unset:
            Simplex(tuple(range(len(self.formulas)))).check(
                copy.probabilities.ravel(), "The table at these values"
            )
        return copy

    def cone_images(self, fresh: Iterator[Polynomial]) -> Array:
        symbols = [*self._symbols, sympy.Dummy()]
        gens = list(itertools.islice(fresh, len(symbols)))
        scale = symbols[-1] * sympy.lcm([sympy.denom(sympy.cancel(formula)) for formula in self.formulas])
        return np.fromiter(
            (from_sympy(sympy.cancel(f * scale), symbols, gens) for f in self.formulas), object
        ).reshape(self.shape)
