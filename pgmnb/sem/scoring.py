"""Fisher scoring for F = log|Σ| + tr(SΣ⁻¹), with analytic derivatives.

The derivative of Σ by any entry of Λ or Ω is a bᵀ + b aᵀ for two vectors, which makes the gradient
and the information a few matrix products. Scoring does not depend on the variables' units.
"""

import contextlib
import math

import numpy as np

from pgmnb.core.errors import ModelError
from pgmnb.core.numbers import Array
from pgmnb.graphs import halftrek
from pgmnb.sem.identification import recover
from pgmnb.sem.model import SEM, positive_definite


def invert(information: Array) -> tuple[Array, Array, int]:
    """A generalised inverse, the parameters that the information leaves open, and its rank."""
    scale = np.sqrt(np.maximum(np.diag(information), 1e-300))
    values, vectors = np.linalg.eigh(information / scale / scale[:, None])
    solid = values > 1e-10
    part = vectors[:, solid] / scale[:, None]
    return part / values[solid] @ part.T, (vectors[:, ~solid] ** 2).sum(axis=1) > 1e-8, int(solid.sum())


def _log_det(matrix: Array) -> float:
    """It raises unless the matrix is positive definite. SciPy's LAPACK would wake a second pool of threads."""
    return 2 * float(np.log(np.linalg.cholesky(matrix).diagonal()).sum())


