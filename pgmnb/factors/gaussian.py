"""Conditioning a linear Gaussian system, for a batch of parameter settings at once.

Every variable is kept as its mean plus a row of coefficients on independent standard normals: a
square root of the covariance. Evidence acts on those rows by Householder reflections. Nothing is
squared or inverted, so tiny, huge and zero variances can stand side by side.

A long system goes a block at a time. Only the variables that are still needed pass from one block
to the next, and a reverse pass brings the later evidence back, as a Kalman smoother does.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pgmnb.core import limits
from pgmnb.core.numbers import Array, tidy

# The log density of hitting a point mass. It is infinite in truth; this outweighs any real evidence.
POINT_MASS = 1e6
_BLOCK = 48
_ROUNDING = 1e-13


class Equation(NamedTuple):
    """A variable is intercept + weights · parents + sd · noise. The arrays have a batch axis, perhaps of length 1."""

    parents: list[int]
    weights: Array
    intercept: Array
    sd: Array
    value: float | None  # if it was observed


class Solution(NamedTuple):
    log_density: Array  # of the evidence, without its point masses
    points: Array  # how many observations hit a point mass
    means: Array
    variances: Array
    root: Array  # of the kept variables' covariance


def without_point_masses(log_density: Any) -> Any:
    """A log density in which each point mass that was hit counts as its probability."""
    return tidy(log_density - POINT_MASS * np.maximum(np.round(log_density / POINT_MASS), 0))


def agrees(value: Any, mean: Any, scale: Any = 0.0) -> Any:
    """Whether a value is the one that a variable with no noise must have, rounding aside."""
    return abs(value - mean) <= 1e-9 * (abs(value) + abs(mean) + scale)


def solve(equations: Sequence[Equation], batch: int, keep: Sequence[int] = ()) -> Solution:
    """The posterior of each variable. Parents must come before their children."""
    n = len(equations)
    last_use = list(range(n))
    for i, equation in enumerate(equations):
        for parent in equation.parents:
            last_use[parent] = i
    for i in keep:
        last_use[i] = n
    log_density, points = np.zeros(batch), np.zeros(batch)
    frontier: list[int] = []
    carried, blocks, held = np.zeros((batch, 0, 1)), [], 0  # column 0 is the mean
    start = 0
    while start < n:
        stop = min(n, start + max(_BLOCK, len(frontier)))
        # The rows are the incoming normals, the incoming variables and the block's own.
        r, f, b = carried.shape[2] - 1, len(frontier), stop - start
        held += 24 * batch * (r + f + b) * (1 + r + b)
        limits.require(held, f"The exact posterior of {n:,} continuous variables in {batch:,} cases")
        rows = np.zeros((batch, r + f + b, 1 + r + b))
        if r:
            rows[:, :r, 1 : 1 + r] = np.eye(r)
            rows[:, r : r + f, : 1 + r] = carried
        elif f:
            rows[:, :f, :1] = carried
        place = {v: r + i for i, v in enumerate([*frontier, *range(start, stop)])}
        for i in range(start, stop):
            parents, weights, intercept, sd, value = equations[i]
            at, own = place[i], 1 + r + i - start
            scale: Any = 0.0
            if parents:
                inputs = rows.take([place[parent] for parent in parents], axis=1)
                np.matmul(weights[:, None], inputs, out=rows[:, at : at + 1])
                if not sd.all():  # what cancels to rounding error is exactly zero
                    scale = (abs(weights[:, None]) @ abs(inputs))[:, 0]
                    rows[:, at, 1:] *= (
                        abs(rows[:, at, 1:])
                        > _ROUNDING * scale[:, 1:].max(axis=1, keepdims=True) * (sd == 0)[:, None]
                    )
                    scale = scale[:, 0]
            rows[:, at, 0] += intercept
            rows[:, at, own] = sd
            if value is not None:
                _observe(rows[:, : at + 1, : own + 1], value, scale, log_density, points)
        frontier = [v for v in place if last_use[v] >= stop]
        live = rows[:, [place[v] for v in frontier]]
        basis = None
        if stop < n:
            basis, triangle = np.linalg.qr(live[..., 1:].mT)
            carried = np.concatenate([live[..., :1], triangle.mT], axis=2)
        blocks.append((start, stop, rows, r, basis))
        start = stop

    root = rows[:, [place[v] for v in keep], 1:]
    means, variances = np.empty((batch, n)), np.empty((batch, n))
    later = carried
    for start, stop, rows, r, basis in reversed(blocks):
        if basis is not None:  # the normals that were passed on now have their posterior, `later`
            shared = rows[..., 1:] @ basis
            update = shared @ later
            rows = np.concatenate(
                [rows[..., :1] + update[..., :1], update[..., 1:], rows[..., 1:] - shared @ basis.mT], axis=2
            )
        own_rows = rows[:, start - stop :]
        means[:, start:stop] = own_rows[..., 0]
        variances[:, start:stop] = np.einsum("bij,bij->bi", own_rows[..., 1:], own_rows[..., 1:])
        if start:
            later = np.concatenate([rows[:, :r, :1], np.linalg.qr(rows[:, :r, 1:].mT).R.mT], axis=2)
    return Solution(log_density, points, means, variances, root)


def _observe(rows: Array, value: float, scale: Any, log_density: Array, points: Array) -> None:
    """Condition on the last row's value, in place."""
    means, root = rows[..., 0], rows[..., 1:]
    seen, cases = root[:, -1].copy(), np.arange(len(rows))
    sd = np.sqrt(np.vecdot(seen, seen))
    residual, fixed = value - means[:, -1], sd == 0
    if any_fixed := fixed.any():
        log_density[fixed & ~agrees(value, means[:, -1], scale)] = -np.inf
        points += fixed
        log_density += fixed * 0.5 * math.log(2 * math.pi)
        residual, sd = residual * ~fixed, sd + fixed
    z = residual / sd
    log_density -= 0.5 * (z * z + math.log(2 * math.pi)) + np.log(sd)
    seen /= sd[:, None]
    gain = (root @ seen[..., None])[..., 0]
    means += gain * z[:, None]
    # Reflect the observed direction onto the normal that it leans on most, and then drop that normal.
    pivot = abs(seen).argmax(axis=1)
    lean, column = seen[cases, pivot], root[cases, :, pivot]
    change = ((gain + column * np.sign(lean)[:, None]) / (1 + abs(lean))[:, None])[..., None] * seen[:, None]
    root -= change
    root[abs(root) < _ROUNDING * abs(change)] = 0
    root[cases, :, pivot] = column * fixed[:, None] if any_fixed else 0
