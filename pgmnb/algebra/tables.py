"""Tables of probabilities in exact arithmetic. Floats are read as the decimals that were typed, with some slack."""

import math
import re
from fractions import Fraction
from typing import Any

import numpy as np

from pgmnb.core.errors import ModelError
from pgmnb.core.numbers import Array, exact, is_symbolic, number, show
from pgmnb.core.parameters import Interval

_SUBSCRIPTS, _POWERS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"), str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def nonnegative(values: Any, shape: tuple[int, ...] | None, what: str) -> Array:
    try:
        table = np.array(values, dtype=object)
    except ValueError:
        raise ModelError(f"The rows of {what} have different lengths.") from None
    if shape is not None and table.shape != shape and table.shape != (math.prod(shape),):
        raise ModelError(f"The shape of {what} is {table.shape}, and this family needs {shape}.")
    entries = [number(entry, f"Each entry of {what}") for entry in table.flat]
    if bad := [entry for entry in entries if is_symbolic(entry) or entry < 0]:
        raise ModelError(f"Each entry of {what} must be a number, 0 or more, not {show(bad[0])}.")
    return np.array(entries, dtype=object).reshape(table.shape if shape is None else shape)


def read(values: Any, shape: tuple[int, ...] | None, tolerance: float) -> tuple[Array, float]:
    """The table as fractions, and the slack that it gets: the tolerance if it had floats, and otherwise none."""
    table = nonnegative(values, shape, "the table")
    slack = (
        float(Interval(0).check(tolerance, "The tolerance"))
        if any(isinstance(p, float) and p % 1 for p in table.flat)
        else 0.0
    )
    table = exact(table)
    if abs((total := table.sum()) - 1) > (max(slack * table.size, 1e-12) if slack else 0):
        counts = " If these are counts, divide them by their total, or use fit()." * (total > 1.5)
        raise ModelError(f"Probabilities must sum to 1, and these sum to {show(float(total), 10)}.{counts}")
    return table, slack


def evaluate(polynomial: Any, point: Array) -> Fraction:
    import flint

    value = polynomial(*(flint.fmpq(x.numerator, x.denominator) for x in point))
    return Fraction(int(value.p), int(value.q))


def pivots(matrix: Array, slack: float, most: int | None = None) -> tuple[list[int], list[int]]:
    """The rows and columns of a largest nonzero minor, or of one of size `most`, by complete pivoting."""
    rest = matrix.astype(float) if slack else matrix
    rows, columns = list[int](), list[int]()
    while len(rows) != most and abs(rest).max() > slack * 2 ** (len(rows) + 1):
        i, j = map(int, np.unravel_index(abs(rest).argmax(), rest.shape))
        rest = rest - np.outer(rest[:, j], rest[i] / rest[i, j])
        rest[i], rest[:, j] = 0, 0
        rows, columns = [*rows, i], [*columns, j]
    return sorted(rows), sorted(columns)


def pretty(expression: Any) -> str:
    """
    >>> pretty("4*p0*p2 - p1**2")
    '4 p₀ p₂ − p₁²'
    """
    text = re.sub(r"\*\*(\d+)", lambda match: match[1].translate(_POWERS), str(expression))
    text = re.sub(
        r"\bp_?([\d_]+)", lambda match: "p" + match[1].translate(_SUBSCRIPTS).replace("_", ","), text
    )
    return text.replace("*", " ").replace("-", "−")