class Scoring:
    def __init__(self, model: SEM) -> None:
        self.model, self.size = model, len(model.nodes)
        directed, self.i, self.j = np.array(list(model.entries.values())).T
        self.directed, column = directed == 1, {name: k for k, name in enumerate(model.free)}
        self.constant = np.array([float(model.fixed.get(name, 0)) for name in model.entries])
        self.spread = np.zeros((len(model.entries), len(column)))  # from the free parameters to the entries
        for row, name in enumerate(model.entries):
            if name in model.leader:
                self.spread[row, column[model.leader[name]]] = 1
        self.half = np.where(self.i == self.j, 0.5, 1)
        self.seen = np.array([model.index[node] for node in model.observed])
        self._places, self._identity = (directed, self.i, self.j), np.eye(self.size)
        self._last: tuple[Array, tuple[Array, Array, Array, Array]] | None = None
        self.noisy = [i for i, v in enumerate(model.nodes) if model.fixed.get(f"{v} <-> {v}", 1)]

    def _at(self, theta: Array) -> tuple[Array, Array, Array, Array]:
        """Kept for the last point, at which the loss and then the derivatives are wanted."""
        if self._last is None or self._last[0] is not theta:
            both = np.zeros((2, self.size, self.size))
            both[self._places] = (self.constant + self.spread @ theta) * self.half
            omega, total = both[0] + both[0].T, np.linalg.inv(self._identity - both[1])
            sigma = total.T @ omega @ total
            self._last = theta, (total, omega, sigma, sigma.take(self.seen, 0).take(self.seen, 1))
        return self._last[1]

    def matrices(self, theta: Array) -> tuple[Array, Array, Array]:
        """(I − Λ)⁻¹, Ω, and Σ over all the variables."""
        return self._at(theta)[:3]

    def sigma(self, theta: Array) -> Array:
        return self._at(theta)[3]

    def loss(self, theta: Array, sample: Array, barrier: float = 0) -> float:
        try:
            _, omega, _, sigma = self._at(theta)
            value = _log_det(sigma) + np.vdot(np.linalg.inv(sigma), sample)
            return float(value - barrier * _log_det(omega[self.noisy][:, self.noisy]) if barrier else value)
        except np.linalg.LinAlgError:
            return math.inf

    def _terms(self, a: Array, b: Array, weight: Array, residual: Array) -> tuple[Array, Array]:
        a = a * self.half[:, None]
        aw, bw = a @ weight, b @ weight
        cross = aw @ b.T
        information = 2 * ((aw @ a.T) * (bw @ b.T) + cross * cross.T)
        return 2 * np.vecdot(aw @ residual, bw) @ self.spread, self.spread.T @ information @ self.spread

    def derivatives(self, theta: Array, sample: Array, barrier: float = 0) -> tuple[Array, Array]:
        total, omega, everything, sigma = self._at(theta)
        both = np.array([total, everything]).take(self.seen, 2)
        a, b = both[self._places[:2]], both[0].take(self.j, 0)
        gradient, information = self._terms(a, b, np.linalg.inv(sigma), sigma - sample)
        if barrier:
            unit, inner = np.eye(self.size)[:, self.noisy], omega[self.noisy][:, self.noisy]
            slope, bend = self._terms(
                unit[self.i] * ~self.directed[:, None], unit[self.j], np.linalg.inv(inner), inner
            )
            return gradient - barrier * slope, information + barrier * bend
        return gradient, information

    def descend(self, theta: Array, sample: Array, barrier: float = 0) -> tuple[Array, bool]:
        value = self.loss(theta, sample, barrier)
        for _ in range(300):
            gradient, information = self.derivatives(theta, sample, barrier)
            scale = np.sqrt(np.maximum(information.diagonal(), 1e-300))
            step = (
                np.linalg.solve(
                    information / scale / scale[:, None] + 1e-12 * np.eye(len(scale)), gradient / scale
                )
                / scale
            )
            if (promised := gradient @ step) < 1e-12:
                return theta - step * (not barrier), True
            for shrink in range(40):
                if (
                    lower := self.loss(trial := theta - step / 2**shrink, sample, barrier)
                ) < value + 1e-14 * (1 + abs(value)):
                    theta, value = trial, lower
                    break
            else:
                return theta, bool(promised < 1e-9)
        return theta, False

    def proper(self, theta: Array) -> bool:
        return positive_definite(self.matrices(theta)[1][self.noisy][:, self.noisy])

    def minimise(self, sample: Array, start: Array | None = None) -> tuple[Array, bool, bool]:
        """The estimate, whether it converged, and whether Ω ended on the edge of the positive definite matrices."""
        start = self.start(sample) if start is None else start
        theta, converged = self.descend(start, sample)
        if converged and self.proper(theta):
            return theta, True, False
        theta = start if self.proper(start) else self.start(sample)
        for barrier in 10.0 ** -np.arange(1, 11):
            theta, converged = self.descend(theta, sample, barrier)
        return theta, converged, bool(self.tight(theta))

    def tight(self, theta: Array) -> list[str]:
        """The variables whose errors have all but vanished, alone or in combination."""
        _, omega, sigma = self.matrices(theta)
        reference = self.matrices(self.start(sigma[self.seen][:, self.seen]))[2].diagonal()
        sd = np.sqrt(np.maximum(sigma.diagonal(), reference)[self.noisy])
        values, vectors = np.linalg.eigh(omega[self.noisy][:, self.noisy] / sd / sd[:, None])
        return [
            self.model.nodes[i]
            for i, weight in zip(self.noisy, (vectors[:, values < 1e-5] ** 2).sum(axis=1))
            if weight > 0.01
        ]

    def start(self, sample: Array) -> Array:
        """Each hidden variable is likened to one of its children, and the rest follows by regression."""
        model, both = self.model, np.zeros((2, self.size, self.size))
        proxy = np.eye(self.size)[:, self.seen]
        pending = [model.index[node] for node in model.nodes if node in model.hidden]
        for i in pending * len(pending):
            if proxy[i].any():
                continue
            edges = [k for k in np.flatnonzero(self.directed & (self.i == i)) if proxy[self.j[k]].any()]
            if edges:
                k = next((k for k in edges if self.constant[k]), edges[0])
                own, node = proxy[self.j[k]], model.nodes[i]
                proxy[i] = own / (
                    self.constant[k]
                    or math.sqrt(own @ sample @ own / (model.fixed.get(f"{node} <-> {node}") or 1))
                )
        moments = proxy @ sample @ proxy.T
        variances = np.where(moments.diagonal() > 0, moments.diagonal(), 1)
        loading = np.isin(self.i, pending) & self.directed
        crowd = np.bincount(self.j[self.directed], minlength=self.size)[self.j]
        values = np.where(
            self.directed,
            moments[self.i, self.j] / variances[self.i] / np.maximum(crowd, 1) * np.where(loading, 1, 0.5),
            0,
        )
        values[loading] *= 1 + 0.3 * np.sin(np.arange(loading.sum())) * (
            crowd[loading] > 1
        )  # twin factors must start apart
        values[self.half < 1] = variances * np.where(
            crowd[self.half < 1] + np.isin(np.arange(self.size), pending) > 0, 0.5, 1
        )
        starts = [values]
        if not pending:
            with contextlib.suppress(
                np.linalg.LinAlgError
            ):  # the half-trek formulas are already consistent estimates
                system = recover(model.graph, halftrek.solve(model.graph), sample, np.linalg.solve)
                both[0], both[1] = system.T @ sample @ system, np.eye(self.size) - system
                starts.append(both[self.directed * 1, self.i, self.j])
        thetas = [own @ self.spread / self.spread.sum(axis=0) for own in starts]
        if not (
            usable := [
                (loss, k) for k, t in enumerate(thetas) if (loss := self.loss(t, sample, 1e-12)) < math.inf
            ]
        ):
            raise ModelError("The fixed values leave no valid covariance matrix to start from.")
        return np.asarray(thetas[min(usable)[1]])
