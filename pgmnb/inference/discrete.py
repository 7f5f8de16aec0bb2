"""Exact queries on discrete variables: choose the factors, and choose the cheaper route.

A query either gets its own plan, over just the factors that it needs, or reuses one compiled plan
for the whole network in which the evidence is a set of indicator vectors.
"""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pgmnb.core import limits
from pgmnb.core.errors import TooLarge
from pgmnb.core.numbers import Arithmetic, Array, arithmetic_of
from pgmnb.core.variables import Code
from pgmnb.cpds.base import CPD, Context
from pgmnb.cpds.collection import CPDSet
from pgmnb.factors import direct
from pgmnb.factors.compiled import Compiled, workspace_bytes
from pgmnb.factors.factor import Auxiliary, Factor
from pgmnb.factors.plan import PLANNING_TIME, Plan
from pgmnb.factors.product import PlanCache, Product
from pgmnb.factors.semirings import TRUSTED
from pgmnb.factors.workspace import Numbers

Hard = Mapping[str, Code]
Soft = Mapping[str, Array]

_QUERY_TIME = 2.5 * PLANNING_TIME  # for each variable of a query that gets its own plan
_WHOLE_FACTORS = 6000  # beyond this, compiling the whole network is not worth the wait


class Plans:
    """What all networks of one structure can share, whatever their numbers."""

    def __init__(self) -> None:
        self.cache = PlanCache()
        self.time_spent = 0.0  # by the cost model, on queries with their own plans
        self.tried_whole = False
        self.whole: Compiled | None = None
        self.order: dict[Hashable, None] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Plans, ()


