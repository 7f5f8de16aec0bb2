"""Gaussians reweighted by discrete children, such as thresholds and logistic CPDs. They are Gaussian no longer."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pgmnb.core.densities import Density, log_normal, moments
from pgmnb.core.errors import ModelError, TooLarge
from pgmnb.core.numbers import Array
from pgmnb.core.variables import Variable
from pgmnb.cpds.base import CPD
from pgmnb.factors import quadrature
from pgmnb.factors.quadrature import Bend

_ORDERS = {0: 2, 1: 16, 2: 9, 3: 5}  # by dimension


class Tilt:
    """The variables `names` are `means + root · z` in each case, and the `readers` have the states in `values`."""

    def __init__(
        self,
        readers: Sequence[CPD],
        values: Mapping[str, Any],
        names: Sequence[str],
        means: Array,
        root: Array,
    ) -> None:
        self.readers, self.values, self.means, self.root = readers, values, means, root
        self.place = {name: i for i, name in enumerate(names)}
        cases = np.arange(len(means))
        self.basis, self.z, self.logs = self.integrate(cases, means, root)
        self.log_total = _log_sum(self.logs)
        finer = _log_sum(self.integrate(cases, means, root, extra=1)[2])
        if not np.allclose(self.log_total, finer, rtol=0, atol=1e-5):
            raise TooLarge("its integral does not settle to five digits")

    def integrate(
        self, cases: Array, means: Array, root: Array, extra: int = 0, also: Sequence[Bend] = ()
    ) -> tuple[Array, Array, Array]:
        """A basis, points along it, and the log of each point's weight times the readers' probability there."""
        known = {
            n: v[cases] if np.ndim(v) else v
            for cpd in self.readers
            for n in cpd.scope
            if (v := self.values.get(n)) is not None
        }
        bends = list(also)
        for cpd in self.readers:
            at_means = [
                known[p.name] if p.name in known else means[:, self.place[p.name]] for p in cpd.parents
            ]
            for weights, bends_at, width in cpd.directions(at_means):
                mean = sum(w * at_means[cpd.scope.index(name)] for name, w in weights.items())
                row = sum(
                    (w * root[:, self.place[n]] for n, w in weights.items() if n not in known), 0 * root[:, 0]
                )
                bends += [Bend(np.broadcast_to(mean - at, len(means)), row, width) for at in bends_at]
        basis = quadrature.span(bends or [Bend(means[:, 0], 0 * root[:, 0], 0)])
        z, logs = quadrature.points(bends, basis, _ORDERS.get(basis.shape[1], 0) + extra)

        def column(name: str) -> Any:
            if name in known:
                return np.expand_dims(known[name], -1)
            i = self.place[name]
            return means[:, i, None] + np.vecdot(z, np.vecdot(basis, root[:, i, None])[:, None])

        for cpd in self.readers:
            *columns, child = map(column, cpd.scope)
            logs = logs + cpd.log_likelihoods(columns, child)
        return basis, z, logs

    def marginal(self, variable: Variable, weights: Array) -> Density:
        i, cases = self.place[variable.name], np.flatnonzero(weights)
        along = np.vecdot(self.basis, self.root[:, i, None])[cases]
        shares = np.exp(self.logs[cases] - self.log_total[cases, None]) * weights[cases, None]
        centres = self.means[cases, i, None] + np.vecdot(self.z[cases], along[:, None])
        left = ((self.root[cases, i] - (along[..., None] * self.basis[cases]).sum(axis=1)) ** 2).sum(axis=1)
        mean, var = moments(shares.ravel(), centres.ravel(), np.repeat(left, shares.shape[1]))
        return Tilted(variable, mean, var, self, cases, weights[cases])


class Tilted(Density):
    """A posterior with exact moments, whose density and tail are integrated when asked for."""

    def __init__(
        self, variable: Variable, mean: float, var: float, tilt: Tilt, cases: Array, weights: Array
    ) -> None:
        super().__init__(variable, mean, var)
        self._tilt, self._cases, self._weights = tilt, cases, weights

    @property
    def components(self) -> tuple[Array, Array, Array]:
        raise ModelError(
            f"The posterior of {self.variable} is not a mixture of Gaussians. It has pdf() and cdf()."
        )

    @property
    def span(self) -> tuple[float, float]:
        return self.mean - 3.5 * self.sd, self.mean + 3.5 * self.sd

    @property
    def kind(self) -> str:
        return "not normal"

    def _at_each(self, x: Any, density: bool) -> Any:
        tilt, i = self._tilt, self._tilt.place[self.variable.name]
        xs, found = np.asarray(x, float).ravel(), []
        width = max(1, 200_000 // tilt.logs.size) if density else 1
        for part in (xs[start : start + width] for start in range(0, len(xs), width)):
            cases, at = np.tile(self._cases, len(part)), np.repeat(part, len(self._cases))
            means, root = tilt.means[cases], tilt.root[cases]
            row, gap = root[:, i], at - means[:, i]
            if density:  # the normal density, times the readers' probability once the variable is fixed
                sd = np.linalg.norm(row, axis=1)
                unit = row / np.where(sd > 0, sd, 1)[:, None]
                gain = np.vecdot(root, unit[:, None])
                rest = root - gain[..., None] * unit[:, None]
                rest *= np.linalg.norm(rest, axis=2, keepdims=True) > 1e-12 * np.linalg.norm(
                    root, axis=2, keepdims=True
                )
                moved = means + gain * (gap / np.where(sd > 0, sd, 1))[:, None]
                logs = _log_sum(tilt.integrate(cases, moved, rest)[2]) + log_normal(
                    gap, 0, np.where(sd > 0, sd, np.inf)
                )
            else:
                basis, z, logs = tilt.integrate(cases, means, root, also=[Bend(-gap, row, 0)])
                below = np.vecdot(z, np.vecdot(basis, row[:, None])[:, None]) <= gap[:, None]
                logs = _log_sum(np.where(below, logs, -np.inf))
            found.append(np.exp(logs - tilt.log_total[cases]).reshape(len(part), -1) @ self._weights)
        values = np.concatenate([[], *found]).reshape(np.shape(x))
        return values if np.ndim(x) else float(values)

    def pdf(self, x: Any) -> Any:
        return self._at_each(x, density=True)

    def cdf(self, x: Any) -> Any:
        return self._at_each(x, density=False)


def _log_sum(logs: Array) -> Array:
    top = np.maximum(logs.max(axis=1), -1e300)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.exp(logs - top[:, None]).sum(axis=1)) + top)
