"""The two families that the lecture mixes: the binomial, and independence."""

import functools
import math
import string
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from pgmnb.algebra.polynomials import Polynomial
from pgmnb.core.errors import ModelError
from pgmnb.core.numbers import Array, whole
from pgmnb.core.parameters import UNIT, Simplex
from pgmnb.core.variables import Discrete, Variable
from pgmnb.cpds.table import Table
from pgmnb.mixtures import criteria
from pgmnb.mixtures.base import Domain, Family
from pgmnb.network import Network


class Binomial(Family):
    """The number of heads in `n` tosses of a coin with bias `theta`.

    >>> import pgmnb as pg
    >>> pg.Binomial(2).ideal().generators
    (-4*p0*p2 + p1**2,)
    """

    def __init__(self, n: int, theta: Any = None, *, name: str = "X") -> None:
        self.n = whole(n, 1, "The number of trials")
        if self.n > 1000:
            raise ModelError(f"A binomial may have up to 1,000 trials, not {n:,}.")
        self.variables, self.name = (Discrete(name, range(self.n + 1)),), f"Binomial({n})"
        self._values = {} if theta is None else {"theta": UNIT.check(theta, "theta")}

    @property
    def domains(self) -> dict[str, Domain]:
        return {"theta": UNIT}

    def _letter(self, name: str) -> str:
        return "theta"

    def _terms(self, tails: Any, heads: Any) -> Array:
        return np.array([math.comb(self.n, i) * heads**i * tails ** (self.n - i) for i in range(self.n + 1)])

    def table(self, values: Mapping[str, Any]) -> Array:
        return self._terms(1 - values["theta"], values["theta"])

    def cone_images(self, fresh: Iterator[Polynomial]) -> Array:
        tails, heads, images = next(fresh), next(fresh), np.empty(self.n + 1, object)
        for i in range(self.n + 1):
            images[i] = math.comb(self.n, i) * heads**i * tails ** (self.n - i)
        return images

    def criterion(self, p: Array, slack: float) -> tuple[bool | None, str]:
        return criteria.binomial_mixture(p, 1, slack)

    def guesses(self, p: Array) -> Iterator[dict[str, Any]]:
        yield self.estimate(p)

    def estimate(self, counts: Array) -> dict[str, Any]:
        return {
            "theta": min(counts @ np.arange(self.n + 1).astype(counts.dtype) / (self.n * counts.sum()), 1)
        }

    def uniqueness(self) -> str:
        return "The bias is the mean over the number of trials."


class Independence(Family):
    """Independent variables, given by their numbers of states or as variables. Each has its own distribution.

    >>> import pgmnb as pg
    >>> pg.Independence(2, 2).ideal().generators
    (-p00*p11 + p01*p10,)
    """

    def __init__(self, *variables: int | Variable) -> None:
        self.variables = tuple(
            v if isinstance(v, Variable) else Discrete(f"X{i}", range(whole(v, 1, "A number of states")))
            for i, v in enumerate(variables, 1)
        )
        if (
            not variables
            or not all(v.discrete for v in self.variables)
            or len(set(map(str, self.variables))) < len(variables)
        ):
            raise ModelError(
                "Independence needs one or more discrete variables with different names, or their sizes."
            )
        sizes = " × ".join(map(str, self.shape)) if len(self.shape) <= 8 else f"{len(self.shape)} variables"
        self.name, self._values = f"Independence({sizes})", {}

    @functools.cached_property
    def domains(self) -> dict[str, Domain]:
        return {variable.name: Simplex(variable.states) for variable in self.variables}

    def _letter(self, name: str) -> str:
        i = list(self.domains).index(name)
        return string.ascii_lowercase[i] if i < 15 else f"v{i + 1}"

    def table(self, values: Mapping[str, Any]) -> Array:
        return np.asarray(
            functools.reduce(np.multiply.outer, (np.array(values[name]) for name in self.domains))
        )

    def cone_images(self, fresh: Iterator[Polynomial]) -> Array:
        return self.table(
            {v.name: np.fromiter((next(fresh) for _ in v.states), object) for v in self.variables}
        )

    def criterion(self, p: Array, slack: float) -> tuple[bool | None, str]:
        return criteria.independence_mixture(p, 1, slack)

    def guesses(self, p: Array) -> Iterator[dict[str, Any]]:
        yield self.estimate(p)

    def estimate(self, counts: Array) -> dict[str, Any]:
        margins = (
            np.moveaxis(counts, axis, 0).reshape(size, -1).sum(axis=1) for axis, size in enumerate(self.shape)
        )
        return {name: tuple((margin / margin.sum()).tolist()) for name, margin in zip(self.domains, margins)}

    def uniqueness(self) -> str:
        return "The parameters are the table's margins."

    def stand_in(self) -> tuple[Network, dict[str, str]]:
        cpds = (Table(variable, self._values.get(variable.name)) for variable in self.variables)
        return Network(cpds), {name: f"{name}.p" for name in self.domains}
