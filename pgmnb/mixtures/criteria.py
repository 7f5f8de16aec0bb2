"""The equations and inequalities that describe mixtures exactly. Each test gives (inside or None, reason)."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy

from pgmnb.algebra import tables
from pgmnb.core.errors import count
from pgmnb.core.numbers import Array, show

Finding = tuple[bool | None, str]
_MOST_PAIRS = 2**18


def _cell(index: Any) -> str:
    return f"p{('_' * int(max(index) > 9)).join(map(str, index))}"


def _minor(values: Array, entries: Any, slack: float) -> tuple[str, str]:
    """A determinant in symbols if it is small, and its value."""
    value = sympy.Matrix(values.tolist()).det()
    if len(values) > 3:
        return f"a {len(values)} × {len(values)} minor", show(float(value))
    content, formula = sympy.expand(sympy.Matrix(entries).det()).as_content_primitive()
    return tables.pretty(formula), show(float(value / content)) if slack else str(value / content)


def binomial_mixture(p: Array, k: int, slack: float) -> Finding:
    """The truncated moment problem: two Hankel matrices are positive semidefinite, and a third has rank at most k."""
    n = len(p) - 1
    q = np.array([p[i] / math.comb(n, i) for i in range(n + 1)])
    symbols = np.array([sympy.Symbol(f"p{i}") / math.comb(n, i) for i in range(n + 1)])
    for start in (0, 1):
        index = start + np.add.outer(*[np.arange((n - start) // 2 + 1)] * 2)
        if bad := _negative_minor(q[index], slack):
            formula, value = _minor(q[index[np.ix_(bad, bad)]], symbols[index[np.ix_(bad, bad)]], slack)
            return (
                False,
                (
                    f"Every mixture of binomials has {formula} ≥ 0 (a Hankel minor), and here it is "
                    f"{tables.pretty(value)}."
                ),
            )
    index = np.add.outer(np.arange(n // 2 + 1), np.arange((n + 1) // 2 + 1))
    rows, columns = tables.pivots(q[index], slack, k + 1)
    if len(rows) > k:
        formula, value = _minor(q[index[np.ix_(rows, columns)]], symbols[index[np.ix_(rows, columns)]], slack)
        return (
            False,
            f"With {count(k, 'component')}, {formula} = 0 (a Hankel minor), and here it is {tables.pretty(value)}.",
        )
    return True, f"Its Hankel matrices are positive semidefinite, and of rank at most {k}."


def _negative_minor(matrix: Array, slack: float) -> list[int]:
    """The rows of a negative principal minor, by symmetric elimination; none if the matrix is semidefinite."""
    taken: list[int] = []
    while True:
        diagonal, margin = np.diag(matrix), slack * 4 ** (len(taken) + 1)
        if diagonal.min() < -margin:
            return sorted([*taken, int(diagonal.argmin())])
        if diagonal.max() <= margin:
            i, j = np.unravel_index(abs(matrix).argmax(), matrix.shape)
            return sorted([*taken, int(i), int(j)]) if abs(matrix[i, j]) > 2 * margin else []
        taken.append(top := int(diagonal.argmax()))
        matrix = matrix - np.outer(matrix[top], matrix[top] / matrix[top, top])


def _flattenings(table: Array) -> Iterator[Array]:
    for size in range(1, table.ndim // 2 + 1):
        for axes in itertools.combinations(range(table.ndim), size):
            yield np.moveaxis(table, axes, range(size)).reshape(math.prod(table.shape[a] for a in axes), -1)


def independence_mixture(p: Array, k: int, slack: float) -> Finding:
    """Whether a table's nonnegative rank is at most k."""
    cells = np.arange(p.size).reshape(p.shape)
    for axis, size in enumerate(p.shape):  # a state that never occurs plays no part
        cells = cells.compress(np.moveaxis(p, axis, 0).reshape(size, -1).any(axis=1), axis)
    cells, flat = cells.squeeze(), p.ravel()
    if cells.ndim < 2 or k * max(cells.shape) >= cells.size:
        return True, f"Any table of this size is a mixture of {k}: one for each line along its longest axis."
    if cells.size > 1024:
        return None, ""
    rank = 0
    for index in _flattenings(cells):
        rows, columns = tables.pivots(flat[index], slack, k + 1)
        if (rank := max(rank, len(rows))) > k:
            block = index[np.ix_(rows, columns)]
            formula, value = _minor(
                flat[block],
                [[sympy.Symbol(_cell(np.unravel_index(i, p.shape))) for i in row] for row in block],
                slack,
            )
            whose = "the table" if cells.ndim == 2 else "each flattening"
            return (
                False,
                f"In the family, {whose} has rank at most {k}, so {formula} = 0. Here it is {tables.pretty(value)}.",
            )
    if rank == 1 or (cells.ndim == 2 and rank == 2):
        return True, f"It has rank {rank}, and up to 2 the rank is also the nonnegative rank."
    if rank == 2 and cells.size**2 * 2**cells.ndim <= 64 * _MOST_PAIRS:
        if _supermodular(flat[cells], slack):
            return True, "Its flattenings have rank 2, and it is supermodular in some order of the states."
        if k == 2:
            return (
                False,
                (
                    "Its flattenings have rank 2, but p(x) p(y) ≤ p(min(x, y)) p(max(x, y)) fails in "
                    "every order of the states."
                ),
            )
    # Zeros count only if the other cells are too large for the slack to stand in for one.
    clear = (flat[flat > slack].min() / k) ** 2 > 4 * slack
    if cells.ndim == 2 and clear and _needs_more_rectangles(flat[cells] > slack, k):
        return (
            False,
            f"Each component is positive on a rectangle, and no {k} rectangles of positive cells cover them all.",
        )
    return None, ""


