"""A family of distributions over a table of cells. With values for its parameters, it is also one of them."""

import itertools
import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import sympy

from pgmnb.algebra import tables
from pgmnb.algebra.answers import Dimension
from pgmnb.algebra.ideal import Ideal
from pgmnb.algebra.polynomials import Cone, Polynomial, ring
from pgmnb.core.errors import ModelError, TooLarge, count, listing, magnitude
from pgmnb.core.limits import MAX_ITER, SEARCH_SECONDS, TOLERANCE
from pgmnb.core.numbers import Array, Seed, as_array, generator, is_symbolic, show
from pgmnb.core.objects import Displayable, Frozen
from pgmnb.core.parameters import Interval, Parameter, Parameters, Simplex
from pgmnb.core.variables import Variable
from pgmnb.core.verdict import Verdict
from pgmnb.inference.sampling import prepare, to_frame

if TYPE_CHECKING:
    import pandas as pd

    from pgmnb.algebra.answers import Membership
    from pgmnb.mixtures.fitting import FamilyFit
    from pgmnb.network import Network

MOST_CELLS = 2**22  # for a table of probabilities
MOST_COORDINATES = 4096  # for a dimension; an ideal stops far sooner, by its own limits
Domain = Interval | Simplex


class Family(Frozen, Displayable):
    """A parameter with no value is a symbol. The algebraic questions concern the whole family, whatever the values."""

    variables: tuple[Variable, ...]
    name: str
    _values: dict[str, Any]

    # What each kind supplies

    @property
    def domains(self) -> dict[str, Domain]:
        raise NotImplementedError

    def _letter(self, name: str) -> str:
        """The symbol for a parameter, or the stem of those for a row."""
        raise NotImplementedError

    def table(self, values: Mapping[str, Any]) -> Array:
        raise NotImplementedError

    def cone_images(self, fresh: Iterator[Polynomial]) -> Array:
        """The table up to scale, from at most `n_parameters + len(domains) + 1` fresh variables."""
        raise NotImplementedError

    def criterion(self, p: Array, slack: float) -> tuple[bool | None, str]:
        """What known inequalities and equations say of a table: inside, outside, or nothing."""
        return None, ""

    def guesses(self, p: Array) -> Iterator[dict[str, Any]]:
        """Parameter values that may give this table, from a formula."""
        return iter(())

    def uniqueness(self) -> str | None:
        """A theorem that makes the parameters identifiable, if one applies."""
        return None

    def estimate(self, counts: Array) -> dict[str, Any] | None:
        """The maximum likelihood values, if there is a formula."""
        return None

    def stand_in(self) -> tuple["Network", dict[str, str]]:
        """A network for the one EM, and the network's name for each parameter."""
        from pgmnb.mixtures.cells import cell_network

        return cell_network([self], None)

    # Parameters

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(variable.size for variable in self.variables)

    @property
    def n_parameters(self) -> int:
        return sum(domain.dimension for domain in self.domains.values())

    def symbols_for(self, name: str, tag: str = "") -> Any:
        """`tag` tells the components of a mixture apart."""
        domain, (letter, _, own) = self.domains[name], self._letter(name).partition("_")
        stem = f"{letter}_{tag}{own}"
        if isinstance(domain, Interval):
            return sympy.Symbol(stem.rstrip("_"))
        first = int(letter == "pi")
        free = [
            sympy.Symbol(f"{stem}{'_' * (len(domain.states) > 10)}{i + first}")
            for i in range(domain.dimension)
        ]
        return (*free, 1 - sum(free, sympy.Integer(0)))

    @cached_property
    def parameters(self) -> Parameters:
        """Each parameter by name. One with no value is a symbol."""
        domains = self.domains
        return Parameters(
            self.name,
            domains,
            lambda n: Parameter(self._values[n] if n in self._values else self.symbols_for(n), domains[n]),
        )

    def with_parameters(self, values: Mapping[str, Any], /) -> Self:
        """A copy with values for some parameters."""
        checked = {}
        for name, value in values.items():
            if name not in self.domains:
                self.parameters[name]
            checked[name] = self.domains[name].check(value, name)
        return self._replace(_values={**self._values, **checked})

    @property
    def unset(self) -> list[str]:
        """The parameters that are symbols."""
        return [
            n
            for n in self.domains
            if n not in self._values or any(map(is_symbolic, np.ravel(np.array(self._values[n], object))))
        ]

    def at_random(self, seed: Seed = None) -> Self:
        """A copy with random values for the parameters that have none."""
        rng = generator(seed)
        return self.with_parameters({name: self.domains[name].random(rng) for name in self.unset})

    @cached_property
    def probabilities(self) -> Array:
        """The table: numbers, or formulas where parameters have no value."""
        self._require(4096 if self.unset else MOST_CELLS, "A table of probabilities")
        return as_array(self.table({name: parameter.value for name, parameter in self.parameters.items()}))

    def _require(self, most: int, work: str) -> None:
        if (cells := math.prod(self.shape)) > most:
            raise TooLarge(f"{work} for {self.name} has {magnitude(cells)} cells, and the limit is {most:,}.")

    def _require_values(self, work: str) -> None:
        if self.unset:
            raise ModelError(
                f"{work} needs a value for {listing(self.unset)}. Use with_parameters() or at_random()."
            )

    def sample(self, n: int, seed: Seed = None) -> "pd.DataFrame":
        """Independent draws, with a column for each observed variable."""
        self._require_values("Sampling")
        network = self.stand_in()[0]
        if all(variable.name in network for variable in self.variables):
            return network.sample(n, seed)[list(map(str, self.variables))]
        cells = generator(seed).choice(
            self.probabilities.size, prepare(network, n), p=self.probabilities.astype(float).ravel()
        )
        return to_frame(
            {v.name: v for v in self.variables},
            dict(zip(map(str, self.variables), np.unravel_index(cells, self.shape))),
        )

    # Algebra

    @cached_property
    def coordinates(self) -> tuple[Any, ...]:
        """A symbol for each cell, indexed by the states' positions: `p0`, or `p01`."""
        self._require(MOST_COORDINATES, "The algebra")
        joint = "_" * (len(self.shape) > 1 and max(self.shape) > 10)
        return tuple(sympy.Symbol(f"p{joint}{joint.join(map(str, cell))}") for cell in np.ndindex(self.shape))

    @cached_property
    def cone(self) -> Cone:
        self._require(MOST_COORDINATES, "The algebra")
        context = ring(2 * (self.n_parameters + len(self.domains) + 1))
        return Cone([context.constant(0) + image for image in self.cone_images(iter(context.gens())).flat])

    def dimension(self) -> Dimension:
        """The rank of the parametrisation's Jacobian, in exact arithmetic."""
        found = Dimension(
            self.n_parameters
            if self.uniqueness() and math.prod(self.shape) > 256
            else self.cone.dimension - 1
        )
        found.parameters, found.ambient = self.n_parameters, math.prod(self.shape) - 1
        return found

    def identifiable(self) -> Verdict:
        """Whether almost every distribution in the family fixes its parameters, up to relabelling hidden states."""
        claim = f"Identifiability of {self.name}"
        if theorem := self.uniqueness():
            return Verdict(True, claim, "yes", theorem)
        try:
            dimension = self.dimension()
        except TooLarge as error:
            return Verdict(
                None, claim, "undecided", f"No theorem applies, and the dimension is out of reach. {error}"
            )
        if dimension < self.n_parameters:
            reason = (
                f"It has {self.n_parameters} parameters and dimension {dimension}, so infinitely many "
                "values give each distribution."
            )
            return Verdict(False, claim, "no, the parameters are not unique", reason)
        reason = (
            f"Its dimension equals its {self.n_parameters} parameters, so finitely many values give "
            "each distribution; no theorem here says just one."
        )
        return Verdict(None, claim, "finitely many", reason)

    def ideal(self, degree: int | None = None, seconds: float = SEARCH_SECONDS) -> Ideal:
        """The equations that hold on the family. The search ends with a proof, at `degree`, or after `seconds`."""
        self._require(400, "An ideal")
        return Ideal.of(self.cone, self.coordinates, degree, seconds)

    def contains(self, p: Any, tolerance: float = 1e-9) -> "Membership":
        """Inside with a `witness`, outside with what is violated, or undecided.

        Fractions are judged exactly. Floats may miss the family by `tolerance` in each cell.
        """
        from pgmnb.mixtures.membership import decide

        return decide(self, *tables.read(getattr(p, "probabilities", p), self.shape, tolerance))

    def fit(
        self,
        data: Any,
        *,
        weights: Any = None,
        restarts: int | None = None,
        max_iter: int = MAX_ITER,
        tolerance: float = TOLERANCE,
        seed: Seed = 0,
    ) -> "FamilyFit":
        """Maximum likelihood, from an array of counts in the table's shape or from a DataFrame of rows.

        The options are those of `Network.fit`. A mixture gets 10 starts for each component after its first.
        """
        from pgmnb.mixtures.fitting import Effort, fit

        return fit(self, data, weights, seed, Effort(restarts, max_iter, tolerance))

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        values = [f"{name} = {show(value)}" for name, value in itertools.islice(self._ordered_values(), 30)]
        return "\n  ".join([f"{self.name}, {count(self.n_parameters, 'parameter')}", *values])

    def _ordered_values(self) -> Iterator[tuple[str, Any]]:
        return ((name, self._values[name]) for name in self.domains if name in self._values)
