"""The M-step for each family of CPDs: the best parameters for some expected statistics."""

import itertools
import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from pgmnb.core.errors import ImpossibleEvidence, listing
from pgmnb.core.numbers import Array, show
from pgmnb.core.parameters import Simplex
from pgmnb.cpds.base import CPD
from pgmnb.cpds.gaussian import Gaussian
from pgmnb.cpds.rows import RowCPD
from pgmnb.cpds.scores import Scored
from pgmnb.cpds.threshold import Threshold
from pgmnb.learning.terms import Examples

Scales = Mapping[str, tuple[float, float]]  # each continuous column's mean and sd


class Learner:
    """Fits one CPD. This one serves any kind, with a general optimiser.

    `free` marks the parameters that may move, in order. `prior` is a pseudo-count. After `maximise`,
    `uninformed` and `notes` describe that step.
    """

    def __init__(self, start: Any, free: Array, prior: float, scales: Scales) -> None:
        self.start, self.free, self.prior, self.scales = start, free, prior, scales
        self.uninformed: Any = np.zeros(len(free), bool)
        self.notes: list[str] = []
        self.collapsed = False
        self._curvature: Array | None = None

    @cached_property
    def names(self) -> list[str]:
        return list(itertools.compress(self.start.parameters, self.free))

    def _scale(self, name: str) -> tuple[float, float]:
        return self.scales.get(name, (0.0, 1.0))

    def vector(self, cpd: Any) -> Array:
        """The free parameters as coordinates in which a step can be extrapolated."""
        return np.array(
            [z for name in self.names for z in cpd.parameters[name].domain.free(cpd.parameters[name].value)]
        )

    def at(self, cpd: Any, vector: Array) -> CPD:
        domains = [cpd.parameters[name].domain for name in self.names]
        parts = np.split(vector, np.cumsum([domain.dimension for domain in domains], dtype=int)[:-1])
        return cpd.with_parameters({name: d.bound(part) for name, d, part in zip(self.names, domains, parts)})  # type: ignore[no-any-return]

    def random(self, rng: np.random.Generator, share: float) -> CPD:
        """The start, moved a `share` of the way to a random point."""
        vector = self.vector(self.start).clip(-5, 5)
        return self.at(self.start, (1 - share) * vector + share * rng.standard_normal(len(vector)))

    def is_interior(self) -> bool:
        """Whether EM can leave the start: it never revives a probability of zero."""
        return False

    def unmoved(self, before: Any, after: Any) -> Array:
        pairs = zip(before.parameters.values(), after.parameters.values())
        return np.array([np.allclose(a.value, b.value, rtol=1e-8, atol=0) for a, b in pairs], bool)

    def log_prior(self, cpd: Any) -> float:
        """Pseudo-counts at both ends of a bounded parameter, and for another the prior of a logistic weight."""
        total = 0.0
        for parameter in (cpd.parameters[name] for name in self.names if self.prior):
            domain = parameter.domain
            free = np.array(domain.free(parameter.value))
            if isinstance(domain, Simplex) or math.isfinite(domain.high - domain.low):
                total += free.sum() - (len(free) + 1) * np.logaddexp.reduce([0, *free])
            else:
                total -= free[0] ** 2 / 8
        return float(self.prior * total)

    def maximise(self, cpd: Any, statistics: Any) -> CPD:
        from scipy.optimize import minimize

        (*parents, child), weights = statistics

        if (
            self.free.all()
            and not self.prior
            and (exactly := cpd.fitted(parents, child, weights)) is not None
        ):
            return exactly  # type: ignore[no-any-return]

        def misfit(own: CPD) -> float:
            return -float(weights @ np.maximum(own.log_likelihoods(parents, child), -700))

        def loss(vector: Array) -> Any:
            own = self.at(cpd, vector)
            return (misfit(own) - self.log_prior(own)) / weights.sum()

        start = self.vector(cpd)
        # EM's steps are alike, so the last one's curvature saves most of the search.
        options = {"gtol": 1e-7, "hess_inv0": self._curvature}
        found = minimize(loss, start.clip(-8, 8), method="BFGS", jac="3-point", options=options)
        curvature = (found.hess_inv + found.hess_inv.T) / 2
        sound = found.success and 1e-6 < (spread := np.linalg.eigvalsh(curvature))[0] <= spread[-1] < 1e4
        self._curvature = curvature if sound else None
        now = misfit(self.at(cpd, start))
        cuts = np.cumsum([cpd.parameters[name].domain.dimension for name in self.names])
        self.uninformed[self.free] = [
            all(misfit(self.at(cpd, start + nudge)) == now for nudge in own)
            for own in np.split(np.eye(len(start)), cuts[:-1])
        ]
        best = self.at(cpd, found.x)
        return best if loss(self.vector(best)) <= loss(start) else cpd


