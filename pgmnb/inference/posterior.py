"""A network together with evidence. Nothing is computed until it is asked for."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from pgmnb.core.distributions import Joint
from pgmnb.core.errors import ImpossibleEvidence, ModelError, TooLarge, listing
from pgmnb.core.numbers import Array, Number, Seed, is_symbolic, log, tidy
from pgmnb.core.objects import Drawable
from pgmnb.core.variables import Assignment, Name, Names, State, describe, merged, several
from pgmnb.cpds.collection import CPDSet
from pgmnb.factors.plan import Plan
from pgmnb.factors.product import Zero
from pgmnb.inference import sampling, sensitivity
from pgmnb.inference.discrete import Engine, Hard, Soft
from pgmnb.inference.elimination import Elimination, eliminate
from pgmnb.inference.evidence import Evidence, read_event
from pgmnb.inference.hybrid import HybridEngine
from pgmnb.inference.jeffrey import weights_for
from pgmnb.inference.marginals import Marginals
from pgmnb.inference.weighting import Estimate

if TYPE_CHECKING:
    import pandas as pd


class Posterior(Drawable):
    """What a network believes, given some evidence. Index it by a variable for that marginal."""

    __slots__ = ("_all", "_engine", "_evidence", "_soft")

    def __init__(self, engine: Engine, given: Assignment) -> None:
        self._engine = engine
        self._evidence = evidence = Evidence(engine.model, given)
        self._soft: Soft | None = None if evidence.soft or evidence.jeffrey else evidence.soft
        self._all: Marginals | None = None

    @property
    def model(self) -> CPDSet:
        """The network."""
        return self._engine.model

    @property
    def evidence(self) -> dict[str, State]:
        """What was given, by variable."""
        return dict(self._evidence.given)

    def given(self, evidence: Assignment | None = None, /, **keywords: State) -> "Posterior":
        """The posterior with further evidence."""
        return Posterior(self._engine, merged(merged(evidence, keywords), self.evidence))

    def prior(self) -> "Posterior":
        """The same network with no evidence."""
        return Posterior(self._engine, {})

    # Questions

    def __getitem__(self, variable: Name) -> Any:
        return self._marginals([self._engine.model.variable(variable).name])[variable]

    __iter__ = None  # without this, Python would try posterior[0], posterior[1], ...

    def marginals(self, variables: Names | None = None) -> Marginals:
        """The posterior of each variable, or of some. One pass gives them all."""
        if variables is None:
            return self._marginals(None)
        names = self.model.names(variables)
        return self._marginals(names).only(names)

    def _marginals(self, names: list[str] | None) -> Marginals:
        """At least these marginals."""
        if self._all is not None:
            return self._all
        engine = self._engine
        try:
            values = engine.marginals(self._evidence.hard, self._weights(), names)
        except Zero:
            raise self._impossible() from None
        whole = isinstance(values, np.ndarray)
        found = Marginals(engine.model._variables, values, engine.slices if whole else None)
        if whole or names is None:
            self._all = found
        return found

    def joint(self, *variables: Names) -> Any:
        """The joint distribution of several variables."""
        names = self.model.names([key for group in variables for key in several(group)])
        hard = self._evidence.hard
        found = tuple(self.model.variables[name] for name in names)
        with self._possible():
            if isinstance(self._engine, HybridEngine) and not all(variable.discrete for variable in found):
                return self._engine.gaussian_joint(hard, self._weights(), names)
            table = self._engine.joint(hard, self._weights(), [name for name in names if name not in hard])
        if not hard.keys().isdisjoint(names):
            full = np.zeros([variable.size for variable in found], table.dtype)
            full[tuple(hard.get(name, slice(None)) for name in names)] = table[()]
            table = full
        return Joint(found, table)

    def prob(self, event: Assignment | None = None, /, **keywords: State) -> Number:
        """The probability that some variables have these states, or are in these sets of states."""
        hard, soft = read_event(self.model, merged(event, keywords))
        with self._possible():
            weights = self._weights()
            below, log_below = self._engine.total(self._evidence.hard, weights) if self._evidence else (1, 0)
        try:
            above, log_above = self._engine.total(*_both(self._evidence.hard, weights, hard, soft))
        except Zero:
            return 0 * below if self._engine.exact else 0.0
        if isinstance(above, float) and min(above, below) < 1e-200:
            return min(math.exp(log_above - log_below), 1.0)
        return min(above / below, 1.0) if isinstance(above / below, float) else tidy(above / below)

    @property
    def log_evidence(self) -> Number:
        """The log of the evidence's probability, or density. Jeffrey evidence does not count towards it."""
        with self._possible():
            self._weights()
            soft, log_scale = _scaled(self._evidence.soft)
            return self._engine.log_evidence(self._evidence.hard, soft) + log_scale

    def mpe(self) -> dict[str, State]:
        """The most probable explanation: the jointly best states of all unobserved variables."""
        return self.map([name for name in self.model.variables if name not in self._evidence.hard])

    def map(self, *variables: Names) -> dict[str, State]:
        """The jointly most probable states of these variables, with the others summed out."""
        names = self.model.names([key for group in variables for key in several(group)])
        hard = self._evidence.hard
        with self._possible():
            best = {
                **self._engine.most_probable(hard, self._weights(), [n for n in names if n not in hard]),
                **hard,
            }
        return {name: self.model.variables[name].value(best[name]) for name in names}

    def plan(self, variables: Names | None = None) -> Plan:
        """The plan for these marginals, or for all. It shows its cost, and nothing is run."""
        hard = self._evidence.hard
        names = self.model.names(list(self.model.variables) if variables is None else variables)
        soft = {**self._evidence.soft, **self._evidence.jeffrey}
        return self._engine.product(
            self._engine.factors(self.model.ancestral([*names, *hard, *soft]), hard, soft)
        ).plan

    def steps(self, variable: Name, order: Names | None = None) -> Elimination:
        """Variable elimination for one marginal, step by step, in the given order or the plan's."""
        with self._possible():
            return eliminate(self._engine, self._evidence.hard, self._weights(), variable, order)

    def sample(self, n: int, seed: Seed = None) -> "pd.DataFrame":
        """Independent, exact draws from the posterior: a row for each, and a column for each variable."""
        self._numbers_only("Sampling")
        with self._possible():
            return sampling.sample(self._engine, self._evidence.hard, self._weights(), n, seed)

    def estimate(self, n: int = 100_000, seed: Seed = None) -> Estimate:
        """An approximate posterior by likelihood weighting, with standard errors."""
        self._numbers_only("Sampling")
        return Estimate(self.model, self._evidence, n, seed)

    def sensitivity(self, event: Assignment | None = None, /, **keywords: State) -> sensitivity.Sensitivity:
        """The derivative of an event's probability by every parameter."""
        asked, engine, evidence = merged(event, keywords), self._engine, self._evidence

        def query(model: CPDSet) -> Number:
            return Posterior(type(engine)(model, engine.plans), evidence.given).prob(asked)

        self._numbers_only("A sensitivity")
        probability = query(self.model)
        if evidence.jeffrey or isinstance(engine, HybridEngine):
            slopes = sensitivity.by_differences(self.model, query)
        else:
            given = evidence.hard, self._weights()
            try:
                both = _both(*given, *read_event(self.model, asked))
            except Zero:
                both = None
            slopes = sensitivity.by_reverse_pass(self.model, given, both, float(probability))
        label = f"P({describe(asked, 4)}{' | ' * bool(evidence)}{describe(evidence.given, 4)})"
        return sensitivity.Sensitivity(self.model, label, query, slopes)

    # Uncertain evidence

    def _weights(self) -> Soft:
        if self._soft is None:
            soft = _scaled(self._evidence.soft)[0]
            self._soft = self._match(soft) if self._evidence.jeffrey else soft
        return self._soft

    def _match(self, soft: dict[str, Array]) -> Soft:
        wanted = self._evidence.jeffrey
        weights = weights_for(self._engine.joint(self._evidence.hard, soft, list(wanted)), wanted)
        return soft | _scaled(dict(zip(wanted, weights)))[0]

    def _numbers_only(self, work: str) -> None:
        self.model.require_numbers(work)
        if any(
            is_symbolic(w)
            for weights in (*self._evidence.soft.values(), *self._evidence.jeffrey.values())
            for w in weights
        ):
            raise ModelError(f"{work} needs numbers, and the evidence has symbols.")

    # Impossible evidence

    @contextmanager
    def _possible(self) -> Iterator[None]:
        try:
            yield
        except Zero:
            raise self._impossible() from None

    def _impossible(self) -> ImpossibleEvidence:
        """Name a part of the evidence that is impossible by itself, as small as a few tries can make it."""
        evidence = self._evidence
        soft = {**evidence.soft, **{name: (p != 0).astype(float) for name, p in evidence.jeffrey.items()}}

        def impossible(names: list[str]) -> bool:
            try:
                self._engine.total(
                    *({n: kind[n] for n in names if n in kind} for kind in (evidence.hard, soft))
                )
            except Zero:
                return True
            except TooLarge:
                pass
            return False

        names = list(evidence.given)
        if evidence.jeffrey and not impossible(names):
            return ImpossibleEvidence(
                f"The Jeffrey evidence on {listing(evidence.jeffrey)} gives weight to an impossible state."
            )
        width, tries = max(len(names) // 2, 1), 0
        while width and tries < 60:
            for part in [names[i : i + width] for i in range(0, len(names), width)][: 60 - tries]:
                rest = [name for name in names if name not in part]
                tries += 1
                names = rest if rest and impossible(rest) else names
            width //= 2
        blamed = describe({name: evidence.given[name] for name in names})
        return ImpossibleEvidence(f"The evidence {blamed} is impossible: the network gives it probability 0.")

    def __repr__(self) -> str:
        head = f"Posterior given {describe(self._evidence.given)}" if self._evidence else "Prior"
        free = [name for name in self.model.variables if name not in self._evidence.hard]
        try:
            lines = repr(self.marginals(free[:40])).splitlines() if len(free) <= 200 else []
        except TooLarge as error:
            lines = [str(error)]
        more = len(free) - min(len(lines), 40)
        return "\n  ".join([head, *lines, *[f"{more:,} variables not shown"] * (more > 0)])


def _scaled(soft: Soft) -> tuple[dict[str, Array], Number]:
    """Weights with a maximum of 1, as the guard against underflow assumes, and the log of what was taken out."""
    peaks = {name: 1 if any(map(is_symbolic, weights)) else weights.max() for name, weights in soft.items()}
    if not all(peaks.values()):
        raise Zero
    return {name: soft[name] / peak for name, peak in peaks.items()}, sum(map(log, peaks.values()))


def _both(hard: Hard, soft: Soft, more_hard: Hard, more_soft: Soft) -> tuple[Hard, Soft]:
    """Two sets of evidence together. A hard value still has to pay its soft weight."""
    if any(hard.get(name, code) != code for name, code in more_hard.items()):
        raise Zero
    weights = {name: soft.get(name, 1) * more_soft.get(name, 1) for name in {**soft, **more_soft}}
    return {**hard, **more_hard}, weights  # type: ignore[return-value]
