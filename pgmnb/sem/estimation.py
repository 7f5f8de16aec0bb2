"""Maximum likelihood for an SEM. Missing values use the full information likelihood, by EM."""

import contextlib
import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr

from pgmnb.core.errors import ModelError, TooLarge, count, listing
from pgmnb.core.numbers import Array, is_number, show
from pgmnb.learning.result import Fit
from pgmnb.sem.algebra import loose
from pgmnb.sem.model import SEM
from pgmnb.sem.moments import Moments, read_covariance
from pgmnb.sem.scoring import Scoring, invert

_COLUMNS = pd.Index(["estimate", "se", "z", "p", "standardised"])


@dataclass(frozen=True, repr=False, eq=False)
class SEMFit(Fit):
    """`estimates` has a row for each edge. `residuals` are the sample covariances less the fitted ones.

    A parameter that is not identified has no number, here or in `model`.
    """

    estimates: pd.DataFrame
    residuals: pd.DataFrame
    on_boundary: bool
    chi2: float
    df: int
    cfi: float
    tli: float
    rmsea: float
    srmr: float

    @property
    def p_value(self) -> float:
        """Of `chi2`, on `df` degrees of freedom."""
        return float(chdtrc(self.df, self.chi2)) if self.df else math.nan

    @property
    def scores(self) -> dict[str, str]:
        test = f"{self.chi2:.2f} on {self.df} df" + f", p = {show(self.p_value, 2)}" * bool(self.df)
        indices = {"CFI": self.cfi, "TLI": self.tli, "RMSEA": self.rmsea, "SRMR": self.srmr}
        return {"χ²": test, **{name: f"{value:.3f}" for name, value in indices.items()}, **super().scores}


def _moments(model: SEM, data: Any, cov: Any, n: Any) -> Moments:
    if (data is None) == (cov is None) or (cov is None) != (n is None):
        raise ModelError("Give either a DataFrame of rows, or both cov= and n=.")
    if cov is None:
        return Moments.of(data, model.observed)
    if not is_number(n) or not n > (m := len(model.observed)):
        raise ModelError(f"Too few rows: n must be a number above {len(model.observed)}, not {n!r}.")
    return Moments([(np.arange(m), float(n), np.zeros(m), read_covariance(cov, model.observed))])