class RowLearner(Learner):
    """Counts, normalised row by row."""

    def vector(self, cpd: RowCPD) -> Array:
        return cpd.rows.ravel()

    def at(self, cpd: RowCPD, vector: Array) -> CPD:
        # An entry may fall tenfold at most, so that an overshoot cannot strand it at zero.
        return self._with(cpd, np.maximum(vector.reshape(cpd.rows.shape), cpd.rows / 10), self.free)

    def _with(self, cpd: RowCPD, weights: Array, where: Array) -> CPD:
        totals = np.add.reduce(weights, axis=1, keepdims=True)
        if all(where.tolist()):
            return cpd.with_rows(weights / totals)
        return cpd.with_rows(
            np.where(where[:, None], weights / np.maximum(totals, 1e-300), cpd.rows.astype(float))
        )

    def random(self, rng: np.random.Generator, share: float) -> CPD:
        rows = self.start.rows.astype(float)
        return self._with(
            self.start,
            (1 - share) * rows + share * rng.dirichlet(np.full(rows.shape[1], 1.5), len(rows)),
            self.free,
        )

    def is_interior(self) -> bool:
        return bool(not self.start.holds_objects and (self.start.rows[self.free] > 0).all())

    def unmoved(self, before: RowCPD, after: RowCPD) -> Array:
        return np.asarray(abs(before.rows - after.rows).max(axis=1) < 1e-11)

    def log_prior(self, cpd: RowCPD) -> float:
        return (
            self.prior * float(np.log(np.maximum(cpd.rows[self.free].astype(float), 1e-300)).sum())
            if self.prior
            else 0.0
        )

    def maximise(self, cpd: RowCPD, counts: Array) -> CPD:
        self.uninformed = np.add.reduce(counts, axis=1) == 0
        return (
            self._with(cpd, counts + self.prior, self.free)
            if self.prior
            else self._with(cpd, counts, self.free > self.uninformed)
        )


def _solve(gram: Array, gradient: Array) -> tuple[Array, Array]:
    """The shortest step that solves the normal equations, and the unknowns that they leave open."""
    scale = np.sqrt(np.maximum(np.diag(gram), 0))
    scale[scale == 0] = 1
    values, vectors = np.linalg.eigh(gram / scale / scale[:, None])
    solid = values > 1e-11
    step = vectors[:, solid] @ ((gradient / scale) @ vectors[:, solid] / values[solid]) / scale
    return step, (vectors[:, ~solid] ** 2).sum(axis=1) > 1e-8