class Engine:
    """Answers for one set of CPDs. Impossible evidence raises `Zero`."""

    def __init__(self, model: CPDSet, plans: Plans) -> None:
        self.model, self.plans = model, plans
        self.exact = model.exact

    # A plan of the query's own

    def factors(self, cpds: Iterable[CPD], hard: Hard, soft: Soft) -> list[Factor]:
        context, unseen = Context(hard, self.model.rank), hard.keys().isdisjoint
        found = [f if unseen(f.scope) else f.sliced(hard) for cpd in cpds for f in cpd.factors(context)]
        if not soft:
            return found
        return found + [Factor((name,), weights).sliced(hard) for name, weights in soft.items()]

    def product(self, factors: list[Factor], **options: Any) -> Product:
        present = {key for factor in factors for key in factor.scope}
        if not all(isinstance(key, str) for key in present):
            options["positions"] = positions(factors, self.model.rank)
        if not options.keys() & {"keep", "maximise"} and self.plans.order.keys() >= present:
            options["known"] = self.plans.order
        return Product(factors, self.plans.cache.get(factors, **options), exactly=self._exact(factors))

    def _exact(self, factors: list[Factor]) -> bool:
        formulas = (f.values.flat for f in factors if f.values.dtype == object)
        return self.exact or any(arithmetic_of(values) is Arithmetic.SYMBOLIC for values in formulas)

    def needed(self, hard: Hard, soft: Soft, targets: Sequence[str]) -> list[Factor]:
        """The factors that the targets need: those of their ancestors, and of the evidence's."""
        cpds = self.model.ancestral([*targets, *hard, *soft])
        self.plans.time_spent += _QUERY_TIME * len(cpds)
        factors = self.factors(cpds, hard, soft)
        cut = targets and hard and len(targets) + len(hard) + 30 < len(cpds)
        return _connected(factors, targets) if cut else factors

    def query(self, hard: Hard, soft: Soft, targets: Sequence[str], **options: Any) -> Product:
        return self.product(self.needed(hard, soft, targets), **options)

    def _direct(self, factors: list[Factor], targets: Sequence[str]) -> tuple[float, list[Array]] | None:
        return None if self.exact else direct.marginals(factors, targets)

    def total(self, hard: Hard, soft: Soft) -> tuple[Any, Any]:
        """The probability of the evidence, and its logarithm."""
        if (found := self._from_whole(hard, soft, (), reverse=False)) and found[0] > TRUSTED:
            return found[0], math.log(found[0])
        return self._total(self.needed(hard, soft, ()))

    def log_evidence(self, hard: Hard, soft: Soft) -> Any:
        return self.total(hard, soft)[1]

    def _total(self, factors: list[Factor]) -> tuple[Any, Any]:
        if found := self._direct(factors, ()):
            return found[0], math.log(found[0])
        product = self.product(factors)
        return product.total(), product.log_total

    def marginals(
        self, hard: Hard, soft: Soft, targets: Sequence[str] | None
    ) -> "Mapping[str, Array] | Array":
        """The targets' marginals by name, or those of all variables end to end, as in `slices`."""
        if (found := self._from_whole(hard, soft, targets)) and found[1] is not None:
            return found[1]
        free = [name for name in (self.model.cpds if targets is None else targets) if name not in hard]
        result = self._own_marginals(hard, soft, free)
        for name in hard if targets is None else hard.keys() & targets:
            result[name] = np.zeros(self.model.variable(name).size, object if self.exact else float)
            result[name][hard[name]] = 1
        return result

    def _own_marginals(self, hard: Hard, soft: Soft, targets: list[str]) -> dict[str, Array]:
        """One plan for all the targets, unless it is cheaper to take the unobserved leaves one by one."""
        together, refusal = None, None
        try:
            if len(targets) < _WHOLE_FACTORS // 10 or self._n_links(targets) < 4 * _WHOLE_FACTORS:
                factors = self.needed(hard, soft, targets)
                if found := self._direct(factors, targets):
                    return dict(zip(targets, found[1]))
                together = self.product(factors)
        except TooLarge as error:
            refusal = error
        budget = together.plan.tree.time if together and limits.fits(together.plan.peak_bytes) else math.inf
        parts = self._apart(hard, soft, targets, budget) if budget > 0.05 else None
        if parts is None:
            if refusal:
                raise refusal
            parts = [(targets, together or self.query(hard, soft, targets))]
        return {name: p for names, product in parts for name, p in zip(names, product.marginals(names))}

    def _n_links(self, targets: list[str]) -> int:
        return sum(len(self.model.cpds[name].parents) for name in targets)

    def _apart(
        self, hard: Hard, soft: Soft, targets: list[str], budget: float
    ) -> list[tuple[list[str], Product]] | None:
        always = {cpd.child.name for cpd in self.model.ancestral([*hard, *soft])}
        left, groups = set(targets), []
        for name in sorted(left - always, key=self.model.rank.__getitem__, reverse=True):
            if name in left:
                above = [cpd.child.name for cpd in self.model.ancestral([name])]
                groups.append([n for n in above if n in left and n not in always])
                left.difference_update(groups[-1])
                budget -= _QUERY_TIME * len(always.union(above))
        groups += [[name for name in targets if name in left]] if left else []
        if len(groups) < 2 or budget < 0:
            return None
        parts, slow = [], 0.0
        for names in groups:
            parts.append((names, product := self.query(hard, soft, names)))
            slow += product.plan.tree.time
            if slow > budget:
                return None
            limits.require(product.plan.peak_bytes, f"The exact posterior of {names[-1]}", limits.SAMPLE)
            if slow * len(groups) / len(parts) > 600 and len(parts) >= 3:
                raise TooLarge(
                    f"These posteriors need {len(groups):,} separate plans and over ten minutes. "
                    "Ask for just the ones that you need, with marginals([...])."
                )
        return parts

    def joint(self, hard: Hard, soft: Soft, targets: Sequence[str]) -> Array:
        entries = math.prod([self.model.variables[name].size for name in targets])
        limits.require(24 * entries, f"A joint distribution of {len(targets)} variables")
        return self.query(hard, soft, targets, keep=targets).joint()

    def most_probable(self, hard: Hard, soft: Soft, targets: Sequence[str]) -> dict[str, Any]:
        """The jointly best codes of the targets, with everything else summed out."""
        cpds = self.model.ancestral([*targets, *hard, *soft])
        fixed, factors = {*targets, *hard}, self.factors(cpds, hard, soft)
        settled = {cpd.child.name for cpd in cpds if fixed.issuperset(cpd.scope)}
        private = (key for factor in factors for key in factor.scope if isinstance(key, Auxiliary))
        maximise = dict.fromkeys(
            [*targets, *(key for key in private if key.determined and key.owner in settled)]
        )
        product = self.product(factors, maximise=list(maximise))
        best = product.argmax()
        return {name: best[name] for name in targets}

    # The compiled plan of the whole network

    @cached_property
    def slices(self) -> dict[str, slice]:
        ends = np.cumsum([variable.size for variable in self.model.variables.values()]).tolist()
        return {name: slice(start, end) for name, start, end in zip(self.model.variables, [0, *ends], ends)}

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.model.variables)}

    def _whole_factors(self) -> list[Factor]:
        indicators = {name: np.ones(variable.size) for name, variable in self.model.variables.items()}
        return self.factors((), {}, indicators) + self.factors(self.model, {}, {})

    def _compile(self) -> None:
        self.plans.tried_whole = True
        cpds = self.model
        if not all(cpd.child.discrete for cpd in cpds) or self._n_links(list(cpds.cpds)) > _WHOLE_FACTORS:
            return
        try:
            factors = self._whole_factors()
            sizes = {key: n for factor in factors for key, n in zip(factor.scope, factor.values.shape)}
            sweep = positions(factors, self.model.rank) if len(sizes) > len(cpds) else None
            plan = Plan([factor.scope for factor in factors], sizes, positions=sweep, runs=10)
        except TooLarge:
            return
        self.plans.order = dict.fromkeys(plan.order)
        # Where arithmetic outweighs planning, slicing out the evidence gains more than compiling.
        if plan.tree.time < 2 * _QUERY_TIME * len(sizes) and limits.fits(workspace_bytes(plan)):
            self.plans.whole = Compiled(plan, len(cpds))

    @cached_property
    def _numbers(self) -> Numbers:
        assert self.plans.whole
        return self.plans.whole.bind(
            [factor.values.astype(float, copy=False) for factor in self._whole_factors()]
        )

    def _from_whole(
        self, hard: Hard, soft: Soft, targets: Sequence[str] | None, reverse: bool = True
    ) -> tuple[float, Array | None] | None:
        plans = self.plans
        if self.exact or (soft and any(weights.dtype == object for weights in soft.values())):
            return None
        # Compile once the queries so far have cost as much as one on the whole network would.
        if not plans.tried_whole and plans.time_spent >= 0.999 * _QUERY_TIME * len(self.model):
            self._compile()
        whole = plans.whole
        if whole is None or not limits.fits(whole.n_bytes):
            return None
        doubtful = targets is not None and whole.time > _QUERY_TIME * (len(targets) + len(hard))
        if doubtful and whole.time > _QUERY_TIME * len(
            self.model.ancestral([*(targets or ()), *hard, *soft])
        ):
            return None
        place = self._places
        findings = [(place[name], code) for name, code in hard.items()]
        weights = [(place[name], own) for name, own in soft.items()] if soft else ()
        return whole.run(self._numbers, findings, weights, reverse)


def positions(factors: list[Factor], rank: Mapping[Any, int]) -> dict[Hashable, float]:
    """Each variable's rank. An auxiliary comes just after the last variable that it meets."""
    found: dict[Hashable, float] = {}
    for factor in factors:
        last = max([rank.get(key, 0) for key in factor.scope], default=0)
        for key in factor.scope:
            found[key] = rank[key] if key in rank else max(found.get(key, 0), last + 0.5)
    return found


def _connected(factors: list[Factor], targets: Sequence[str]) -> list[Factor]:
    """Drop the parts that the evidence cuts off from the targets, unless they could be zero."""
    holders: dict[Hashable, list[int]] = {}
    for i, factor in enumerate(factors):
        for key in factor.scope:
            holders.setdefault(key, []).append(i)
    kept: set[int] = set()

    def spread(start: list[int]) -> None:
        while start:
            if (i := start.pop()) not in kept:
                kept.add(i)
                for key in factors[i].scope:
                    start += holders.pop(key, ())

    spread([i for name in targets for i in holders.get(name, ())])
    spread([i for i, factor in enumerate(factors) if i not in kept and not factor.values.all()])
    return [factor for i, factor in enumerate(factors) if i in kept]
