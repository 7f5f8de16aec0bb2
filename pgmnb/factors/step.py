"""One pairwise contraction, laid out as a batch of matrix products, and its derivative."""

from collections.abc import Sequence

import numpy as np

from pgmnb.core.numbers import Array
from pgmnb.factors.semirings import REAL, Semiring


class Step:
    """Joins tables `a` and `b`. Their axes fall into four groups: shared and kept (`batch`), shared
    and `summed`, only in a (`rows`) and only in b (`columns`)."""

    undo: tuple[list[int], list[int]] | None = None  # the inverses of the two transposes, once needed

    def __init__(
        self,
        a: int,
        b: int,
        left: Sequence[int],
        right: Sequence[int],
        kept: frozenset[int],
        sizes: Sequence[int],
    ) -> None:
        batch, summed, rows, columns = [], [], [], []
        n_batch = n_summed = n_rows = n_columns = 1
        for v in left:
            if v not in right:
                rows.append(v)
                n_rows *= sizes[v]
            elif v in kept:
                batch.append(v)
                n_batch *= sizes[v]
            else:
                summed.append(v)
                n_summed *= sizes[v]
        for v in right:
            if v not in left:
                columns.append(v)
                n_columns *= sizes[v]
        self.a, self.b, self.summed = a, b, summed
        # Many tiny matrices go faster as whole-array operations with the batch as the inner loop.
        self.batch_last = n_batch >= 64 and n_rows * n_summed * n_columns <= 128
        if self.batch_last:
            batch.sort(key=sizes.__getitem__)
            first, second, self.scope = (
                rows + summed + batch,
                summed + columns + batch,
                rows + columns + batch,
            )
            self.a_shape: tuple[int, ...] = (n_rows, n_summed, n_batch)
            self.b_shape: tuple[int, ...] = (n_summed, n_columns, n_batch)
        else:
            first, second, self.scope = (
                batch + rows + summed,
                batch + summed + columns,
                batch + rows + columns,
            )
            self.a_shape = (n_batch, n_rows, n_summed) if batch else (n_rows, n_summed)
            self.b_shape = (n_batch, n_summed, n_columns) if batch else (n_summed, n_columns)
        self.a_axes = list(map(left.index, first))
        self.b_axes = list(map(right.index, second))
        self.shape = [sizes[v] for v in self.scope]

    @property
    def product_shape(self) -> tuple[int, ...]:
        """The result as its matrix products give it."""
        if self.batch_last:
            return self.a_shape[0], *self.b_shape[1:]
        return self.a_shape[:-1] + self.b_shape[-1:]

    def forward(self, a: Array, b: Array, ring: Semiring) -> tuple[Array, "Operands"]:
        """The result, and the operands as `backward` needs them."""
        a, b = a.transpose(self.a_axes), b.transpose(self.b_axes)
        left, right = a.reshape(self.a_shape), b.reshape(self.b_shape)
        result = _batch_last(left, right, ring) if self.batch_last else ring.product(left, right)
        return result.reshape(self.shape), (left, right, a.shape, b.shape)

    def backward(
        self, d: Array, operands: "Operands", ring: Semiring, want_a: bool, want_b: bool
    ) -> tuple[Array | None, Array | None]:
        """From the total's derivative by the result, its derivatives by a and b."""
        left, right, a_shape, b_shape = operands
        by_a = by_b = None
        d = d.reshape(self.product_shape)
        if self.batch_last:
            by_a = _batch_last(d, right.swapaxes(0, 1), ring) if want_a else None
            by_b = _batch_last(left.swapaxes(0, 1), d, ring) if want_b else None
        else:
            by_a = ring.product(d, right.mT) if want_a else None
            by_b = ring.product(left.mT, d) if want_b else None
        if self.undo is None:
            self.undo = _inverse(self.a_axes), _inverse(self.b_axes)
        return (
            None if by_a is None else by_a.reshape(a_shape).transpose(self.undo[0]),
            None if by_b is None else by_b.reshape(b_shape).transpose(self.undo[1]),
        )

    def operand(self, side: int, operands: "Operands") -> Array:
        """Table a (side 0) or b as `forward` was given it. `backward` must have run."""
        assert self.undo
        return operands[side].reshape(operands[2 + side]).transpose(self.undo[side])  # type: ignore[union-attr]


Operands = tuple[Array, Array, tuple[int, ...], tuple[int, ...]]


def _inverse(axes: list[int]) -> list[int]:
    return list(map(axes.index, range(len(axes))))


def _batch_last(a: Array, b: Array, ring: Semiring) -> Array:
    if ring is not REAL or a.shape[1] == 1:
        return ring.product(a.transpose(2, 0, 1), b.transpose(2, 0, 1)).transpose(1, 2, 0)
    return np.einsum("mkb,knb->mnb", a, b)  # type: ignore[no-any-return]
