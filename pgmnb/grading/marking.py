"""From runs to marks. A question scores only if every one of its checks reports a right answer."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from pgmnb.checks.expectation import Expectation
from pgmnb.core.errors import FormatError, listing
from pgmnb.grading import rewriting
from pgmnb.grading.master import Master
from pgmnb.grading.notebooks import Notebook
from pgmnb.grading.rebuild import Rebuilt, Step, masters_steps, rebuild
from pgmnb.grading.running import Runs
from pgmnb.grading.worker import Outcome

Key = dict[int, list[Expectation]]  # by the check's cell in the master
# These often mean that the code worked for the student, with something that the notebook does not hold.
_ENVIRONMENT = ("ModuleNotFoundError", "FileNotFoundError", "StdinNotImplementedError")


class Mark(NamedTuple):
    points: float | None  # None where a person must decide
    reason: str  # for the student
    doubt: str  # for the instructor
    work: list[tuple[str, str]]  # the student's cells and their outputs, each with its kind


def trouble(outcome: Outcome) -> str:
    if outcome.stopped:
        return f"The code {outcome.stopped}."
    if not outcome.error:
        return ""
    name, message = outcome.error
    if name == "StdinNotImplementedError":
        return "The code waits for input(), and nobody is there to type."
    message = re.sub(r"\(\d+\.py, line", "(line", message)  # the kernel's own name for the cell
    return message if name == "CheckFailed" else f"{name}: {message}"


def make_key(master: Master, runs: Runs) -> Key:
    """Run the master, to learn what each check expects."""
    steps, key = masters_steps(master), {}
    outcomes = runs.run(steps, master.files)
    if len(outcomes) < len(steps):
        raise FormatError(f"{master.path.name} could not be run to its end.")
    for step, outcome in zip(steps, outcomes):
        where = f"{master.path.name}: cell {step.number}"
        if problem := trouble(outcome):
            lost = problem.startswith(("FileNotFoundError", "ModuleNotFoundError"))
            advice = " Name the files that it needs in a code cell, as in '### FILES: data.csv'." * lost
            raise FormatError(f"{where} fails. {problem}{advice}")
        reports = [json.loads(report) for report in outcome.reports]
        key[step.number] = [Expectation(*report["key"]) for report in reports]
        for i, (expectation, report) in enumerate(zip(key[step.number], reports), 1):
            if fault := expectation.fault(report["answer"]):
                raise FormatError(
                    f"{where}: the solution of question {step.question} fails check {i}. {fault}"
                )
    for label in master.questions:
        if (checks := master.of(label, "check")) and not any(key[part.number] for part in checks):
            raise FormatError(f"{master.path.name}: the checks of question {label} never call pg.expect.")
    return key


def mark(master: Master, key: Key, rebuilt: Rebuilt, outcomes: Sequence[Outcome]) -> dict[str, Mark]:
    done = list(zip(rebuilt.steps, [*outcomes, *[None] * len(rebuilt.steps)]))
    return {label: _mark(master, key, rebuilt, label, done) for label in master.questions}


def _mark(master: Master, key: Key, rebuilt: Rebuilt, label: str, everything: list[tuple[Step, Any]]) -> Mark:
    done = [pair for pair in everything if pair[0].question == label]
    doubt, work = rebuilt.doubts.get(label, ""), [("writing", text) for text in rebuilt.writing[label]]
    own = [(step, outcome or Outcome()) for step, outcome in done if step.role in ("answer", "helper")]
    for step, outcome in own:
        work += [
            ("code", step.source),
            *outcome.outputs,
            *[("error", trouble(outcome))] * bool(trouble(outcome)),
        ]
    if not master.of(label, "check"):
        if label in rebuilt.attempted or doubt:
            return Mark(None, "", "" if label in rebuilt.attempted else doubt, work)
        return Mark(0, "There is no answer yet.", "", work)
    if any(outcome is None for _, outcome in done):
        return Mark(None, "The notebook's run ended before this question.", "the run ended before it", work)
    faults = [trouble(outcome) for step, outcome in own if step.role == "answer" and outcome.stopped]
    faults += [_fault(key, step, outcome) for step, outcome in done if step.role == "check"]
    judged = master.judged.get(label, {})
    last = max(i for i, (step, _) in enumerate(done) if step.role == "check")
    if not any(faults):
        reused = {name for name, in_use in judged.items() if in_use}
        if reused and (stale := reused - _names_set(done[:last])):
            return Mark(None, "", f"{listing(sorted(stale))} may be left over from an earlier cell", work)
        return Mark(master.questions[label].points, "", "", work)
    for step, outcome in own:
        if step.role == "answer" and outcome.error and not outcome.stopped:
            faults.insert(0, trouble(outcome))
            if not doubt and outcome.error[0] in ("NameError", *_ENVIRONMENT):
                doubt = f"it raised {trouble(outcome)[:80]}"
    if judged.keys() & _names_set(done[last:]):
        doubt = doubt or "it is answered again below its check"
    if any(fault.startswith("NameError") for fault in faults):
        before = (
            outcome for _, outcome in everything[: everything.index(done[last])] if outcome and outcome.error
        )
        if cause := next((outcome for outcome in before if outcome.error[0] in _ENVIRONMENT), None):
            doubt = f"an earlier cell raised {trouble(cause)[:80]}"
    return Mark(None if doubt else 0, next(filter(None, faults)), doubt, work)


def _names_set(done: list[tuple[Step, Outcome]]) -> set[str]:
    """What the student's own cells assign, of those that ran to their end."""
    ran = (step for step, outcome in done if step.role in ("answer", "helper") and not trouble(outcome))
    return {name for step in ran for name in rewriting.names_set(step.source)}


def _fault(key: Key, step: Step, outcome: Outcome) -> str:
    expectations = key[step.number]
    for expectation, report in zip(expectations, outcome.reports):
        try:
            fault = expectation.fault(json.loads(report)["answer"])
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
            fault = expectation.hint or "The answer could not be read."
        if fault:
            return fault
    if outcome.error and outcome.error[0] not in ("NameError", "CheckFailed") and not outcome.stopped:
        # The error's message could show a hidden input.
        hint = "".join(expectation.hint for expectation in expectations[len(outcome.reports) :][:1])
        return f"Checking the answer raised {outcome.error[0]}. {hint}".strip()
    return trouble(outcome) or "The checks did not finish." * (len(outcome.reports) != len(expectations))


class Trial:
    """A notebook that is run at once, and marked when the key is ready."""

    def __init__(self, master: Master, runs: Runs, notebook: Notebook) -> None:
        self.master, self.rebuilt = master, rebuild(master, notebook)
        self.outcomes = runs.run(self.rebuilt.steps, master.files)

    def marks(self, key: Key) -> dict[str, Mark]:
        return mark(self.master, key, self.rebuilt, self.outcomes)


def proven_key(master: Master, runs: Runs) -> Key:
    """The key, once the master's own solutions have earned full marks against it as a submission."""
    keying, trial = (
        runs.start(make_key, master, runs),
        runs.start(Trial, master, runs, master.copy(solved=True)),
    )
    key = keying.result()
    for label, found in trial.result().marks(key).items():
        if master.of(label, "check") and found.points != master.questions[label].points:
            raise FormatError(
                f"{master.path.name}: question {label} passes in one run and fails in another. "
                f"Seed whatever is random in it. {found.reason}"
            )
    return key
