"""NumPy calls with all their arguments chosen in advance, so that running one allocates nothing."""

from collections.abc import Callable
from functools import partial

import numpy as np

from pgmnb.core.numbers import Array

Call = Callable[[], object]
_DENSE = 4096  # entries; a matrix of zeros and ones this small beats a gather and a segmented sum
_SHORT_RUN, _MOST_GATHERED = 24, 2**17


def gather(source: Array, index: Array, out: Array) -> Call:
    return partial(source.take, index, None, out, "clip")  # the default mode would write to a copy first


def summed(source: Array, index: Array | None, starts: Array, out: Array) -> list[Call]:
    """Each entry of `out` is the sum of one segment of `source[index]`, or of `source` itself."""
    places = np.arange(len(source)) if index is None else index
    low, high = places.min(), places.max() + 1
    if len(out) * (high - low) <= _DENSE:
        matrix = np.zeros((len(out), high - low))
        matrix[np.repeat(np.arange(len(out)), np.diff(starts, append=len(places))), places - low] = 1
        return [partial(matrix.dot, source[low:high], out)]
    terms = source if index is None else np.empty(len(index))
    adding = partial(np.add.reduceat, terms, starts, 0, None, out)
    return [adding] if index is None else [gather(source, index, terms), adding]


def copy(source: Array, out: Array) -> Call:
    """Between two transposed views of contiguous arrays."""
    axes = np.argsort(out.strides, kind="stable")[::-1]
    source, out = source.transpose(axes), out.transpose(axes)
    run = 1
    for length, stride in zip(source.shape[::-1], source.strides[::-1]):
        if stride != run * source.strides[-1]:
            break
        run *= length
    # A strided copy pays for each run of evenly spaced entries, and with many small axes the runs are short.
    if run >= _SHORT_RUN or source.size > _MOST_GATHERED:
        return partial(np.copyto, out, source)
    order = np.argsort(source.strides, kind="stable")[::-1]
    whole = source.transpose(order)
    index = np.arange(source.size).reshape(whole.shape).transpose(np.argsort(order))
    return gather(whole.reshape(-1), index.ravel(), out.reshape(-1))


def product(a: Array, b: Array, out: Array, batch_last: bool) -> Call:
    """Matrix products, with the batch on the first axis or on the last."""
    if not batch_last:
        return partial(np.multiply if a.shape[-1] == 1 else np.matmul, a, b, out)
    if a.shape[1] == 1:
        return partial(np.multiply, a, b, out)
    return partial(np.einsum, "mkb,knb->mnb", a, b, out=out)
