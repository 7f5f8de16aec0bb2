"""Matrix products under the three meanings of "sum" and "product" that inference needs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pgmnb.core.numbers import Array

# A plain sum of products of probabilities is trusted down to here. Terms that underflow are below
# 1e-307, and nothing is subtracted, so they cannot matter to a total above it.
TRUSTED = 1e-200
_CHUNK = 2**18


class Semiring(NamedTuple):
    product: Callable[[Array, Array], Array]  # of (batch, m, k) and (batch, k, n), or with no batch
    one: float


def _real(a: Array, b: Array) -> Array:
    if a.shape[-1] == 1:
        return np.multiply(a, b)
    return np.matmul(a, b)  # type: ignore[no-any-return]


def _broadcast(a: Array, b: Array, add: np.ufunc) -> Array:
    inner = a.shape[-1]
    width = max(1, _CHUNK * inner // (a.size * b.shape[-1]))
    total: Array = add.reduce(a[..., :width, None] + b[..., None, :width, :], axis=-2)
    for k in range(width, inner, width):
        part = a[..., k : k + width, None] + b[..., None, k : k + width, :]
        add(total, add.reduce(part, axis=-2), out=total)
    return total


def _log(a: Array, b: Array) -> Array:
    if a.size * b.shape[-1] < 2048 or a.shape[-1] == 1:
        return _broadcast(a, b, np.logaddexp)
    shift_a = np.maximum(a.max(axis=-1, keepdims=True), -1e300)
    shift_b = np.maximum(b.max(axis=-2, keepdims=True), -1e300)
    scaled = np.exp(a - shift_a) @ np.exp(b - shift_b)
    total: Array = log(scaled) + shift_a + shift_b
    # Shifting fails where a row and a column peak at different places. Redo just those entries.
    if (doubtful := scaled < TRUSTED).any():
        doubtful &= np.isfinite(a).astype(np.float32) @ np.isfinite(b).astype(np.float32) > 0
        *batch, rows, columns = where = np.nonzero(doubtful)
        terms = (a[(*batch, rows, k)] + b[(*batch, k, columns)] for k in range(a.shape[-1]))
        total[where] = -np.inf
        for term in terms if len(rows) else ():
            total[where] = np.logaddexp(total[where], term)
    return total


def log(values: Array) -> Array:
    """The logarithm, with log 0 = -inf and no warning."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(values))


REAL = Semiring(_real, 1)  # floats, and object arrays of fractions or formulas
LOG = Semiring(_log, 0)
MAX = Semiring(lambda a, b: _broadcast(a, b, np.maximum), 0)  # on logarithms too
