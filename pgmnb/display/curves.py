"""A density as the small curve inside a node."""

from collections.abc import Sequence

import numpy as np

from pgmnb.core.densities import Density, GaussianMixture
from pgmnb.core.numbers import Array, show
from pgmnb.display.scenes import Curve


def grid(densities: Sequence[Density], n: int) -> Array:
    """Points that cover all the densities, with enough under each to show its shape, however narrow."""
    spans = [density.span for density in densities]
    low, high = min(a for a, _ in spans), max(b for _, b in spans)
    if low == high:
        return np.linspace(low - 1, high + 1, n)
    for density in densities:
        if isinstance(density, GaussianMixture) and len(density.components[0]) <= 8:
            spans += [(mean - 3.3 * sd, mean + 3.3 * sd) for _, mean, sd in zip(*density.components)]
    narrow = [np.linspace(a, b, n // 3 | 1) for a, b in spans if b - a < (high - low) / 3]
    margin = (high - low) / 40
    return np.unique(
        np.concatenate([np.linspace(low - margin, high + margin, n), *narrow]).clip(
            low - margin, high + margin
        )
    )


def density_curve(found: Density, prior: Density | None) -> Curve:
    densities = [found] if prior is None or prior is found else [found, prior]
    x = grid(densities, 48)
    heights = [density.pdf(x) for density in densities]
    top = max(y.max() for y in heights) or 1
    lines = []
    for density, y in zip(densities, heights):
        points = list(zip(((x - x[0]) / (x[-1] - x[0])).tolist(), (y / top).tolist()))
        masses = [(1.0, density.mean)] * (not density.var)
        if isinstance(density, GaussianMixture) and density.var:
            masses = [
                (w, mean) for w, mean, sd in zip(*density.components) if not sd and x[0] <= mean <= x[-1]
            ][:20]
        for weight, mean in masses:  # a point mass is a thin bar, as tall as its probability
            at = (mean - x[0]) / (x[-1] - x[0])
            base = float(np.interp(mean, x, y / top))
            bar = [(at - 0.012, base), (at - 0.012, weight), (at + 0.012, weight), (at + 0.012, base)]
            points = [
                *(p for p in points if p[0] < at - 0.012),
                *bar,
                *(p for p in points if p[0] > at + 0.012),
            ]
        lines.append(points)
    mean = 0.0 if abs(found.mean) < 1e-10 * found.sd else found.mean
    text = [("mean", show(mean).replace("-", "−")), ("sd", show(found.sd, 3))]
    return Curve(lines[0], lines[1] if len(lines) > 1 else [], text)
