"""Expectation maximisation for one group of CPDs.

Every second step is extrapolated along the last two (Varadhan and Roland's SQUAREM). It is kept only
if it gains, so the objective never falls.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pgmnb.core.errors import ImpossibleEvidence, ModelError
from pgmnb.core.numbers import Array
from pgmnb.cpds.base import CPD
from pgmnb.learning.batches import Batches
from pgmnb.learning.data import Data
from pgmnb.learning.maximise import Learner
from pgmnb.learning.terms import Statistics

CPDs = dict[str, CPD]


@dataclass
class Run:
    cpds: CPDs
    log_likelihood: float
    history: list[float]  # of the log-likelihood plus any log prior
    converged: bool
    uninformed: dict[str, Array] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    collapsed: bool = False

    def described_by(self, learners: Mapping[str, Learner]) -> "Run":
        self.uninformed = {name: learner.uninformed.copy() for name, learner in learners.items()}
        self.notes = [note for learner in learners.values() for note in learner.notes]
        self.collapsed = any(learner.collapsed for learner in learners.values())
        return self


def refuse_impossible(logs: Array, data: Data, cpds: Mapping[str, CPD], why: str = "") -> None:
    if (rows := np.flatnonzero(logs == -np.inf)).size:
        variables = {v.name: v for cpd in cpds.values() for v in (*cpd.parents, cpd.child)}
        row = {name: column[rows[0]] for name, column in data.columns.items() if name in variables}
        seen = [
            f"{n}={variables[n].value(c)}"
            for n, c in row.items()
            if (c >= 0 if variables[n].discrete else c == c)
        ]
        raise ImpossibleEvidence(
            f"Row {data.labels[rows[:1]].tolist()[0]!r} is impossible{why}: {', '.join(seen[:12])}."
        )


FIXED = " under the deterministic CPDs and the fixed parameters"


def climb(
    batches: Batches,
    learners: Mapping[str, Learner],
    start: CPDs,
    max_iter: int,
    tolerance: float,
    tick: Callable[[], Any],
) -> Run:
    def expect(cpds: CPDs) -> tuple[float, float, Statistics]:
        logs, statistics = batches.expect(cpds)
        if cpds is start:
            refuse_impossible(logs, batches.data, cpds, FIXED)
        total = float(batches.data.weights @ logs)
        return (
            total + sum(learner.log_prior(cpds[name]) for name, learner in learners.items()),
            total,
            statistics,
        )

    def vectors(cpds: CPDs) -> list[Array]:
        return [learner.vector(cpds[name]) for name, learner in learners.items()]

    value, total, statistics = expect(start)
    run, before, reach = Run(start, total, [], False), None, 4.0
    values = [value]
    while len(run.history) < max_iter and not run.converged:
        plain = run.cpds | {
            name: learner.maximise(run.cpds[name], statistics[name]) for name, learner in learners.items()
        }
        step, found = plain, None
        if before is not None:
            first, second, third = before, vectors(run.cpds), vectors(plain)
            slopes, bends = (
                [b - a for a, b in zip(first, second)],
                [c - 2 * b + a for a, b, c in zip(first, second, third)],
            )
            length = min(reach, (sum(v @ v for v in slopes) / max(sum(v @ v for v in bends), 1e-300)) ** 0.5)
            if length > 1:
                try:
                    far = zip(learners.items(), first, slopes, bends)
                    leap = plain | {
                        n: own.at(plain[n], a + 2 * length * r + length**2 * v) for (n, own), a, r, v in far
                    }
                    found = expect(leap)
                except (ModelError, np.linalg.LinAlgError):  # the leap left the parameters' domain
                    found = None
                if found and found[0] >= value:
                    step, reach = leap, reach * (3 if length == reach else 1)
                else:
                    found, reach = None, max(length / 4, 2)
        # The step after a leap only settles it, and the two after that aim the next.
        before = vectors(run.cpds) if before is None and len(run.history) % 3 == 1 else None
        found = found or expect(step)
        if found[0] >= value:  # rounding alone can make a plain step lose
            (value, run.log_likelihood, statistics), run.cpds = found, step
        run.history.append(value)
        values.append(value)
        run.converged = len(values) > 3 and value - values[-4] <= tolerance * (1 + abs(value) / 1000)
        tick()
    return run.described_by(learners)
