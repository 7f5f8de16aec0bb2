"""Floats, fractions and SymPy expressions, side by side, without importing SymPy for floats."""

import enum
import math
import numbers
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pgmnb.core.errors import ModelError, listing

Array: TypeAlias = NDArray[Any]
Number: TypeAlias = Any  # a float, a Fraction or a SymPy expression
Seed: TypeAlias = "int | np.random.Generator | None"


class Arithmetic(enum.IntEnum):
    """Numbers of two kinds combine in the higher one. Whole numbers suit any."""

    WHOLE = 0
    FRACTION = 1
    FLOAT = 2
    SYMBOLIC = 3


def is_symbolic(value: object) -> bool:
    return hasattr(value, "free_symbols")


def is_number(value: object) -> bool:
    return isinstance(value, (float, int, np.bool_, numbers.Real)) or is_symbolic(value)


def number(value: Any, what: str) -> Number:
    """Check that a value is a finite number or a formula, and give it a plain type."""
    if is_symbolic(value):
        if value.free_symbols:
            return value
        if not value.is_real:
            raise ModelError(f"{what} must be a finite number, not {value!r}.")
        return Fraction(int(value.p), int(value.q)) if value.is_Rational else float(value)
    if isinstance(value, Fraction):
        return value
    if not is_number(value) or not math.isfinite(value):
        raise ModelError(
            f"{what} must be a finite number, not {float(value) if is_number(value) else value!r}."
        )
    return float(value)


def arithmetic_of(values: Iterable[Number]) -> Arithmetic:
    kind = Arithmetic.WHOLE
    for value in values:
        if isinstance(value, Fraction):
            kind = max(kind, Arithmetic.FRACTION)
        elif is_symbolic(value):
            return Arithmetic.SYMBOLIC
        elif value != int(value):
            kind = Arithmetic.FLOAT
    return kind


def as_array(values: Any) -> Array:
    """A read-only array: of floats, or of objects where the numbers are exact or symbolic."""
    array = np.array(values)
    if array.dtype == object and arithmetic_of(array.flat) in (Arithmetic.FRACTION, Arithmetic.SYMBOLIC):
        array = exact(array)
    else:
        array = array.astype(float, copy=False)
    array.flags.writeable = False
    return array


def _exact(value: Number) -> Number:
    if isinstance(value, float):
        # The fraction that was typed, 1/10, and not the float's binary expansion.
        typed = Fraction(value).limit_denominator(10**9)
        return typed if math.isclose(typed, value, rel_tol=1e-12) else Fraction(repr(value))
    return Fraction(value) if isinstance(value, int) else value


def exact(array: Array) -> Array:
    """The same numbers as fractions, formulas aside."""
    return np.asarray(np.frompyfunc(_exact, 1, 1)(array), dtype=object)


def tidy(value: Number) -> Number:
    """A result as the user should see it: a Python float, a fraction or a factored formula."""
    if is_symbolic(value):
        import sympy

        return sympy.factor(sympy.cancel(sympy.together(value)))
    return value.item() if isinstance(value, np.generic | np.ndarray) and not value.ndim else value


def tidy_all(array: Array) -> Array:
    return np.asarray(np.frompyfunc(tidy, 1, 1)(array), dtype=object) if array.dtype == object else array


def log(value: Number) -> Number:
    if is_symbolic(value):
        import sympy

        return sympy.log(value)
    if isinstance(value, Fraction):  # a tiny fraction may have no float
        return math.log(value.numerator) - math.log(value.denominator)
    return math.log(value)


def show(value: Number, digits: int = 4) -> str:
    """Format a number so that the text does not depend on the last bits of a float.

    >>> show(0.418819), show(Fraction(3, 10)), show(-0.0), show(123456.7)
    ('0.4188', '3/10', '0', '123457')
    """
    if isinstance(value, tuple):
        return f"({listing(show(item, digits) for item in value)})"
    if not isinstance(value, float | np.floating):
        return str(value)
    steady = float(f"{value:.10g}") + 0.0
    return f"{steady:.0f}" if 10**digits <= abs(steady) < 1e9 else f"{steady:.{digits}g}"


def whole(value: Any, least: int, what: str) -> int:
    """A count. It may be written as a float, such as 1e6."""
    if (
        isinstance(value, bool)
        or not isinstance(value, int | float | np.integer)
        or not value >= least
        or value % 1
    ):
        raise ModelError(f"{what} must be a whole number, {least} or more, not {value!r}.")
    return int(value)


def generator(seed: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ModelError(
            f"A seed is a whole number, 0 or more, or a NumPy Generator, not {seed!r}."
        ) from None
