"""`pgmnb check`: a student's own run of the visible checks, from top to bottom."""

import contextlib
from collections.abc import Mapping

from pgmnb.core.errors import FormatError
from pgmnb.grading import rewriting
from pgmnb.grading.marking import trouble
from pgmnb.grading.master import Question, heading
from pgmnb.grading.notebooks import Notebook
from pgmnb.grading.rebuild import Step
from pgmnb.grading.running import Runs
from pgmnb.grading.worker import Outcome


def own_run(
    notebook: Notebook, runs: Runs, files: Mapping[str, bytes], folder: str = ""
) -> dict[Question, str | None]:
    """For each question, what went wrong: nothing if its checks pass, and None if it has none."""
    questions, steps = {"": Question("", "", 0)}, []
    for cell in notebook.cells:
        with contextlib.suppress(FormatError):  # a student's own heading
            if question := heading(cell):
                questions[question.label] = questions.pop(question.label, question)
        if cell.kind == "code":
            role = "check" if rewriting.has_checks(cell.source) else "answer"
            steps.append(Step(role, next(reversed(questions)), rewriting.without_installs(cell.source)))
    if len(questions) == 1:
        raise FormatError("it has no questions, so it is not an assignment")
    outcomes = [*runs.run(steps, files, folder), *[Outcome(stopped="was not reached in time")] * len(steps)]
    found: dict[Question, str | None] = {}
    for label, question in questions.items():
        own = [
            (step.role, trouble(outcome)) for step, outcome in zip(steps, outcomes) if step.question == label
        ]
        checked = any(role == "check" for role, _ in own)
        found[question] = next((problem for _, problem in own if problem), "" if checked else None)
    return found
