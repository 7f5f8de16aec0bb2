"""Check an answer to one of the notebooks' exercises, without giving the answer away."""

from typing import Any

from pgmnb.checks.expectation import Expectation
from pgmnb.checks.meaning import meaning
from pgmnb.core.errors import not_found
from pgmnb.core.verdict import Verdict
from pgmnb.course.answers import EXERCISES


def check(exercise: str, answer: Any) -> Verdict:
    """Right, not yet right (with a hint), or undecided while the answer is still `...`."""
    if (exercise := str(exercise)) not in EXERCISES:
        raise not_found("The course", "exercise", exercise, EXERCISES)
    expected, why, hint, mistakes, form = EXERCISES[exercise]
    claim = f"Exercise {exercise}"
    if answer is ...:
        return Verdict(
            None, claim, "not answered yet", "Replace ... with your answer, and run the cell again."
        )
    if fault := Expectation.of(expected() if callable(expected) else expected, hint, mistakes).fault(
        meaning(answer)
    ):
        return Verdict(False, claim, "not yet", fault)
    if form and (fault := form(answer)):
        return Verdict(False, claim, "nearly", fault)
    return Verdict(True, claim, "right", why)
