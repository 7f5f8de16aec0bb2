"""`expect`: the check that assignments are written with."""

import copy
import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from pgmnb.checks.compare import KINDS, Comparison, wrong_form
from pgmnb.checks.meaning import Meaning, meaning
from pgmnb.core.errors import CheckFailed, ModelError, listing
from pgmnb.core.numbers import is_number
from pgmnb.core.verdict import Verdict

BLANK = "There is no answer yet."
MIME = "application/vnd.pgmnb.answer+json"


class Expectation(NamedTuple):
    """All that a check knows, as plain data."""

    expected: Meaning
    hint: str
    mistakes: list[tuple[Meaning, str]]
    tolerance: float | None
    up_to: str | None

    @classmethod
    def of(
        cls,
        expected: Any,
        hint: str = "",
        mistakes: Any = (),
        tolerance: float | None = None,
        up_to: str | None = None,
        inputs: list[Any] | None = None,
    ) -> "Expectation":
        if up_to not in (None, "scale", "order"):
            raise ModelError(f"up_to is 'scale' or 'order', not {up_to!r}.")
        if tolerance is not None and not (is_number(tolerance) and tolerance >= 0):
            raise ModelError(f"A tolerance is a number, 0 or more, not {tolerance!r}.")
        if inputs == []:
            raise ModelError("With no inputs, any function would pass.")
        wanted = _observed(expected, inputs)
        if wanted["kind"] not in (*KINDS, "type"):
            raise ModelError(
                "A function is checked on some inputs=[...]."
                if callable(expected)
                else f"A check cannot expect a value of type {type(expected).__name__}."
            )
        pairs = mistakes.items() if isinstance(mistakes, Mapping) else mistakes
        known = [(_observed(wrong, inputs), str(text)) for wrong, text in pairs]
        return cls(wanted, str(hint), known, None if tolerance is None else float(tolerance), up_to)

    def fault(self, answer: Meaning) -> str:
        """Nothing for a right answer, and otherwise a hint that leaves the expected value out."""
        comparison = Comparison(self.tolerance, self.up_to)
        if comparison.agrees(answer, self.expected):
            return ""
        if answer.get("kind") == "blank":
            return BLANK + " A function must return its result." * bool(answer.get("none"))
        for wrong, text in self.mistakes:
            if comparison.agrees(answer, wrong):
                return text
        form = wrong_form(answer, self.expected)
        if self.expected["kind"] == "interval":
            form = f"a number in {self.expected['shown']}"
        if form:
            return f"The answer should be {form}. {self.hint}".strip()
        return self._slip(answer) or self.hint or "That is not the expected answer."

    def _slip(self, answer: Meaning) -> str:
        """A fault in how the answer is written, where a hint about the method would mislead."""
        given, wanted = answer.get("value"), self.expected.get("value")
        if isinstance(given, float) and isinstance(wanted, float) and self.tolerance is None:
            rounded = not self.expected["whole"] and given == float(f"{wanted:.2g}")
            return "That is close. Give at least three significant figures." * rounded
        known = self.expected.get("symbols", ())
        strange = [name for name in answer.get("symbols", ()) if known and name not in known]
        # Only where a symbol is lacking too, as one that should have cancelled is a fault of method.
        if strange and not set(known) <= set(answer["symbols"]):
            return f"Use the question's own symbols, and not {listing(strange, 4)[:80]}."
        return ""


def _observed(value: Any, inputs: list[Any] | None) -> Meaning:
    """The value or, if it is a function and there are inputs, the list of its results."""
    if inputs is None or not callable(value):
        return meaning(value)
    fresh = map(copy.deepcopy, inputs)  # a right function may still use up its arguments
    results = [value(*given) if isinstance(given, tuple) else value(given) for given in fresh]
    return meaning(None if all(result is None or result is ... for result in results) else results)


def _answer(answer: Any, inputs: list[Any] | None) -> Meaning:
    if inputs is not None and not callable(answer) and answer is not ...:
        raise CheckFailed("The answer should be a function.")
    return _observed(answer, inputs)


def expect(
    answer: Any,
    expected: Any,
    /,
    hint: str = "",
    *,
    mistakes: Any = (),
    tolerance: float | None = None,
    up_to: str | None = None,
    inputs: Iterable[Any] | None = None,
) -> Verdict:
    """Check an answer by its meaning, and raise `CheckFailed` with a hint if it is wrong.

    `expected` is a value, or just a form: a type or an `Interval`. `mistakes` pairs known wrong
    answers with hints of their own. `tolerance` is absolute. `up_to` is "scale", for a polynomial,
    or "order", for a list. With `inputs`, the answer is a function to call on each, a tuple being
    its arguments, and `expected` is a function too, or the list of results.

    >>> import pgmnb as pg
    >>> pg.expect(0.333, 1 / 3)
    Check: passed.
    >>> pg.expect(lambda n: 2 * n, [2, 4, 8], "Try three parents.", inputs=[1, 2, 3])
    Traceback (most recent call last):
    pgmnb.core.errors.CheckFailed: Try three parents.
    """
    listed = None if inputs is None else list(inputs)
    expectation = Expectation.of(expected, hint, mistakes, tolerance, up_to, listed)
    if fault := expectation.fault(_answer(answer, listed)):
        raise CheckFailed(fault)
    return Verdict(True, "Check", "passed", "")


# The grader puts one of the next two in the place of each `expect`.


def report(answer: Any, /, inputs: Iterable[Any] | None = None) -> None:
    """In a submission: send the answer out. The expected value never enters this kernel."""
    _publish({"answer": _answer(answer, None if inputs is None else list(inputs))})


def record(
    answer: Any, expected: Any, /, hint: str = "", *, inputs: Iterable[Any] | None = None, **options: Any
) -> None:
    """In the master: send out what is expected."""
    listed = None if inputs is None else list(inputs)
    _publish(
        {"answer": _answer(answer, listed), "key": Expectation.of(expected, hint, inputs=listed, **options)}
    )


def _publish(data: dict[str, Any]) -> None:
    from IPython.display import publish_display_data

    publish_display_data({MIME: json.dumps(data)})  # type: ignore[no-untyped-call]
