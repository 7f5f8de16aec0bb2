"""Questions about a product of factors, safe against underflow and within the memory limit."""

import math
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from pgmnb.core import limits
from pgmnb.core.errors import ModelError, TooLarge
from pgmnb.core.limits import SAMPLE
from pgmnb.core.numbers import Array, Number, exact, is_symbolic, log, tidy, tidy_all
from pgmnb.factors.factor import Factor
from pgmnb.factors.plan import Plan, Run
from pgmnb.factors.semirings import LOG, TRUSTED

_EXACT_PRODUCTS = 3 * 10**6  # about ten seconds of fraction arithmetic


class Zero(Exception):
    """The product is zero everywhere. The caller knows what to blame."""


class PlanCache:
    """The most recent plans, by their scopes and sizes."""

    def __init__(self) -> None:
        self._plans: dict[Hashable, Plan] = {}

    def get(self, factors: Sequence[Factor], **options: Any) -> Plan:
        scopes = tuple([factor.scope for factor in factors])
        sizes: dict[Hashable, int] = {}
        for factor in factors:
            sizes.update(zip(factor.scope, factor.values.shape))
        key = (
            scopes,
            tuple(sizes.values()),
            tuple(options.get("keep", ())),
            tuple(options.get("maximise", ())),
        )
        plan = self._plans.pop(key, None) or Plan(scopes, sizes, **options)
        self._plans[key] = plan
        if len(self._plans) > 64:
            del self._plans[next(iter(self._plans))]
        return plan

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return PlanCache, ()


class Product:
    """Factors and their plan. With `exactly`, the numbers are fractions and formulas."""

    def __init__(self, factors: Sequence[Factor], plan: Plan, *, exactly: bool = False) -> None:
        self.factors, self.plan, self.exactly = factors, plan, exactly
        self.log_total: Number = None  # known after any question

    def run(self, record: bool = True, in_logs: bool = False) -> Run:
        """The forward pass: in plain floats if the result can be trusted, and otherwise in logarithms."""
        limits.require(self.plan.peak_bytes, "The exact answer", SAMPLE)
        if self.exactly:
            if self.plan.tree.products > _EXACT_PRODUCTS:
                raise TooLarge(
                    f"The answer needs {self.plan.tree.products:,} products of fractions or symbols, "
                    f"and the limit is {_EXACT_PRODUCTS:,}. Use floats for a network of this size."
                )
            arrays = [exact(factor.values) for factor in self.factors]
            run = self.plan.forward(arrays, record=record)
            if (total := tidy(run.total.sum())) == 0:
                raise Zero
            self.log_total = log(total)
            return run
        arrays = [f.values if f.values.dtype == float else f.values.astype(float) for f in self.factors]
        if not in_logs:
            run = self.plan.forward(arrays, record=record)
            if TRUSTED < (total := run.total.sum()) < math.inf:
                self.log_total = math.log(total)
                return run
            del run
        run = self.plan.forward([factor.in_logs() for factor in self.factors], LOG, record=record)
        self.log_total = float(np.logaddexp.reduce(run.total.ravel()))
        if self.log_total == -math.inf:
            raise Zero
        return run

    def total(self) -> Number:
        """The sum of the product. As a float it may underflow, which `log_total` does not."""
        run = self.run(record=False)
        if run.ring is LOG:
            return math.exp(self.log_total)
        return Fraction(1) if self.exactly and not self.factors else tidy(run.total.sum())

    def table(self) -> Array:
        """The product over the kept variables, summed over the others."""
        run = self.run(record=False)
        return np.exp(run.total) if run.ring is LOG else tidy_all(run.total)

    def joint(self) -> Array:
        """The normalised table over the kept variables."""
        run = self.run(record=False)
        return (
            np.exp(run.total - self.log_total) if run.ring is LOG else tidy_all(run.total / run.total.sum())
        )

    def derivatives(self, n: int, log_scale: float) -> list[Array]:
        """The derivative of the total over exp(log_scale), by the first n factors. The total may be zero."""
        limits.require(self.plan.peak_bytes, "The exact answer")
        if log_scale > math.log(TRUSTED):
            run = self.plan.forward([factor.values.astype(float) for factor in self.factors])
            found = run.backward(np.array(math.exp(-log_scale)), range(n))
            return [found[i] for i in range(n)]
        found = self.plan.forward([factor.in_logs() for factor in self.factors], LOG).backward(
            np.array(-log_scale), range(n)
        )
        return [np.exp(np.minimum(found[i], 700)) for i in range(n)]

    def marginals(self, keys: Iterable[Hashable]) -> list[Array]:
        """The normalised marginal of each variable, from one reverse pass."""
        plan, entries = self.plan, self.plan.tree.entries
        by_size = sorted(range(len(entries)), key=entries.__getitem__, reverse=True)
        home = {v: table for table in by_size for v in plan.tree.scopes[table]}  # the smallest that has each
        variables = [plan.number[key] for key in keys]
        run = self.run()
        found = run.backward(self._seed(run), {home[v] for v in variables})
        result = []
        for v in variables:
            table = home[v]
            flow = run.flow(table, found[table])
            if flow.ndim > 1:
                flow = np.add.reduce(
                    flow, tuple([axis for axis, u in enumerate(plan.scope(table)) if u != v])
                )
            result.append(tidy_all(flow) if self.exactly else flow)
        return result

    def _seed(self, run: Run) -> Array:
        return np.asarray(-self.log_total if run.ring is LOG else 1 / run.total[()], dtype=run.total.dtype)

    def argmax(self) -> dict[Hashable, int]:
        """The best values of the plan's maximised variables."""
        if any(is_symbolic(v) for f in self.factors if f.values.dtype == object for v in f.values.flat):
            raise ModelError("Which states are most probable depends on the symbols. Give them values first.")
        self.exactly = False
        chosen = self.run(in_logs=True).trace(lambda weights: weights.argmax(axis=1), 1, self.plan.maximised)
        return {key: int(values[0]) for key, values in chosen.items()}

    def sample(self, n: int, rng: np.random.Generator) -> dict[Hashable, Array]:
        """Independent draws of all the variables, in proportion to the product."""
        self.exactly = False
        run = self.run()

        def choose(weights: Array) -> Array:
            if run.ring is LOG:
                weights = np.exp(weights - weights.max(axis=1, keepdims=True))
            return draw(weights, len(weights), rng)

        return run.trace(choose, n)


def draw(weights: Array, n: int, rng: np.random.Generator) -> Array:
    """One position along the last axis for each of n rows of weights (or for one shared row)."""
    edges = np.cumsum(weights, axis=-1, dtype=float)
    # Strictly below the total, so that a state of weight zero is never drawn.
    return (edges[..., :-1] <= (rng.random(n) * edges[..., -1])[:, None]).sum(axis=-1)  # type: ignore[no-any-return]
