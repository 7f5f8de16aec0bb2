"""Likelihood weighting, for queries that are too large or have no closed form.

Unobserved variables are drawn forward, and each row is weighted by the evidence's probability.
Standard errors are those of a self-normalised importance sampler (the delta method).
"""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from pgmnb.core.densities import GaussianMixture
from pgmnb.core.distributions import Distribution
from pgmnb.core.errors import ModelError, TooLarge, listing
from pgmnb.core.numbers import Array, Seed, generator, show
from pgmnb.core.objects import Drawable
from pgmnb.core.variables import Assignment, Name, Names, State, Variable, describe, merged
from pgmnb.cpds.collection import CPDSet
from pgmnb.factors import semirings
from pgmnb.factors.gaussian import without_point_masses
from pgmnb.inference.evidence import Evidence, read_event
from pgmnb.inference.marginals import Marginals
from pgmnb.inference.sampling import prepare, to_frame

if TYPE_CHECKING:
    import pandas as pd

LEAST_EFFECTIVE = 100  # below this the standard errors themselves cannot be trusted


class Approximate(float):
    """A number with its standard error, `se`."""

    se: float

    def __repr__(self) -> str:
        return f"{show(float(self))} ± {show(self.se, 2)}"


def _approximate(value: float, se: float) -> Approximate:
    found = Approximate(value)
    found.se = float(se)
    return found


class SampledDistribution(Distribution):
    """Weighted frequencies. `se` has the standard error of each, in the states' order."""

    __slots__ = ("se",)
    se: Array

    def __repr__(self) -> str:
        rows = zip(self.states, self.probabilities.tolist(), self.se.tolist())
        return f"{self.variable}: about {{{listing(f'{s!r}: {_approximate(p, se)!r}' for s, p, se in rows)}}}"


class SampledDensity(GaussianMixture):
    """The weighted samples' own mean and variance, and a smoothed histogram. `se` is the mean's standard error."""

    se: float

    @property
    def kind(self) -> str:
        return "approximate"

    def __repr__(self) -> str:
        return f"{self.variable}: approximate, mean {_approximate(self.mean, self.se)!r}, sd {show(self.sd)}"


class Estimate(Drawable):
    """An approximate posterior from `n` weighted samples, which are worth `ess` unweighted ones."""

    def __init__(self, model: CPDSet, evidence: Evidence, n: int, seed: Seed) -> None:
        if evidence.jeffrey:
            raise ModelError(
                f"Sampling takes likelihoods, and not the Jeffrey evidence on {listing(evidence.jeffrey)}."
            )
        self.model, self.evidence, self.n = model, dict(evidence.given), prepare(model, n)
        rng, logs = generator(seed), np.zeros(self.n)
        self._observed = set(evidence.hard)
        self._columns: dict[str, Array] = {}
        for cpd in model.ancestral(model.cpds):
            name, parents = cpd.child.name, [self._columns[parent] for parent in cpd.scope[:-1]]
            if name in evidence.hard:
                self._columns[name] = np.broadcast_to(evidence.hard[name], self.n)
                logs += cpd.log_likelihoods(parents, evidence.hard[name])
            else:
                self._columns[name] = cpd.sample(parents, self.n, rng)
            if name in evidence.soft:
                logs += semirings.log(evidence.soft[name].astype(float))[self._columns[name]]
        top = max(logs.max(), -1e300)
        weights = np.exp(logs - top)
        self.ess = float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0
        if self.ess < LEAST_EFFECTIVE:
            raise TooLarge(
                f"The weights collapsed: {self.n:,} samples are worth {self.ess:.1f}, and an answer "
                f"needs {LEAST_EFFECTIVE}. "
                f"The evidence is {'very unlikely' if self.ess else 'impossible or very unlikely'}. "
                "Draw more samples, or give less evidence."
            )
        self.weights = weights / weights.sum()
        top = without_point_masses(top)
        self.log_evidence = _approximate(
            top + math.log(weights.mean()), math.sqrt(max(1 / self.ess - 1 / self.n, 0))
        )

    def _frequencies(self, codes: Array, size: int) -> tuple[Array, Array]:
        p, squares = (np.bincount(codes, w, size) for w in (self.weights, self.weights**2))
        se = np.sqrt(squares * (1 - p) ** 2 + np.maximum(squares.sum() - squares, 0) * p**2)
        return np.minimum(p, 1), np.maximum(se, 1 / self.ess)  # a state that was never drawn may still occur

    def __getitem__(self, key: Name) -> Any:
        variable = self.model.variable(key)
        values = self._columns[variable.name]
        if not variable.discrete:
            return self._density(variable, values)
        p, se = self._frequencies(values, variable.size)
        found = SampledDistribution(variable, p)
        found.se = se * (variable.name not in self._observed)
        return found

    __iter__ = None

    def _density(self, variable: Variable, values: Array) -> SampledDensity:
        mean = float(self.weights @ values) if np.ptp(values) else float(values[0])
        sd = math.sqrt(self.weights @ (values - mean) ** 2)
        step = sd * max(0.08, self.ess**-0.2 / 2)
        bins = np.round((values - mean) / (step or 1)).clip(-200, 200).astype(int) + 200
        shares = np.bincount(bins, self.weights)
        used = np.flatnonzero(shares)
        found = SampledDensity(
            variable, shares[used], mean + step * (used - 200), np.full(len(used), step**2)
        )
        found.mean, found.var, found.se = mean, sd**2, float(np.linalg.norm(self.weights * (values - mean)))
        return found

    def marginals(self, variables: Names | None = None) -> Marginals:
        """The approximate posterior of each variable, or of some."""
        names = self.model.names(list(self.model.variables) if variables is None else variables)
        return Marginals(
            {name: self.model.variables[name] for name in names}, {name: self[name] for name in names}
        )

    def prob(self, event: Assignment | None = None, /, **keywords: State) -> Approximate:
        """The probability of an event, with its standard error."""
        hard, soft = read_event(self.model, merged(event, keywords))
        holds = np.ones(self.n, bool)
        for name in (*hard, *soft):
            holds &= (
                self._columns[name] == hard[name] if name in hard else soft[name][self._columns[name]] > 0
            )
        p, se = self._frequencies(holds.astype(int), 2)
        return _approximate(p[1], se[1])

    def to_pandas(self) -> "pd.DataFrame":
        """The samples. They stand for the posterior only together with `weights`."""
        return to_frame(self.model.variables, self._columns).copy()

    @property
    def summary(self) -> str:
        given = f", given {describe(self.evidence, 6)}" * bool(self.evidence)
        return f"Approximate posterior{given}: {self.n:,} weighted samples, effective size {self.ess:,.0f}"

    def __repr__(self) -> str:
        free = [name for name in self.model.variables if name not in self.evidence]
        return "\n  ".join([self.summary, *repr(self.marginals(free[:40])).splitlines()])