def fit(model: SEM, data: Any, cov: Any, n: Any) -> SEMFit:
    moments, scoring = _moments(model, data, cov, n), Scoring(model)
    (*_, best), mean, sample, saturated = moments.saturated(model.observed)
    null, null_df = _baseline(model, moments, mean, sample)
    theta, converged, boundary = scoring.minimise(sample)

    def maximise(completed: Array) -> Array:
        nonlocal theta, converged, boundary
        theta, converged, boundary = scoring.minimise(completed, theta)
        return scoring.sigma(theta)

    history, mean, _, settled = moments.climb(mean, scoring.sigma(theta), maximise)
    total = history[-1]

    _, omega, everything = scoring.matrices(theta)
    sigma = everything[scoring.seen][:, scoring.seen]
    covariance, open_, rank = invert(scoring.derivatives(theta, sigma)[1] * moments.n / 2)
    if open_.any():  # rounding can hide a parameter that moves only a little, and the exact Jacobian cannot
        with contextlib.suppress(TooLarge):
            open_ = open_ | loose(model).any(axis=0)
    if not moments.complete:
        covariance = invert(_observed_information(scoring, moments, theta, mean))[0][
            : len(theta), : len(theta)
        ]
    tight = scoring.tight(theta) if boundary else []
    unknown = scoring.spread @ open_ > 0
    values = np.where(unknown, np.nan, scoring.constant + scoring.spread @ theta)
    at_edge = (
        ~scoring.directed
        & np.isin(scoring.i, edge := [model.index[v] for v in tight])
        & np.isin(scoring.j, edge)
    )
    se = np.where(
        unknown | at_edge | ~scoring.spread.any(axis=1),
        np.nan,
        np.sqrt(scoring.spread @ abs(covariance.diagonal())),
    )
    sd, noise = np.sqrt(everything.diagonal()), np.sqrt(np.maximum(omega.diagonal(), 1e-300))
    i, j = scoring.i, scoring.j
    standard = values * np.where(
        scoring.directed, sd[i] / sd[j], np.where(i == j, 1 / sd[i] ** 2, 1 / noise[i] / noise[j])
    )
    estimates = pd.DataFrame(
        np.column_stack([values, se, values / se, 2 * ndtr(-abs(values / se)), standard]),
        list(model.entries),
        _COLUMNS.copy(),
    )

    found = {name: value for name, value, lost in zip(model.free, theta.tolist(), open_) if not lost}
    if data is not None and not open_.any() and "1" not in model.index:
        intercepts = np.linalg.solve(scoring.matrices(theta)[0][scoring.seen][:, scoring.seen].T, mean)
        found |= {f"1 -> {node}": value for node, value in zip(model.observed, intercepts.tolist())}
    lacking = int(sum(own for seen, own, *_ in moments.patterns if len(seen) < len(mean)))
    notes = [
        f"{count(lacking, 'row')} of those used lack some values, and count by full information."
    ] * bool(lacking)
    notes += [f"{count(moments.empty, 'row')} with no value at all could add nothing."] * bool(moments.empty)
    notes += [
        f"The fit ended on the boundary: the errors of {listing(tight)} have no variance left, alone or together. "
        "The model may be wrong, and the standard errors and χ² are not reliable."
    ] * boundary

    anchored = {model.nodes[model.entries[name].i] for name in model.fixed}
    if open_.any() and (unscaled := sorted(model.hidden - anchored)):
        notes.append(
            f"Nothing sets the scale of the hidden {listing(unscaled)}. Fix one loading of each at 1, with fixed=."
        )

    chi2, df = max(2 * (best - total), 0.0), len(mean) * (len(mean) + 1) // 2 - rank
    null_chi2, excess = 2 * (best - null), max(chi2 - df, 0.0)
    scaled = ((sample - sigma) / np.sqrt(np.outer(sample.diagonal(), sample.diagonal())))[
        np.triu_indices(len(mean))
    ]
    return SEMFit(
        model=model._replace(_values=found),
        log_likelihood=total,
        n=moments.n,
        n_parameters=rank + len(mean) * (not moments.complete),
        history=tuple(history),
        converged=converged and settled and saturated,
        uninformed=tuple(itertools.compress(model.entries, unknown)),
        notes=tuple(notes),
        maxima=(total,),
        estimates=estimates,
        residuals=pd.DataFrame(sample - sigma, index := pd.Index(model.observed), index),
        on_boundary=boundary,
        chi2=chi2,
        df=df,
        cfi=1 - excess / max(null_chi2 - null_df, excess, 1e-9) if df else 1.0,
        tli=(null_chi2 / null_df - chi2 / df) / (null_chi2 / null_df - 1) if df and null_df else 1.0,
        rmsea=math.sqrt(excess / df / moments.n) if df else 0.0,
        srmr=math.sqrt(np.mean(scaled**2)),
    )


def _baseline(model: SEM, moments: Moments, mean: Array, sample: Array) -> tuple[float, int]:
    """Independent variables, except that the pure predictors covary if they all do in the model."""
    m = len(model.observed)
    effects, causes = {b for _, b in model.graph.directed}, {a for a, _ in model.graph.directed}
    pure = causes - effects - model.hidden
    joined = all(pure - {node} <= set(model.graph.siblings(node)) for node in pure)
    block = np.array([joined and node in pure for node in model.observed])
    keep = np.outer(block, block) | np.eye(m, dtype=bool)
    history = moments.climb(mean, sample * keep, keep.__mul__)[0]
    return history[-1], int((~keep).sum()) // 2


def _observed_information(scoring: Scoring, moments: Moments, theta: Array, mean: Array) -> Array:
    """By differences of the score. The expected information would be wrong unless the gaps were pure chance."""

    def score(point: Array) -> Array:
        own, centre = np.split(point, [len(theta)])
        _, filled, covariance = moments.expected(centre, sigma := scoring.sigma(own))
        gradient = scoring.derivatives(own, covariance + np.outer(filled - centre, filled - centre))[0]
        return moments.n * np.append(gradient / 2, np.linalg.solve(sigma, centre - filled))

    sigma, point = scoring.sigma(theta), np.append(theta, mean)
    steps = 1e-5 * np.append(
        np.maximum(scoring.derivatives(theta, sigma)[1].diagonal(), 1e-200) ** -0.5, np.sqrt(sigma.diagonal())
    )
    found = np.array(
        [(score(point + step) - score(point - step)) / (2 * step.sum()) for step in np.diag(steps)]
    )
    return np.asarray((found + found.T) / 2)