def line_positions(matrix: Array) -> Array:
    """Where the rows of a matrix of rank 2, each scaled to sum 1, lie along their common line."""
    scaled = matrix / matrix.sum(axis=1, keepdims=True)
    return np.asarray(scaled[:, (scaled.max(axis=0) - scaled.min(axis=0)).argmax()])


def _supermodular(table: Array, slack: float) -> bool:
    """The test of Allman, Rhodes, Sturmfels and Zwiernik. Rank 2 leaves each axis just one order and its reverse."""
    for axis, size in enumerate(table.shape):
        table = table.take(
            np.argsort(line_positions(np.moveaxis(table, axis, 0).reshape(size, -1)), kind="stable"), axis
        )
    cells = np.indices(table.shape).reshape(table.ndim, -1)
    low, high = (
        np.ravel_multi_index(f(cells[:, :, None], cells[:, None]), table.shape)
        for f in (np.minimum, np.maximum)
    )
    for flips in itertools.product((1, -1), repeat=table.ndim - 1):
        p = table[(slice(None), *(slice(None, None, flip) for flip in flips))].ravel()
        rough = p.astype(float)
        gaps = np.outer(rough, rough) - rough[low] * rough[high]
        if gaps.max() <= 4 * slack + 1e-15 and (slack or (np.outer(p, p) <= p[low] * p[high]).all()):
            return True
    return False


def _needs_more_rectangles(positive: Array, k: int) -> bool:
    positive = positive if len(positive) <= positive.shape[1] else positive.T
    if len(positive) > 8:
        return False
    columns = {
        tuple(np.ravel(positive[list(rows)].all(axis=0)))
        for n in range(len(positive))
        for rows in itertools.combinations(range(len(positive)), n + 1)
    }
    rectangles = [np.outer(positive[:, np.array(c)].all(axis=1), c) for c in columns if any(c)]
    if math.comb(len(rectangles), k) > 200_000:
        return False
    return not any(
        (np.any(chosen, axis=0) == positive).all()
        for chosen in itertools.combinations(rectangles, min(k, len(rectangles)))
    )
