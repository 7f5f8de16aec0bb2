"""States and numbers as JSON, with their types. A formula is a tree of named steps, and is never parsed."""

import math
import sys
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np

from pgmnb.core.errors import FormatError
from pgmnb.core.numbers import is_symbolic
from pgmnb.core.variables import Continuous, Discrete, Variable

T = TypeVar("T")
_STEPS = ("Add", "Mul", "Pow", "exp", "log")
MOST_DEGREE = 1000


def dump(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return dump(value.tolist()) if value.dtype == object else value.tolist()
    if isinstance(value, np.generic):
        value = value.item()
    kind = type(value)
    if value is None or kind in (str, bool, int) or (kind is float and math.isfinite(value)):
        return value
    if kind is list:
        return list(map(dump, value))
    if kind is tuple:
        return {"tuple": dump(list(value))}
    if kind is float:
        return {"float": repr(value)}
    if kind is Fraction:
        return {"fraction": [value.numerator, value.denominator]}
    if "pandas" in sys.modules and kind is sys.modules["pandas"].Interval:  # the states that pandas.cut makes
        return {"interval": [dump(value.left), dump(value.right), value.closed]}
    if is_symbolic(value):
        return {"formula": _dump_formula(value)}
    raise FormatError(f"{value!r} cannot be saved. Use text, numbers, True and False, or tuples of those.")


def load(data: Any) -> Any:
    if isinstance(data, list):
        return list(map(load, data))
    if not isinstance(data, dict):
        return data
    match data:
        case {"tuple": [*items]}:
            return tuple(load(items))
        case {"float": "inf" | "-inf" as text}:
            return float(text)
        case {"fraction": [int(top), int(bottom)]}:
            return Fraction(top, bottom)
        case {"interval": [left, right, closed]}:
            import pandas as pd

            return pd.Interval(load(left), load(right), closed)
        case {"formula": tree}:
            return _load_formula(tree)[0]
    raise FormatError(f"{str(data)[:60]} is not a value.")


def _dump_formula(formula: Any) -> Any:
    if formula.is_Symbol and not formula.is_Dummy:
        return ["Symbol", formula.name, formula._assumptions_orig]
    if formula.is_Rational:
        return ["Rational", int(formula.p), int(formula.q)]
    if formula.is_Float:
        return ["Float", float(formula)]
    if (step := type(formula).__name__) not in _STEPS:
        raise FormatError(
            f"a formula may have sums, products, powers, exp and log, and {formula} is a {step}."
        )
    return [step, *map(_dump_formula, formula.args)]


def _load_formula(tree: Any) -> tuple[Any, float]:
    """The formula, and a bound on its degree, since a tower of powers would take for ever."""
    import sympy

    match tree:
        case ["Symbol", str(name), dict(assumptions)]:
            return sympy.Symbol(name, **assumptions), 1
        case ["Rational", int(top), int(bottom)] if bottom:
            return sympy.Rational(top, bottom), 1
        case ["Float", float(number)]:
            return sympy.Float(number), 1
        case [step, *arguments] if step in _STEPS:
            parts, degrees = zip(*map(_load_formula, arguments))
            # SymPy turns exp(n log x) into a power too.
            scale = (
                max((abs(n) for n in parts[-1].atoms(sympy.Number)), default=1)
                if step in ("Pow", "exp")
                else 1
            )
            if (degree := max(degrees) * max(scale, 1)) > MOST_DEGREE:
                raise FormatError(f"a formula has a power above the limit of {MOST_DEGREE:,}.")
            # Left unevaluated, a factored sum keeps its form.
            return getattr(sympy, step)(*parts, evaluate=step not in ("Add", "Mul")), degree
    raise FormatError(f"{str(tree)[:60]} is not a formula.")


def dump_variable(variable: Variable) -> dict[str, Any]:
    if not variable.discrete:
        return {"name": variable.name}
    on = {} if variable.on is None else {"on": dump(variable.on)}
    return {"name": variable.name, "states": dump(list(variable.states)), **on}


def load_variable(entry: dict[str, Any]) -> Variable:
    if "states" not in entry:
        return Continuous(entry["name"])
    return Discrete(entry["name"], load(entry["states"]), on=load(entry.get("on")))


def at(items: Sequence[T], position: Any) -> T:
    """Python would take -1 for the last item, and the file would be misread."""
    if type(position) is not int or not 0 <= position < len(items):
        raise FormatError(f"{position!r} is not a position among {len(items)}.")
    return items[position]
