"""Whether an answer means the same as the expected one, whatever its form."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from pgmnb.core.numbers import is_number, is_symbolic
from pgmnb.core.verdict import Verdict
from pgmnb.cpds.base import CPD


def matches(answer: Any, expected: Any) -> bool:
    """Numbers match to three decimals (and to 2% if small), formulas up to algebra, and CPDs by their rows.

    >>> matches(0.1 + 0.2, 0.3), matches(0.419, 0.418819), matches(0.31, 0.3)
    (True, True, False)
    """
    if isinstance(expected, bool):
        return isinstance(answer, bool | np.bool_ | Verdict) and bool(answer) is expected
    if isinstance(expected, CPD):
        return isinstance(answer, CPD) and _same_rows(answer, expected)
    if isinstance(expected, set):
        items = [answer] if isinstance(answer, str) or not isinstance(answer, Iterable) else answer
        return set(map(str, items)) == expected
    if isinstance(expected, Mapping):
        given = {str(key): value for key, value in answer.items()} if isinstance(answer, Mapping) else {}
        return len(given) == len(expected) and all(matches(given.get(str(k)), v) for k, v in expected.items())
    if not is_number(expected):
        return str(answer).strip().casefold() == str(expected).casefold()
    if not is_number(answer):
        return False
    if is_symbolic(expected) or getattr(answer, "free_symbols", None):
        import sympy

        return bool(sympy.simplify(sympy.nsimplify(answer - expected, rational=True)) == 0)
    slack = 1e-9 if isinstance(expected, int) else min(6e-4, 0.02 * abs(expected))
    return math.isclose(
        answer, expected, abs_tol=slack + 1e-12, rel_tol=1e-3 * (not isinstance(expected, int))
    )


def _same_rows(answer: CPD, expected: CPD) -> bool:
    variables = {v.name: set(v.states) for v in (expected.child, *expected.parents)}
    if answer.child.name != expected.child.name or any(
        variables.get(v.name) != set(v.states) for v in (answer.child, *answer.parents)
    ):
        return False
    for states in itertools.product(*(parent.states for parent in expected.parents)):
        row = dict(zip(expected.named_parents, states))
        if not matches(answer.given({name: row[name] for name in answer.named_parents}), expected.given(row)):
            return False
    return True