class ScoreLearner(Learner):
    """Newton's method. A prior of a is a normal one of variance 4/a on each weight, per sd of its parent."""

    @cached_property
    def _cells(self) -> tuple[Array, Array]:
        rows, columns = np.array(self.start.cells)[self.free].T
        return rows, columns

    @cached_property
    def _basis(self) -> Array:
        """From weights on centred, scaled features, which keep the equations well conditioned, to the CPD's own."""
        cpd, (rows, columns) = self.start, self._cells
        centre, scale = np.array(
            [self._scale(cpd.scope[i]) if c is None else (0, 1) for i, c in cpd.features] + [(0, 1)]
        ).T
        shifts = (rows[:, None] == len(cpd.features)) & (columns[:, None] == columns)
        return np.asarray((np.eye(len(rows)) - shifts * centre[rows]) / scale[rows])

    def vector(self, cpd: Scored) -> Array:
        return np.linalg.solve(self._basis, cpd.weights[self._cells])

    def at(self, cpd: Scored, vector: Array) -> Any:
        return cpd.with_parameters(dict(zip(self.names, (self._basis @ vector).tolist())))

    def is_interior(self) -> bool:
        return True

    def log_prior(self, cpd: Scored) -> float:
        return -self.prior / 8 * float(self.vector(cpd) @ self.vector(cpd))

    def maximise(self, cpd: Any, statistics: Examples) -> CPD:
        (*parents, child), weights = statistics
        rows, columns = self._cells

        def objective(trial: Any) -> float:
            return float(weights @ trial.log_likelihoods(parents, child)) + self.log_prior(trial)

        def derivatives(trial: Any, flat: bool = False) -> tuple[Array, Array]:
            gradient, hessian, width = (
                np.zeros(len(rows)),
                np.zeros((len(rows),) * 2),
                max(1, 2**20 // len(rows)),
            )
            for part in (slice(start, start + width) for start in range(0, len(weights), width)):
                own, w = [column[part] for column in parents], weights[part]
                x = np.column_stack([*trial.design(own), np.ones(len(w))])[:, rows] @ self._basis
                p = np.broadcast_to(
                    1 / trial.child.size if flat else trial.probabilities(own), (len(w), trial.child.size)
                )[:, columns]
                gradient += w @ (x * ((child[part, None] == columns) - p))
                hessian += ((x * p).T * w) @ x * (columns[:, None] == columns) - ((x * p).T * w) @ (x * p)
            return gradient, hessian

        # Far from the optimum the curvature vanishes, so begin at zero if that is the better start.
        zero: Any = self.at(cpd, np.zeros(len(rows)))
        value, best = max((objective(cpd), cpd), (objective(zero), zero), key=lambda pair: pair[0])
        step = np.zeros(len(rows))
        for _ in range(60):
            gradient, hessian = derivatives(best)
            vector = self.vector(best)
            step = _solve(hessian + self.prior / 4 * np.eye(len(rows)), gradient - self.prior / 4 * vector)[0]
            trials = (
                (objective(trial), trial)
                for k in range(12)
                for trial in [self.at(best, vector + step / 4**k)]
            )
            gained, best = next(((v, trial) for v, trial in trials if v >= value), (value, best))
            gain, value = gained - value, gained
            if gain < 1e-11 * (1 + abs(value)):
                break
        self.uninformed[self.free] = _solve(derivatives(best, flat=True)[1], step)[1]
        # At a true maximum Newton's steps shrink to nothing. Under separation they stay long while the gain dies,
        # until the curvature is lost altogether or every row is certain.
        running = (abs(step) > 0.2) | _solve(hessian, step)[1] | (value > -1e-6 * weights.min())
        running &= ~self.uninformed[self.free] & (
            not self.prior and best.log_probabilities(parents).min() < -12
        )
        self.notes = [
            f"Perfect separation in {cpd.label}: the data push {listing(itertools.compress(self.names, running), 5)} "
            "towards infinity, and fitting stopped when the likelihood did. A prior gives moderate values."
        ] * bool(running.any())
        return best  # type: ignore[no-any-return]


class GaussianLearner(Learner):
    """Least squares on the moments of (1, parents, child). A prior adds imaginary residuals of the child's own sd."""

    def _cases(self, cpd: Gaussian) -> list[tuple[list[str | None], str]]:
        free = set(self.names)
        named = map(cpd.names_in, range(cpd.n_configurations))
        return [
            ([n if n in free else None for n in (a, *bs)], spread if spread in free else "")
            for a, bs, spread in named
        ]

    def random(self, rng: np.random.Generator, share: float) -> CPD:
        cpd, values = self.start, {}
        (centre, sd), form = self._scale(cpd.child.name), cpd.linear_form
        centres, sds = (
            np.array([self._scale(name) for name in cpd.scope[len(cpd.switches) : -1]]).reshape(-1, 2).T
        )
        for case, (names, spread) in enumerate(self._cases(cpd)):
            drawn = rng.standard_normal(len(sds)) * sd / sds / math.sqrt(len(sds) + 1)
            weights = np.where([bool(name) for name in names[1:]], drawn, form.weights[case])
            mixed = (1 - share) * np.append(form.intercepts[case], form.weights[case])
            mixed += share * np.append(centre + sd * rng.standard_normal() - weights @ centres, weights)
            values.update({name: value for name, value in zip(names, mixed.tolist()) if name})
            values.update(_spread(spread, ((1 - share) * form.sds[case] + share * sd) ** 2))
        return cpd.with_parameters(values)  # type: ignore[no-any-return]

    def is_interior(self) -> bool:
        return bool(self.start.linear_form.sds.all())

    def log_prior(self, cpd: Gaussian) -> float:
        sds = (
            cpd.linear_form.sds[[bool(spread) for _, spread in self._cases(cpd)]]
            if self.prior
            else np.zeros(0)
        )
        return -self.prior * float((np.log(sds) + 0.5 * (self._scale(cpd.child.name)[1] / sds) ** 2).sum())

    def maximise(self, cpd: Gaussian, moments: Array) -> CPD:
        form, (centre, sd) = cpd.linear_form, self._scale(cpd.child.name)
        centres = np.array([self._scale(name)[0] for name in cpd.scope[len(cpd.switches) : -1]])
        values, unknown, tight = {}, set[str | None](), []
        for case, (names, spread) in enumerate(self._cases(cpd)):
            moment, free = moments[case], np.array([bool(name) for name in names])
            if (n := moment[0, 0]) < 1e-12 * moments[:, 0, 0].sum():
                unknown.update([*names, spread])
                continue
            # The moments are about the columns' means. A fixed intercept ties the centred one to the weights.
            now, basis = np.append(form.intercepts[case], form.weights[case]), np.eye(len(names))
            basis[0, 1:] = centres
            moves = np.eye(len(names))[:, free] if free[0] else basis[:, free]
            beta = basis @ now - np.eye(len(names))[0] * centre
            for _ in range(2):  # the second pass mends the rounding from a start on the wrong scale
                step, open_ = _solve(
                    moves.T @ moment[:-1, :-1] @ moves, moves.T @ (moment[:-1, -1] - moment[:-1, :-1] @ beta)
                )
                beta = beta + moves @ step
            unknown.update(itertools.compress(filter(None, names), open_))
            best = np.append(beta[0] + centre - centres @ beta[1:], beta[1:])
            values.update({name: value for name, value in zip(names, best.tolist()) if name})
            residual = np.append(-beta, 1)
            var, floor = (residual @ moment @ residual + self.prior * sd**2) / (n + self.prior), 1e-13 * sd**2
            values.update(_spread(spread, max(var, floor)))
            tight += [spread] * bool(
                spread and (var <= floor or (n < free.sum() + 1.5 and var < 1e-4 * sd**2))
            )
        self.uninformed, self.collapsed = np.array([name in unknown for name in cpd.parameters]), bool(tight)
        self.notes = [
            f"The variance of {cpd.child} collapsed: {listing(tight, 5)} is near zero, because the "
            "rows in that case are too few "
            "or fit exactly. The likelihood is then no guide. A prior keeps variances away from zero."
        ] * bool(tight)
        return cpd.with_parameters(values)


def _spread(name: str, var: float) -> dict[str, float]:
    return {name: float(var if name.startswith("var") else math.sqrt(var))} if name else {}


class CutLearner(Learner):
    """A threshold fits perfectly or not at all. Each cut goes midway between the states on its two sides."""

    def random(self, rng: np.random.Generator, share: float) -> CPD:
        return self.start  # type: ignore[no-any-return]

    def log_prior(self, cpd: Threshold) -> float:
        return 0.0

    def maximise(self, cpd: Threshold, statistics: Examples) -> CPD:
        (x, child), values = statistics.columns, {}
        level = np.argsort(cpd.levels)[child]
        for i, (name, cut) in enumerate(zip(cpd.parameters, cpd.cuts.tolist())):
            low, high = x[level <= i].max(initial=-np.inf), x[level > i].min(initial=np.inf)
            if low >= high:
                raise ImpossibleEvidence(
                    f"No threshold fits {cpd.child}: {cpd.parents[0]} is {show(low)} in a lower state and {show(high)} "
                    "in a higher one. A Logistic or Softmax CPD allows such overlap."
                )
            self.uninformed[i] = not ((level == i).any() and (level == i + 1).any())
            if self.free[i] and not (self.uninformed[i] and low <= cut < high):
                gap, along = self._scale(cpd.scope[0])[1], (i + 1) / cpd.child.size
                ends = low if low > -np.inf else high - gap, high if high < np.inf else low + gap
                values[name] = ends[0] + (ends[1] - ends[0]) * (along if self.uninformed[i] else 0.5)
        return cpd.with_parameters(values)


_LEARNERS: dict[type, Callable[..., Learner]] = {
    RowCPD: RowLearner,
    Scored: ScoreLearner,
    Gaussian: GaussianLearner,
    Threshold: CutLearner,
}


def learner_for(cpd: CPD, free: Array, prior: float, scales: Scales) -> Learner:
    return next((own for kind, own in _LEARNERS.items() if isinstance(cpd, kind)), Learner)(
        cpd, free, prior, scales
    )
