"""From a table or a covariance matrix to what a Gaussian likelihood needs, with missing values kept."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pgmnb.core.errors import ModelError, listing
from pgmnb.core.limits import MAX_ITER
from pgmnb.core.numbers import Array
from pgmnb.learning.data import columns_of, distinct_rows, numbers


def read_columns(data: Any, names: Sequence[str]) -> Array:
    return np.array([quantity(column) for column in columns_of(data, names)]).T


def unordered(column: pd.Series) -> bool:
    """Whether it holds categories that no line could go through, even if they are written as numbers."""
    return isinstance(column.dtype, pd.CategoricalDtype) and not column.dtype.ordered and column.nunique() > 2


def quantity(column: pd.Series) -> Array:
    values = numbers(column, "a linear model")
    if unordered(column) and not (np.nan_to_num(values) % 1).any():
        raise ModelError(
            f"Column {column.name!r} holds unordered categories, and a linear model needs quantities. Use "
            "astype(float) if they are, or else pd.get_dummies()."
        )
    return values


def read_covariance(matrix: Any, names: Sequence[str]) -> Array:
    """In the order of `names`. A DataFrame is matched by its labels, and anything else by position."""
    if isinstance(matrix, pd.DataFrame):
        if len(matrix) == matrix.shape[1] and not isinstance(matrix.index, pd.RangeIndex):
            matrix = matrix.rename(index=str, columns=str)
            matrix = (
                matrix.loc[list(matrix.columns)]
                if set(matrix.index) == set(matrix.columns)
                else matrix.iloc[:0]
            )
        if len(matrix) != matrix.shape[1]:
            raise ModelError("A covariance matrix is square, with the same labels on its rows and columns.")
        matrix = read_columns(pd.DataFrame(read_columns(matrix, names).T, columns=matrix.columns), names)
    try:
        values = np.array(matrix, dtype=float)
    except (TypeError, ValueError):
        raise ModelError("A covariance matrix must be a square table of numbers.") from None
    if values.shape != (len(names),) * 2 or not np.isfinite(values).all():
        raise ModelError(f"The covariance matrix needs a finite number for each pair of {listing(names)}.")
    scale = np.sqrt(abs(np.outer(np.diag(values), np.diag(values))))
    if (uneven := np.argwhere(abs(values - values.T) > 1e-9 * scale)).size:
        raise ModelError(
            f"The covariance matrix is not symmetric at {names[uneven[0][0]]}, {names[uneven[0][1]]}."
        )
    return require_spread(values, names, "The covariance matrix is not positive definite")


def require_spread(covariance: Array, names: Sequence[str], problem: str) -> Array:
    variances = np.diag(covariance)
    if flat := [name for name, variance in zip(names, variances) if not variance > 0]:
        raise ModelError(f"{problem}: {flat[0]} is constant, or its variance is not positive.")
    values, vectors = np.linalg.eigh(covariance / np.sqrt(np.outer(variances, variances)))
    if values[0] < 1e-11:
        involved = listing(name for name, weight in zip(names, vectors[:, 0]) if abs(weight) > 0.01)
        raise ModelError(
            f"{problem}: {involved} are {'collinear' if values[0] > -1e-11 else 'correlated in an impossible way'}."
        )
    return covariance


class Moments:
    """For each pattern of present values: which they are, its count, its means and its covariance."""

    def __init__(self, patterns: list[tuple[Array, float, Array, Array]], empty: int = 0) -> None:
        self.patterns, self.empty, self.n = patterns, empty, sum(count for _, count, _, _ in patterns)
        self.complete = len(patterns) == 1

    @classmethod
    def of(cls, data: Any, names: Sequence[str]) -> "Moments":
        if (
            isinstance(data, pd.DataFrame)
            and data.index.dtype.kind == "O"
            and data.index.equals(data.columns)
        ):
            raise ModelError(
                "This table looks like a covariance matrix. Pass it as cov=, with its sample size as n=."
            )
        values = read_columns(data, names)
        present = ~np.isnan(values)
        if (fewest := present.sum(axis=0)).min() <= len(names):
            raise ModelError(
                f"Too few rows: {names[fewest.argmin()]} has {fewest.min()} values, and {len(names)} "
                "variables need more."
            )
        if (flat := np.nanmax(values, axis=0) == np.nanmin(values, axis=0)).any():
            raise ModelError(f"{names[flat.argmax()]} is constant.")
        groups = [np.arange(len(values))]
        if not present.all():
            kinds = distinct_rows(list(present.T.astype(np.int8)), len(values))[1]
            groups = np.split(np.argsort(kinds, kind="stable"), np.cumsum(np.bincount(kinds))[:-1])
        patterns = []
        for rows in groups:
            if len(seen := np.flatnonzero(present[rows[0]])):
                own = values[rows][:, seen]
                centred = own - (mean := own.mean(axis=0))
                patterns.append((seen, float(len(rows)), mean, centred.T @ centred / len(rows)))
        return cls(patterns, int((~present.any(axis=1)).sum()))

    @cached_property
    def _batches(self) -> list[list[Array]]:
        """The patterns, grouped by how many values they lack, as a few weighted rows with the same moments."""
        size = 1 + max(seen[-1] for seen, *_ in self.patterns)
        groups: dict[int, list[Any]] = defaultdict(list)
        for seen, count, mean, covariance in self.patterns:
            sd = np.sqrt(covariance.diagonal()) + 1e-150
            values, vectors = np.linalg.eigh(covariance / sd / sd[:, None])
            spread = (vectors * np.sqrt(abs(values))).T[values > 1e-13] * sd
            rows = np.zeros((1 + len(spread), size))
            rows[:, seen] = np.vstack([mean, spread])
            own = groups[len(seen)]
            own.append(
                (
                    rows,
                    np.full(len(rows), len(own)),
                    np.arange(len(rows)) == 0,
                    [np.delete(np.arange(size), seen)],
                    [count],
                )
            )
        return [list(map(np.concatenate, zip(*own))) for own in groups.values()]

    def expected(self, mean: Array, sigma: Array) -> tuple[float, Array, Array]:
        """The log-likelihood, and the means and covariance of the data once completed under these.

        Working from the precision matrix, each pattern inverts only the block of what it lacks.
        """
        precision, (shift, products, doubt) = np.linalg.inv(sigma), (0 * mean, 0 * sigma, 0 * sigma)
        total = self.n * np.linalg.slogdet(sigma)[1]
        for rows, owner, is_mean, lacking, counts in self._batches:
            pairs, gaps = (
                (lacking[:, :, None], lacking[:, None]),
                (np.arange(len(rows))[:, None], lacking[owner]),
            )
            conditional, filled = np.linalg.inv(precision[pairs]), rows - np.outer(is_mean, mean)
            filled[gaps] = 0
            filled[gaps] = -np.einsum("rij,rj->ri", conditional[owner], (filled @ precision)[gaps])
            shift += counts @ filled[is_mean] / self.n
            products += filled.T * counts[owner] @ filled
            np.add.at(doubt, pairs, counts[:, None, None] * conditional)
            total += counts @ (
                (len(mean) - lacking.shape[1]) * math.log(2 * math.pi) - np.linalg.slogdet(conditional)[1]
            )
        covariance = (products + doubt) / self.n - np.outer(shift, shift)
        return -float(total + np.vdot(precision, products)) / 2, mean + shift, (covariance + covariance.T) / 2

    def independent(self, m: int) -> tuple[Array, Array]:
        """Each variable's own mean and variance."""
        counts, sums, squares = np.zeros((3, m))
        for seen, count, mean, _ in self.patterns:
            counts[seen] += count
            sums[seen] += count * mean
        for seen, count, mean, covariance in self.patterns:
            squares[seen] += count * (np.diag(covariance) + (mean - (sums / counts)[seen]) ** 2)
        return sums / counts, squares / counts

    def climb(
        self, mean: Array, sigma: Array, maximise: Callable[[Array], Array]
    ) -> tuple[list[float], Array, Array, bool]:
        """EM, where `maximise` gives a model's best Σ for a completed covariance.

        Returns the log-likelihoods, the last means and Σ, and whether they had stopped changing.
        """
        history: list[float] = []
        while True:
            total, next_mean, completed = self.expected(mean, sigma)
            history.append(total)
            settled = self.complete or (len(history) > 1 and total - history[-2] < 1e-10)
            if settled or len(history) == MAX_ITER:
                return history, mean, sigma, settled
            mean, sigma = next_mean, maximise(completed)

    def saturated(self, names: Sequence[str]) -> tuple[list[float], Array, Array, bool]:
        """`climb` to the best of all normal distributions."""

        def checked(sigma: Array) -> Array:
            return require_spread(sigma, names, "The data cannot be fitted")

        if self.complete:
            return self.climb(self.patterns[0][2], checked(self.patterns[0][3]), checked)
        mean, variances = self.independent(len(names))
        return self.climb(mean, np.diag(variances), checked)
