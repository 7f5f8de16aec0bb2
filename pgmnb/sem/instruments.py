"""Two-stage least squares, and a confidence set that stays valid when the instruments are weak."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, special

from pgmnb.core import limits
from pgmnb.core.errors import ModelError, count, listing
from pgmnb.core.numbers import Array, show
from pgmnb.core.objects import Displayable
from pgmnb.core.variables import Names, several
from pgmnb.learning.columns import infer_variable
from pgmnb.learning.data import columns_of, read
from pgmnb.sem.moments import quantity, require_spread, unordered

WEAK = 10  # the usual rule of thumb for the first stage's F
Intervals = tuple[tuple[float, float], ...]


@dataclass(frozen=True, repr=False)
class IV(Displayable):
    """`first_stage_f` is the classical statistic, and `effective_f` the one that suits the chosen errors.

    `overidentification` is Sargan's statistic (Hansen's, with robust errors) and its p-value.
    """

    claim: str
    errors: str
    n: int
    left_out: int
    estimate: float
    se: float
    ols: float
    ols_se: float
    first_stage_f: float
    effective_f: float
    overidentification: tuple[float, float] | None
    level: float
    wald: Intervals
    anderson_rubin: Intervals

    @property
    def weak(self) -> bool:
        """Whether the first-stage F is too small for the usual interval."""
        return self.effective_f < WEAK

    @property
    def interval(self) -> Intervals:
        """What to report: with weak instruments, Anderson and Rubin's set, which may be unbounded or empty."""
        return self.anderson_rubin if self.weak else self.wald

    @property
    def rows(self) -> dict[str, str]:
        parts = (
            " ∪ ".join(f"({show(low)}, {show(high)})".replace("inf", "∞") for low, high in self.interval)
            or "empty"
        )
        found = {
            "IV estimate": f"{show(self.estimate)} ± {show(self.se, 3)}",
            f"{self.level:.0%} {'Anderson-Rubin set' if self.weak else 'interval'}": parts,
            "OLS estimate": f"{show(self.ols)} ± {show(self.ols_se, 3)}",
            "First-stage F": show(self.first_stage_f, 3)
            + f" (effective: {show(self.effective_f, 3)})" * (self.errors == "robust"),
        }
        if self.overidentification:
            found["Over-identification"] = (
                f"{show(self.overidentification[0], 3)}, p = {show(self.overidentification[1], 2)}"
            )
        return found

    @property
    def remarks(self) -> list[str]:
        weak = (
            "The instruments are weak, so the estimate and its standard error mean little. Rely on the set."
        )
        return [weak] * self.weak + [
            f"{count(self.left_out, 'row')} with a missing value could not be used."
        ] * bool(self.left_out)

    @property
    def summary(self) -> str:
        return f"{count(self.n, 'row')}, {self.errors} errors"

    def __repr__(self) -> str:
        return "\n  ".join(
            [f"{self.claim}: {self.summary}", *(f"{k}: {v}" for k, v in self.rows.items()), *self.remarks]
        )


