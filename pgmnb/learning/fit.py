"""Fit a network: split it into groups that share no missing value, and fit each by the simplest exact means."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pgmnb.core.errors import ModelError, count, listing
from pgmnb.core.numbers import Array, Seed, generator, whole
from pgmnb.core.parameters import Interval
from pgmnb.core.progress import progress
from pgmnb.core.variables import several
from pgmnb.cpds.base import CPD
from pgmnb.cpds.collection import CPDSet
from pgmnb.cpds.noisy import NoisyGate
from pgmnb.cpds.rows import RowCPD
from pgmnb.factors.gaussian import without_point_masses
from pgmnb.learning import batches, em
from pgmnb.learning.data import Data, read
from pgmnb.learning.maximise import Learner, learner_for
from pgmnb.learning.relabel import canonical
from pgmnb.learning.result import Fit
from pgmnb.learning.terms import Examples

RESTARTS = 10
_TRIAL = 1000  # iterations; runs that still creep by then are on a flat ridge, so only the best goes on


@dataclass
class Settings:
    prior: float | Mapping[Any, float]
    fixed: str | Iterable[Any]
    restarts: int | None
    max_iter: int
    tolerance: float
    seed: Seed

    def __post_init__(self) -> None:
        if self.restarts is not None:
            self.restarts = whole(self.restarts, 1, "restarts")
        self.max_iter = whole(self.max_iter, 1, "max_iter")
        Interval(0).check(self.tolerance, "The tolerance")


def fit(model: CPDSet, table: Any, weights: Any, settings: Settings) -> Fit:
    model.require_numbers("Fitting")
    everything = read(table, model.variables, model.hidden | model.inner, weights)
    if not everything.columns:
        raise ModelError("The data holds no value for any of the network's variables.")
    empty = everything.empty_rows()
    used = ~empty if everything.unweighted else ~empty & (everything.weights > 0)
    if not used.any():
        raise ModelError("Every row with a positive weight is empty.")
    data = everything if used.all() else everything.take(used)
    flat, origins = model.flattened()
    learners = _learners(model, flat, origins, data, settings)

    rng = generator(settings.seed)
    with progress("Fitting") as tick:
        groups = [
            _fit_group(cpds, flat, data, learners, settings, rng, tick)
            for cpds in batches.independent_groups(flat, data)
        ]
    best = [runs[0] for runs in groups]
    fitted = {name: cpd for run in best for name, cpd in run.cpds.items() if name in learners}
    found = flat.with_numbers(fitted.values())
    movable = {name for name in fitted if learners[name].free.all()}
    if hidden := [name for run in best for name in run.cpds if name not in data.columns]:
        found = canonical(found, flat.cpds, hidden, movable)

    flags = {name: flagged for run in best for name, flagged in run.uninformed.items()}
    uninformed: list[str] = []
    for name, learner in learners.items():
        if (flagged := learner.free & flags.get(name, True)).any():
            uninformed += (
                f"{origins[name][0]}.{own}"
                for own in itertools.compress(origins[name][1].parameters, flagged)
            )
    notes = [note for run in best for note in run.notes]
    notes += [f"{count(int(empty.sum()), 'row')} with no value at all could add nothing."] * bool(empty.any())
    if loose := [name for name in hidden if not flat.variables[name].discrete and name in movable]:
        notes.append(
            f"The origin and scale of the hidden {listing(loose)} are arbitrary, unless parameters "
            "are fixed to set them."
        )

    total = sum(run.log_likelihood for run in best)
    history = np.zeros(max(len(run.history) for run in best))
    for run in best:
        history += run.history + run.history[-1:] * (len(history) - len(run.history))
    drops = sorted(
        runs[0].log_likelihood - run.log_likelihood
        for runs in groups
        for run in runs
        if run.converged and not run.collapsed
    )
    maxima = [
        total,
        *(total - b for a, b in itertools.pairwise([0.0, *drops]) if b - a > 1e-3 + 1e-7 * abs(total)),
    ]
    n_free = sum(_dimension(learner) for learner in learners.values())
    converged = all(run.converged for run in best)
    result = _restored(model, found, origins, fitted)
    return Fit(
        result,
        total,
        float(data.weights.sum()),
        n_free,
        tuple(history.tolist()),
        converged,
        tuple(uninformed),
        tuple(notes),
        tuple(maxima),
    )


def _learners(
    model: CPDSet, flat: CPDSet, origins: Mapping[str, tuple[str, CPD]], data: Data, settings: Settings
) -> dict[str, Learner]:
    """One for each CPD that has a parameter to move."""
    fixed = set[str]()
    for key in map(str, several(settings.fixed)):
        if key not in model:
            model.parameters[key]
        fixed.update((f"{key}.{own}" for own in model[key].parameters) if key in model else [key])
    given = (
        settings.prior if isinstance(settings.prior, Mapping) else dict.fromkeys(model.cpds, settings.prior)
    )
    priors = {
        model.variable(key).name: float(Interval(0).check(value, "A prior")) for key, value in given.items()
    }
    owners = [cpd.child.name for cpd in model for _ in (cpd.inside.leaves() if cpd.inside else [cpd])]
    scales = {name: data.scale(name) for name, variable in flat.variables.items() if not variable.discrete}
    learners = {}
    for cpd, owner in zip(flat, owners):
        prefix, original = origins[cpd.child.name]
        free = np.ones(len(cpd.rows) if isinstance(cpd, RowCPD) else len(cpd.parameters), bool)
        if fixed:
            free[:] = [f"{prefix}.{own}" not in fixed for own in original.parameters]
        if free.any():
            learners[cpd.child.name] = learner_for(cpd, free, priors.get(owner, 0.0), scales)
    return learners


def _dimension(learner: Learner) -> int:
    if isinstance(learner.start, RowCPD):
        return int(learner.free.sum()) * (learner.start.child.size - 1)
    return sum(learner.start.parameters[name].domain.dimension for name in learner.names)


def _fit_group(
    group: list[CPD],
    model: CPDSet,
    data: Data,
    everyone: Mapping[str, Learner],
    settings: Settings,
    rng: np.random.Generator,
    tick: Callable[[], Any],
) -> list[em.Run]:
    """The runs from each start, best first."""
    start = {cpd.child.name: cpd for cpd in group}
    learners = {name: everyone[name] for name in start if name in everyone}
    if len(group) == 1 and data.full.issuperset(group[0].scope) and not isinstance(group[0], NoisyGate):
        run = _fit_complete(group[0], data, model, learners.get(group[0].child.name))
        tick()
        return [run.described_by(learners)]

    def moved(share: float, all_: bool = True) -> em.CPDs:
        return start | {
            n: own.random(rng, share) for n, own in learners.items() if all_ or not own.is_interior()
        }

    batch = batches.Batches(list(moved(0.5).values()), data, model.rank)
    hidden = any(name not in data.columns for name in start)
    # Equal rows for a hidden variable's states are a fixed point of EM, so the first start is nudged too.
    starts = [
        moved(0.1, hidden),
        *(moved(1) for _ in range((settings.restarts or (RESTARTS if hidden else 1)) - 1)),
    ]
    trial = settings.max_iter if len(starts) == 1 else min(settings.max_iter, _TRIAL)
    runs = [em.climb(batch, learners, cpds, trial, settings.tolerance, tick) for cpds in starts]
    top = max((not run.collapsed, run.history[-1]) for run in runs)
    # Among equally good runs the first is kept, as it began at the user's own numbers.
    runs.sort(
        key=lambda run: (run.collapsed, 0 if run.history[-1] > top[1] - 1e-6 else -run.history[-1] + top[1])
    )
    if not (leader := runs[0]).converged and trial < settings.max_iter:
        runs[0] = em.climb(batch, learners, leader.cpds, settings.max_iter - trial, settings.tolerance, tick)
        runs[0].history[:0] = leader.history

    # A parameter that an EM step leaves alone, even from a random point, is one that the data do not touch.
    probe = moved(1)
    statistics = batch.expect(probe)[1]
    for name, learner in learners.items():
        prior, learner.prior = learner.prior, 0.0
        untouched = (
            learner.unmoved(probe[name], learner.maximise(probe[name], statistics[name])) & learner.free
        )
        learner.prior = prior
        runs[0].uninformed[name] |= untouched
        if untouched.any() and not prior:
            kept = itertools.compress(start[name].parameters.items(), untouched)
            runs[0].cpds[name] = (
                runs[0].cpds[name].with_parameters({own: parameter.value for own, parameter in kept})
            )
    return runs


def _fit_complete(cpd: CPD, data: Data, model: CPDSet, learner: Learner | None) -> em.Run:
    name = cpd.child.name
    *parents, child = columns = [data.columns[own] for own in cpd.scope]
    statistics: Any = None
    if lookup := batches.is_lookup([cpd], data):
        statistics = batches.count(cpd, data)
    elif learner and not cpd.discrete:
        start = learner.random(np.random.default_rng(0), 1)
        statistics = batches.Batches([start], data, model.rank).expect({name: start})[1][name]
    elif learner:
        statistics = Examples.of(columns, data.weights)
    if learner:
        cpd = learner.maximise(cpd, statistics)
    seen: Array = (
        cpd.rows[statistics > 0].astype(float) if lookup and isinstance(cpd, RowCPD) else np.zeros(1)
    )
    if seen.all():
        total = float(statistics[statistics > 0] @ np.log(seen))
    else:
        logs = np.broadcast_to(cpd.log_likelihoods(parents, child), len(data))
        em.refuse_impossible(logs, data, {name: cpd}, em.FIXED)
        total = float(data.weights @ without_point_masses(logs))
    return em.Run({name: cpd}, total, [total + (learner.log_prior(cpd) if learner else 0)], True)


def _restored(
    model: CPDSet, flat: CPDSet, origins: Mapping[str, tuple[str, CPD]], changed: Iterable[str]
) -> CPDSet:
    """The fitted numbers, back inside any encapsulated CPDs."""
    plain, values = [], {}
    for name in changed:
        prefix, original = origins[name]
        if model.cpds.get(name) is original:
            plain.append(flat[name])
        else:
            values.update(
                {
                    f"{prefix}.{own}": p.value
                    for own, p in zip(original.parameters, flat[name].parameters.values())
                }
            )
    return model.with_numbers(plain).with_parameters(values)
