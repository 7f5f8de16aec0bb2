"""The named commutative, associative operations that combine any number of inputs."""

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from numbers import Real
from typing import Any, NamedTuple

from pgmnb.core.errors import ModelError, not_found
from pgmnb.core.variables import Variable

OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "or": operator.or_,
    "and": operator.and_,
    "xor": operator.xor,
    "max": max,
    "min": min,
    "sum": operator.add,
    "count": operator.add,
}
LOGICAL = ("or", "and", "xor")


class Fold(NamedTuple):
    """An operation over some inputs: the operand that each of their states stands for."""

    name: str
    combine: Callable[[Any, Any], Any]
    operands: tuple[tuple[Any, ...], ...]
    results: dict[Any, int]  # the child's code for each result


def fold(name: str, inputs: Sequence[Variable], child: Variable) -> Fold:
    if name not in OPERATIONS:
        raise not_found("Deterministic", "named function", name, OPERATIONS)
    if not inputs:
        raise ModelError(f"{name!r} needs at least one parent for {child}.")
    if name in ("max", "min") and not all(isinstance(s, Real) for s in child.states):
        # Labels rank in the order of the child's states.
        ranks = tuple(tuple(map(child.code, variable.states)) for variable in inputs)
        return Fold(name, OPERATIONS[name], ranks, {code: code for code in range(child.size)})
    results = _flags(child, name) if name in LOGICAL else _numbers(child, name)
    return Fold(
        name, OPERATIONS[name], operands(name, inputs), {result: code for code, result in enumerate(results)}
    )


def operands(name: str, inputs: Sequence[Variable]) -> tuple[tuple[Any, ...], ...]:
    return tuple((_flags if name in (*LOGICAL, "count") else _numbers)(variable, name) for variable in inputs)


def _flags(variable: Variable, name: str) -> tuple[int, ...]:
    return (0, 1) if variable.on_code(repr(name)) else (1, 0)


def _numbers(variable: Variable, name: str) -> tuple[Any, ...]:
    if not all(isinstance(state, Real) for state in variable.states):
        raise ModelError(f"{name!r} needs numbers as states, and {variable!r} has others.")
    return tuple(map(decimal, variable.states))


def decimal(state: Any) -> Any:
    """A float as the decimal that was typed, so that 0.1 + 0.2 is the state 0.3 in any order."""
    return Fraction(f"{state:.14g}") if isinstance(state, float) else state


def plain(operand: Any) -> Any:
    """The inverse of `decimal`."""
    return float(operand) if isinstance(operand, Fraction) else operand
