"""Whether two meanings agree. The answer's side may be any data at all, as a student's kernel sent it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal, localcontext
from typing import Any

import numpy as np

from pgmnb.checks import probes
from pgmnb.checks.meaning import DIGITS, Meaning
from pgmnb.core.numbers import Array

_COLLECTIONS = ("set", "list")
# For each kind of expected value: its name in a message, and the kinds of answer that can equal it.
KINDS = {
    "truth": ("True or False", ("truth",)),
    "number": ("a number", ("number", "formula")),
    "interval": ("a number", ("number",)),
    "formula": ("a SymPy formula", ("formula", "number")),
    "text": ("some text", ("text", "number")),
    "set": ("a set", (*_COLLECTIONS, "text", "number", "formula")),
    "list": ("a list", ("list", "distribution")),
    "mapping": ("a mapping", ("mapping", "distribution")),
    "distribution": ("a distribution", ("distribution", "mapping", "list")),
    "joint": ("a joint distribution", ("joint",)),
    "density": ("a continuous distribution", ("density",)),
    "cpd": ("a CPD", ("cpd",)),
    "network": ("a network", ("network",)),
    "mixture": ("a mixture", ("mixture",)),
    "sem": ("an SEM", ("sem",)),
}
# A type as the expected value asks only for the answer's form.
TYPES = {
    "bool": ("True or False", ("truth",)),
    "float": ("a number", ("number",)),
    "int": ("a whole number", ("number",)),
    "str": ("some text", ("text",)),
    "Expr": KINDS["formula"],
    "set": ("a set", _COLLECTIONS),
    "list": ("a list", _COLLECTIONS),
    "dict": KINDS["mapping"],
    "Mixture": KINDS["mixture"],
}


def wrong_form(answer: Meaning, expected: Meaning) -> str:
    """What the answer ought to be, if it is not even that."""
    if expected["kind"] != "type":
        name, kinds = KINDS[expected["kind"]]
        return "" if answer.get("kind") in kinds else name
    if (wanted := expected["value"]) not in TYPES:
        return "" if wanted in answer["types"] else f"{'an' if wanted[0] in 'AEIO' else 'a'} {wanted}"
    name, kinds = TYPES[wanted]
    return "" if answer["kind"] in kinds and (wanted != "int" or answer["value"] % 1 == 0) else name


@dataclass(frozen=True)
class Comparison:
    tolerance: float | None = None
    up_to: str | None = None

    def agrees(self, answer: Meaning, expected: Meaning) -> bool:
        try:
            return self._same(answer, expected)
        except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
            return False  # another shape, other names, or no number

    def _same(self, answer: Meaning, expected: Meaning) -> bool:
        kind = expected["kind"]
        if kind == "list" and self.up_to == "order":
            return answer["kind"] in _COLLECTIONS and Comparison(self.tolerance)._paired(
                answer["value"], expected["value"]
            )
        if wrong_form(answer, expected):
            return False
        if "parts" in expected:
            return answer.get("axes", {}).keys() == expected.get("axes", {}).keys() and self._same(
                answer["parts"], expected["parts"]
            )
        if "axes" in expected:
            return self._cpds(answer, expected) if kind == "cpd" else self._joints(answer, expected)
        given, wanted = answer.get("value", ""), expected["value"]
        if "formula" in (kind, answer["kind"]) and kind not in ("set", "type"):
            return self._formulas(answer, expected)
        match kind:
            case "number":
                return self._close(np.array(float(given)), np.array(wanted), expected["whole"])
            case "interval":
                return float(wanted[0]) <= float(given) <= float(wanted[1])
            case "truth":
                return given is wanted
            case "text":
                return bool(wanted == (given if answer["kind"] == "text" else f"{given:g}"))
            case "set":
                items = given if answer["kind"] in _COLLECTIONS else [answer]
                return self._paired(list({repr(item): item for item in items}.values()), wanted)
            case "mixture":
                return self._paired(given, wanted)
            case "list" | "mapping" | "distribution":
                return self._entries(answer, expected)
        return bool(kind == "type")

    def _close(self, given: Array, wanted: Array, whole: bool = False) -> bool:
        """Any honest rounding passes: to three figures, or to three decimals if that is within 2%."""
        size = abs(wanted)
        figures = 0.6 * 10 ** (np.ceil(np.log10(np.maximum(size, 1e-300))) - 3)
        usual = 0 if whole else np.maximum(figures, np.minimum(6e-4, 0.02 * size))
        slack = usual if self.tolerance is None else self.tolerance
        return bool((abs(given - wanted) <= slack + 1e-12 * (1 + size)).all())

    def _formulas(self, answer: Meaning, expected: Meaning) -> bool:
        with localcontext(prec=DIGITS):
            given, wanted = (
                list(map(Decimal, m["value"] if m["kind"] == "formula" else [m["value"]] * probes.POINTS))
                for m in (answer, expected)
            )
            if self.up_to == "scale":
                i = wanted.index(max(wanted, key=abs))
                given = [value * wanted[i] / given[i] for value in given]
            exact = answer.get("exact") and expected.get("exact")
            slack = Decimal(self.tolerance or (1e-45 if exact else 1e-9)) * max(map(abs, wanted))
            return all(abs(a - b) <= slack for a, b in zip(given, wanted, strict=True))

    def _entries(self, answer: Meaning, expected: Meaning) -> bool:
        given, wanted = answer["value"], expected["value"]
        if isinstance(given, list) or isinstance(wanted, list):
            given, wanted = (list(v.values()) if isinstance(v, dict) else v for v in (given, wanted))
            return all(self._same(a, b) for a, b in zip(given, wanted, strict=True))
        absent = {"kind": "number", "value": 0} if expected["kind"] == "distribution" else {}
        return given.keys() <= wanted.keys() and all(
            self._same(given.get(k, absent), b) for k, b in wanted.items()
        )

    def _paired(self, given: Sequence[Meaning], wanted: Sequence[Meaning]) -> bool:
        """Whether the items match one to one. With a tolerance, taking the first match could miss that."""
        if len(given) != len(wanted):
            return False
        fits = [[j for j, b in enumerate(wanted) if self.agrees(a, b)] for a in given]
        if all(len(row) == 1 for row in fits):
            return len({row[0] for row in fits}) == len(wanted)
        from scipy.optimize import linear_sum_assignment

        misses = np.array([[j not in row for j in range(len(wanted))] for row in fits])
        return not misses[linear_sum_assignment(misses)].any()

    def _tables(self, given: Array, wanted: Array) -> bool:
        if object not in (given.dtype, wanted.dtype):
            return self._close(given, wanted)
        cells = (
            [
                cell if isinstance(cell, dict) else {"kind": "number", "value": cell, "whole": False}
                for cell in pair
            ]
            for pair in np.broadcast(given, wanted)
        )
        return all(self._same(a, b) for a, b in cells)

    def _joints(self, answer: Meaning, expected: Meaning) -> bool:
        """Variables that the answer adds are its own scaffolding, and are summed out."""
        if not expected["axes"].keys() <= answer["axes"].keys():
            return False
        axes = {**answer["axes"], **expected["axes"]}
        extra = tuple(i for i, name in enumerate(axes) if name not in expected["axes"])
        given = _aligned(answer, axes)
        return self._tables(given.sum(extra, keepdims=True) if extra else given, _aligned(expected, axes))

    def _cpds(self, answer: Meaning, expected: Meaning) -> bool:
        """A parent that makes no difference may be there or not."""
        axes = {**answer["axes"], **expected["axes"]}
        if answer["child"] != expected["child"] or any(
            sorted(axes[n]) != sorted(s) for n, s in answer["axes"].items()
        ):
            return False
        if "table" in answer and "table" in expected and math.prod(map(len, axes.values())) <= 2**22:
            return self._tables(_aligned(answer, axes), _aligned(expected, axes))
        given, wanted = _probed(answer), _probed(expected)
        return all(
            self._close(np.array(given.get(k, 0), float), np.array(wanted.get(k, 0), float))
            for k in {*given, *wanted}
        )


def _aligned(table: Meaning, axes: dict[str, list[str]]) -> Array:
    """The table with these axes and these orders of states. An axis that it lacks has length 1."""
    own = table["axes"]
    array = np.array(table["table"]).reshape([len(states) for states in own.values()])
    for i, (name, states) in enumerate(own.items()):
        if len(states) != len(axes[name]):
            raise ValueError(name)
        place = {state: code for code, state in enumerate(states)}
        array = array.take([place[state] for state in axes[name]], i)
    array = array.transpose([list(own).index(name) for name in axes if name in own])
    return array.reshape([len(states) if name in own else 1 for name, states in axes.items()])


def _probed(cpd: Meaning) -> dict[str, Any]:
    if "probes" in cpd:
        return dict(cpd["probes"])
    *parents, (_, states) = cpd["axes"].items()
    rows = _aligned(cpd, cpd["axes"])[tuple(probes.state_codes(*parent) for parent in parents)]
    return dict(zip(states, rows.T))