def iv(
    data: Any,
    *,
    outcome: Any,
    treatment: Any,
    instruments: Names,
    controls: Names = (),
    errors: str = "robust",
    level: float = 0.95,
) -> IV:
    """The effect of one treatment on an outcome, with an intercept. `errors` is "robust" (HC0) or "classical".

    An instrument or control that holds labels or categories gets an indicator for each but the first.
    """
    ends, zs, ws = (
        list(map(str, several(names)))
        for names in ([*several(outcome), *several(treatment)], instruments, controls)
    )
    if errors not in ("robust", "classical") or not 0 < level < 1:
        raise ModelError(
            f"errors is 'robust' or 'classical', and level is between 0 and 1; not {errors!r} and {level!r}."
        )
    if len(ends) != 2:
        raise ModelError(f"iv takes one outcome and one treatment, not {listing(ends)}. An SEM takes more.")
    if not zs:
        raise ModelError("Too few instruments: iv needs at least one.")
    if len(set(names := ends + zs + ws)) < len(names):
        raise ModelError(f"A column has two roles among {listing(names)}.")
    names, table, k, left_out = _design(data, ends, zs, ws)
    n, ws = table.shape[1], names[2 + k :]
    if n <= len(names) + 1:
        raise ModelError(f"Too few rows: {n} are complete, for {len(names)} columns.")
    if (flat := table.min(axis=1) == table.max(axis=1)).any():
        raise ModelError(f"{names[flat.argmax()]} is constant in the complete rows.")
    table -= table.mean(axis=1, keepdims=True)
    gram = table @ table.T
    for own in ([0, 1, *range(2 + k, len(names))], range(2, len(names))):
        require_spread(gram[np.ix_(own, own)], [names[i] for i in own], "The effect cannot be estimated")
    if ws:
        table = (
            table[: 2 + k]
            - np.linalg.solve(gram[2 + k :, 2 + k :], gram[2 + k :, : 2 + k]).T @ table[2 + k :]
        )
    pair = table[:2]
    z = (
        linalg.solve_triangular(np.linalg.cholesky(table[2:] @ table[2:].T), np.eye(k), lower=True)
        @ table[2:]
    )  # orthonormal
    forms, robust, spare = z @ pair.T, errors == "robust", n - 1 - len(ws)
    if not forms[:, 1].any():
        raise ModelError(f"{listing(zs)} has no correlation at all with {ends[1]}.")

    def slope(lever: Array) -> tuple[float, float, Array]:
        beta = lever @ pair[0] / (size := lever @ pair[1])
        residual = pair[0] - beta * pair[1]
        spread = (
            np.linalg.norm(lever * residual)
            if robust
            else math.sqrt(residual @ residual / (spare - 1) * (lever @ lever))
        )
        return float(beta), float(spread / abs(size)), residual

    estimate, se, residual = slope(forms[:, 1] @ z)
    rest = pair - forms.T @ z
    classical = np.kron(rest @ rest.T / (spare - k), np.eye(k))
    scores = (rest[:, None] * z).reshape(2 * k, n) if robust else None
    spread = classical if scores is None else scores @ scores.T  # of both reduced forms' coefficients
    test = None
    if k > 1:
        weight = np.linalg.inv((z * residual**2) @ z.T) if robust else np.eye(k) * n / (residual @ residual)
        moments = forms.T @ weight @ forms
        statistic = float(moments[0, 0] - moments[0, 1] ** 2 / moments[1, 1])
        test = statistic, float(special.chdtrc(k - 1, statistic))
    strength, reach = forms[:, 1] @ forms[:, 1], float(special.stdtrit(spare - 1, (1 + level) / 2)) * se
    classical_f, effective_f = (
        float(strength / max(np.trace(own[k:, k:]), 1e-300)) for own in (classical, spread)
    )
    accepted = _anderson_rubin(forms, spread, k * special.fdtri(k, spare - k, level))
    claim, wald = f"Effect of {ends[1]} on {ends[0]}", ((estimate - reach, estimate + reach),)
    return IV(
        claim,
        errors,
        n,
        left_out,
        estimate,
        se,
        *slope(pair[1])[:2],
        classical_f,
        effective_f,
        test,
        level,
        wald,
        accepted,
    )


def _design(data: Any, ends: list[str], zs: list[str], ws: list[str]) -> tuple[list[str], Array, int, int]:
    """Names and rows of numbers over the complete cases; how many are instruments; how many cases were not."""
    given = ends + zs + ws
    values, states = {}, {}
    for name, column in zip(given, columns_of(data, given)):
        words = (
            column.dtype.kind == "O"
            and pd.to_numeric(column.dropna().head(1000), errors="coerce").isna().all()
        )
        if name not in ends and (words or unordered(column)):
            variable = infer_variable(name, column, discrete=True)
            codes = read({name: column}, {name: variable}, ()).columns[name]
            values[name], states[name] = np.where(codes < 0, np.nan, codes), variable.states
        else:
            values[name] = quantity(column)
    table = np.array(list(values.values()))
    whole = ~np.isnan(table).any(axis=0)
    rows: list[tuple[str, str, Array]] = []
    for name, row in zip(given, table if whole.all() else table[:, whole]):
        levels = np.unique(row)[1:].astype(int) if name in states else ()
        rows += [(name, f"{name}={states[name][code]}", row == code) for code in levels] or [
            (name, name, row)
        ]
    limits.require(40 * len(rows) * len(whole), f"A regression on {len(rows)} columns")
    owners, names, found = zip(*rows)
    return list(names), np.array(found, float), sum(name in zs for name in owners), int((~whole).sum())


def _anderson_rubin(forms: Array, spread: Array, critical: float) -> Intervals:
    """The effects b for which the instruments do not predict outcome − b · treatment.

    They are those where a matrix that is quadratic in b is positive semidefinite, so the ends are its eigenvalues.
    """
    k, stacked = len(forms), forms.T.ravel()
    whole = critical * spread - np.outer(stacked, stacked)
    sizes = np.sqrt([abs(whole[:k, :k]).max(), abs(whole[k:, k:]).max()])
    whole = whole / np.outer(*[np.repeat(sizes, k)] * 2)
    constant, linear, square, zero, one = (
        whole[:k, :k],
        -whole[:k, k:] - whole[k:, :k],
        whole[k:, k:],
        np.zeros((k, k)),
        np.eye(k),
    )
    roots = linalg.eigvals(
        np.block([[zero, one], [-constant, -linear]]), np.block([[one, zero], [zero, square]])
    )
    ends = np.unique(roots[np.isfinite(roots) & (abs(roots.imag) < 1e-9)].real).tolist()
    found: list[tuple[float, float]] = []
    for low, high in itertools.pairwise([-math.inf, *ends, math.inf]):
        b = (max(low, min([*ends, 0]) - 2) + min(high, max([*ends, 0]) + 2)) / 2
        if np.linalg.eigvalsh(constant + b * linear + b * b * square)[0] >= 0:
            found.append((found.pop()[0] if found and found[-1][1] == low else low, high))
    return tuple((float(low * sizes[0] / sizes[1]), float(high * sizes[0] / sizes[1])) for low, high in found)
