"""Gaussian expectations of functions that are smooth except near known hyperplanes.

The function may depend on many variables, but only through a few linear combinations. Those span
the space of integration. Each axis is cut into panels at the steps and bends, and each panel gets a
Gauss-Legendre rule, so a hard threshold is integrated as accurately as a smooth curve.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from pgmnb.core.errors import TooLarge
from pgmnb.core.numbers import Array

MOST_DIMENSIONS = 3
_MOST_POINTS = 6 * 10**6
_BULK = np.array([-8.5, -5.5, -3.5, -1.75, 0, 1.75, 3.5, 5.5, 8.5])
_AROUND = np.array([-24.0, -9, -3, 0, 3, 9, 24])


class Bend(NamedTuple):
    """Near where `mean + root · z` is zero, the function changes over a distance of `width`."""

    mean: Array
    root: Array
    width: float


@cache
def _rule(order: int) -> tuple[Array, Array]:
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return (nodes + 1) / 2, weights / 2


def span(bends: Sequence[Bend]) -> Array:
    """An orthonormal basis (batch, dimension, normals) in which the first bends need the first axes."""
    basis = np.zeros((len(bends[0].root), 0, bends[0].root.shape[1]))
    for bend in bends:
        rest = bend.root
        for _ in range(2):
            rest = rest - (np.vecdot(basis, rest[:, None])[..., None] * basis).sum(axis=1)
        length = np.linalg.norm(rest, axis=1)
        if (new := length > 1e-9 * np.linalg.norm(bend.root, axis=1)).any():
            unit = rest * (new / np.where(new, length, 1))[:, None]
            basis = np.concatenate([basis, unit[:, None]], axis=1)
    return basis


def points(bends: Sequence[Bend], basis: Array, order: int) -> tuple[Array, Array]:
    """Points (batch, n, dimension) along the basis, and the logarithms of their standard normal weights."""
    batch, dimensions, _ = basis.shape
    if dimensions > MOST_DIMENSIONS:
        raise TooLarge(f"it needs an integral in {dimensions} dimensions, and the limit is {MOST_DIMENSIONS}")
    slopes = [np.vecdot(basis, bend.root[:, None]) for bend in bends]
    z, logs = np.zeros((batch, 1, 0)), np.zeros((batch, 1))
    nodes, weights = _rule(order)
    for axis in range(dimensions):
        edges = [np.broadcast_to(_BULK, (*logs.shape, len(_BULK)))]
        for bend, slope in zip(bends, slopes):
            steep = slope[:, axis, None]
            matters = abs(steep) > 1e-9 * np.linalg.norm(slope, axis=1, keepdims=True)
            if not matters.any():
                continue
            steep = np.where(matters, steep, 1)
            at = -(bend.mean[:, None] + np.vecdot(z, slope[:, None, :axis])) / steep * matters
            blur = np.sqrt(bend.width**2 + (slope[:, axis + 1 :] ** 2).sum(axis=1, keepdims=True) / 4) / abs(
                steep
            )
            if blur.min() < 0.6:
                edges.append(at[..., None] + (blur[..., None] * _AROUND if blur.max() > 1e-9 else 0))
            # Evidence can put all the mass in a tail: just past a far step, or on the way out to a soft one.
            centre = (
                -(bend.mean[:, None] / np.maximum(np.linalg.norm(slope, axis=1, keepdims=True), 1e-100) ** 2)
                * steep
                * matters
            )
            if (far := abs(centre).max()) > 2.5:
                beyond = (
                    np.sign(at)[..., None] * np.array([1, 3, 7, 14, 30]) / np.maximum(abs(at), 3.5)[..., None]
                )
                edges.append(at[..., None] + beyond)
                if blur.max() > 1e-9 and far > 4:
                    way = (
                        np.linspace(0, 1, min(math.ceil(far / 2) + 4, 60))
                        * (centre + 8 * np.sign(centre))[..., None]
                    )
                    edges.append(np.broadcast_to(way, (*logs.shape, way.shape[-1])))
        if logs.size * order * sum(edge.shape[-1] for edge in edges) > _MOST_POINTS:
            raise TooLarge(f"its integral needs more than {_MOST_POINTS:,} points")
        cuts = np.sort(np.clip(np.concatenate(edges, axis=-1), -1e6, 1e6), axis=-1)
        widths = np.diff(cuts)[..., None]
        x = (cuts[..., :-1, None] + widths * nodes).reshape(*logs.shape, -1)
        with np.errstate(divide="ignore"):
            own = np.log(widths * weights).reshape(x.shape) - 0.5 * (x * x + math.log(2 * math.pi))
        z = np.concatenate([np.repeat(z, x.shape[-1], axis=1), x.reshape(batch, -1, 1)], axis=2)
        logs = (logs[..., None] + own).reshape(batch, -1)
    return z, logs
