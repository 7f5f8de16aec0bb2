"""Distributions over continuous variables."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from pgmnb.core.errors import ModelError, listing
from pgmnb.core.numbers import Array, show
from pgmnb.core.objects import Displayable
from pgmnb.core.variables import Variable

if TYPE_CHECKING:
    import pandas as pd


def log_normal(x: Any, mean: Any, sd: Any) -> Array:
    return np.asarray(-0.5 * ((x - mean) / sd) ** 2 - np.log(sd) - 0.5 * math.log(2 * math.pi))


def _like(x: Any, values: Array) -> Any:
    return values if np.ndim(x) else float(values)


class Density(Displayable):
    """A continuous distribution. This one is normal, or a point if its variance is zero."""

    __slots__ = ("mean", "var", "variable")

    def __init__(self, variable: Variable, mean: float, var: float) -> None:
        self.variable, self.mean, self.var = variable, mean, var

    @property
    def sd(self) -> float:
        """The standard deviation."""
        return math.sqrt(self.var)

    @property
    def components(self) -> tuple[Array, Array, Array]:
        """The weights, means and standard deviations of the Gaussians that it mixes."""
        return np.ones(1), np.array([self.mean]), np.array([self.sd])

    def pdf(self, x: Any) -> Any:
        """The density at a number or an array. Point masses do not count towards it."""
        weights, means, sds = self.components
        wide = sds > 0
        return _like(
            x, np.exp(log_normal(np.asarray(x, float)[..., None], means[wide], sds[wide])) @ weights[wide]
        )

    def cdf(self, x: Any) -> Any:
        """The probability of a value up to x."""
        from scipy.special import ndtr

        weights, means, sds = self.components
        gaps = np.asarray(x, float)[..., None] - means
        return _like(x, np.where(sds > 0, ndtr(gaps / np.where(sds > 0, sds, 1)), gaps >= 0) @ weights)

    def quantile(self, p: float) -> float:
        """The value below which the variable falls with probability p."""
        from scipy.optimize import brentq

        if not 0 < p < 1:
            raise ModelError(f"A quantile needs a probability strictly between 0 and 1, not {p!r}.")
        reach = 1.01 * self.sd / math.sqrt(min(p, 1 - p))  # Chebyshev's bound
        if not reach:
            return self.mean
        return float(
            brentq(lambda x: self.cdf(x) - p, self.mean - reach, self.mean + reach, xtol=1e-12 * self.sd)
        )

    def to_scipy(self) -> Any:
        """As a frozen `scipy.stats` distribution. Point masses count in its `cdf`, and not in its `pdf`."""
        from scipy import stats

        if not self.var:
            raise ModelError(
                f"{self.variable} is exactly {show(self.mean)}, so it has no continuous distribution."
            )
        if self.kind == "normal":
            return stats.norm(self.mean, self.sd)
        methods = {
            "_pdf": lambda _, x: self.pdf(x),
            "_cdf": lambda _, x: self.cdf(x),
            "_ppf": lambda _, p: np.vectorize(self.quantile, otypes=[float])(p),
            "_stats": lambda _: (self.mean, self.var, None, None),
        }
        return type("Posterior", (stats.rv_continuous,), methods)(name=self.variable.name)()

    @property
    def span(self) -> tuple[float, float]:
        """An interval that holds nearly all the mass, for drawing."""
        weights, means, sds = self.components
        heavy = weights >= weights.max() / 200
        return float((means - 3.3 * sds)[heavy].min()), float((means + 3.3 * sds)[heavy].max())

    @property
    def kind(self) -> str:
        return "normal" if self.var else "point"

    def __repr__(self) -> str:
        mean = 0.0 if abs(self.mean) < 1e-10 * self.sd else self.mean
        return f"{self.variable}: {self.kind}, mean {show(mean)}, sd {show(self.sd)}"


def moments(weights: Array, means: Array, variances: Array) -> tuple[float, float]:
    mean = float(weights @ means)
    return mean, float(weights @ (variances + (means - mean) ** 2))


class GaussianMixture(Density):
    """A weighted sum of normal distributions, listed by their means."""

    def __init__(self, variable: Variable, weights: Array, means: Array, variances: Array) -> None:
        super().__init__(variable, *moments(weights, means, variances))
        self._components = weights, means, np.sqrt(variances)

    @property
    def components(self) -> tuple[Array, Array, Array]:
        return self._components

    @property
    def kind(self) -> str:
        return f"mixture of {len(self._components[0])} Gaussians"


def mix(variable: Variable, weights: Array, means: Array, variances: Array) -> Density:
    """The simplest form of a mixture: impossible components go, and equal ones join."""
    means, variances, weights = (values[weights > 0] for values in (means, variances, weights))
    unit = math.sqrt(moments(weights, means, variances)[1]) or 1.0
    with np.errstate(divide="ignore"):
        keys = np.column_stack([((means - means[0]) / unit).round(11) + 0.0, np.log(variances).round(9)])
    _, first, group = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    if len(first) == 1:
        return Density(variable, float(means[0]), float(variances[0]))
    return GaussianMixture(variable, np.bincount(group.ravel(), weights), means[first], variances[first])


class GaussianJoint(Displayable):
    """Several continuous variables: a multivariate normal, or a mixture of them.

    `mean` and `cov` are labelled, and describe the whole mixture.
    """

    def __init__(
        self, variables: tuple[Variable, ...], weights: Array, means: Array, covariances: Array
    ) -> None:
        self.variables = variables
        self.components = weights[weights > 0], means[weights > 0], covariances[weights > 0]

    @property
    def mean(self) -> "pd.Series":
        """The means, by variable."""
        import pandas as pd

        weights, means, _ = self.components
        return pd.Series(weights @ means, index=list(map(str, self.variables)), name="mean")

    @property
    def cov(self) -> "pd.DataFrame":
        """The covariance matrix, labelled by variable."""
        import pandas as pd

        weights, means, covariances = self.components
        spread, names = means - weights @ means, list(map(str, self.variables))
        return pd.DataFrame(
            np.tensordot(weights, covariances, 1) + (spread.T * weights) @ spread, names, names
        )

    def to_scipy(self) -> Any:
        """As a frozen `scipy.stats.multivariate_normal`, with the variables in order."""
        from scipy import stats

        weights, means, covariances = self.components
        if len(weights) > 1:
            raise ModelError(
                "SciPy has no mixture of multivariate normals. Use .components, or observe the discrete parents."
            )
        return stats.multivariate_normal(means[0], covariances[0], allow_singular=True)

    def __repr__(self) -> str:
        rows = (show(tuple(row)) for row in self.cov.to_numpy()[:12].round(12).tolist())
        return (
            f"{listing(self.variables)}: mean {show(tuple(self.mean.round(12)))}, covariance {listing(rows)}"
        )
