"""NumPy calls with all their arguments chosen in advance, so that running one allocates nothing."""

import itertools
from collections.abc import Callable
from functools import partial

import numpy as np

from pgmnb.core.numbers import Array

Call = Callable[[], object]
_DENSE = 4096  # entries; a matrix of zeros and ones this small beats a gather and a segmented sum
_SHORT_RUN, _MOST_GATHERED = 24, 2**17


def gather(source: Array, index: Array, out: Array) -> Call:
    return partial(source.take, index, None, out, "wrap")  # the default mode would write to a copy first


def summed(source: Array, index: Array, target: Array, out: Array) -> list[Call]:
    """`out[t]` is the sum of `source[i]` over the pairs (i, t), by the way that suits their pattern.

    The costs are in nanoseconds, found by timing.
    """
    low, high, n = index.min(), index.max() + 1, len(index)
    if len(out) * (high - low) <= _DENSE:
        matrix = np.zeros((len(out), high - low))
        matrix[target, index - low] = 1
        return [partial(matrix.dot, source[low:high], out)]
    breaks = [0, *(np.flatnonzero(np.diff(index) != 1) + 1), n]
    order = np.argsort(target, kind="stable")
    ready, gathering = len(breaks) == 2 and (np.diff(target) >= 0).all(), 300 + n / 2
    if len(out) == n:
        return [gather(source, index[order], out)]
    by_segment = 600 + 6.5 * len(out) + n / 3 + (0 if ready else gathering)
    in_runs, gathered = 700 * len(breaks) - 400 + n, 1000 + n + gathering
    terms = np.empty(n)
    if by_segment < min(in_runs, gathered):
        starts = np.searchsorted(target[order], np.arange(len(out)))
        adding = partial(np.add.reduceat, source[low:high] if ready else terms, starts, 0, None, out)
        return [adding] if ready else [gather(source, index[order], terms), adding]
    if gathered < in_runs:
        return [partial(out.fill, 0.0), gather(source, index, terms), partial(np.add.at, out, target, terms)]
    runs = ((target[a:b], source[index[a] : index[a] + b - a]) for a, b in itertools.pairwise(breaks))
    return [partial(out.fill, 0.0), *(partial(np.add.at, out, *run) for run in runs)]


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
