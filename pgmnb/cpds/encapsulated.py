"""Conditional Bayesian networks, and CPDs that hide one inside them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pgmnb.core.distributions import Distribution, Joint
from pgmnb.core.errors import ModelError, count, listing
from pgmnb.core.numbers import Arithmetic, Array
from pgmnb.core.parameters import Parameters
from pgmnb.core.variables import Assignment, State, Variable, lookup, merged, new_names
from pgmnb.cpds.base import CPD, Columns, Context, Possible
from pgmnb.cpds.collection import CPDSet, Groups
from pgmnb.factors.factor import ROW, Auxiliary, Factor
from pgmnb.factors.product import PlanCache, Product


class ConditionalNetwork(CPDSet):
    """P(outputs | inputs), from CPDs for the outputs and for any encapsulated variables between.

    Put it in a `Network`, or in another conditional network, as a component. `renamed` makes
    further copies to use elsewhere.

    >>> import pgmnb as pg
    >>> power, motor, noise, heat = map(pg.binary, ["power", "motor", "noise", "heat"])
    >>> fan = pg.ConditionalNetwork(inputs=[power], outputs=[noise, heat], name="fan", cpds=[
    ...     pg.NoisyOr(motor, {power: 0.9}), pg.NoisyOr(noise, {motor: 0.5}), pg.NoisyOr(heat, {motor: 1})])
    >>> fan.given(power=1)[1, 1]
    0.45
    """

    title = "The conditional network"

    def __init__(
        self,
        inputs: Iterable[Variable],
        outputs: Iterable[Variable],
        cpds: Iterable[CPD | CPDSet],
        name: str | None = None,
    ) -> None:
        ends = [[end] if isinstance(end, Variable) else list(end) for end in (inputs, outputs)]
        if not ends[1] or not all(isinstance(v, Variable) for v in ends[0] + ends[1]):
            raise ModelError("The inputs and the outputs are lists of variables, with at least one output.")
        if len({v.name for v in ends[0] + ends[1]}) < len(ends[0] + ends[1]):
            raise ModelError(
                f"A variable is listed twice among the inputs and outputs: {listing(ends[0] + ends[1])}."
            )
        super().__init__(cpds, ends[0])
        if absent := [v for v in ends[1] if v.name not in self.cpds]:
            raise ModelError(f"The output {absent[0]} has no CPD.")
        self.outputs = tuple(map(self.variable, ends[1]))
        self.name = name or "+".join(map(str, self.outputs))
        if continuous := [v for v in self.variables.values() if not v.discrete]:
            raise ModelError(
                f"A conditional network holds discrete variables, and {continuous[0]} is continuous."
            )

    @property
    def encapsulated(self) -> list[str]:
        outputs = {variable.name for variable in self.outputs}
        return [name for name in self.cpds if name not in outputs]

    def given(self, values: Assignment | None = None, /, **keywords: State) -> Distribution | Joint:
        """The distribution of the output, or the joint one of several, for these inputs."""
        inputs = {variable.name: variable for variable in self.inputs}
        found = {
            lookup(inputs, key, self.name, "input"): value for key, value in merged(values, keywords).items()
        }
        if absent := [variable for variable in self.inputs if variable not in found]:
            raise ModelError(f"{self.name} needs a value for {listing(absent)}.")
        table = self.probabilities([variable.code(found[variable]) for variable in self.inputs])
        return Joint(self.outputs, table) if len(self.outputs) > 1 else Distribution(self.outputs[0], table)

    @cached_property
    def _plans(self) -> PlanCache:
        return PlanCache()

    def probabilities(self, columns: Columns) -> Array:
        """The outputs' distribution for each row of input codes. The rows are one more axis of the plan."""
        shape, names = np.broadcast_shapes(*map(np.shape, columns)), [v.name for v in self.outputs]
        flat = {v.name: np.broadcast_to(column, shape).ravel() for v, column in zip(self.inputs, columns)}
        constant = {
            name: int(codes[0]) for name, codes in flat.items() if len(codes) and (codes == codes[0]).all()
        }
        factors = self.factors(Context(constant))
        sizes = [variable.size for variable in self.outputs]
        n, width = math.prod(shape), max(1, 2**21 // sum(factor.values.size for factor in factors))
        parts = [np.empty((0, *sizes))]
        for start in range(0, n, width):
            rows = {name: codes[start : start + width] for name, codes in flat.items()}
            own = [
                Factor((ROW,), np.ones(min(width, n - start))),
                *(factor.by_row(rows) for factor in factors),
            ]
            plan = self._plans.get(own, keep=[ROW, *names], batch=ROW)
            parts.append(Product(own, plan, exactly=self.exact).table())
        return np.concatenate(parts).reshape(*shape, *sizes)

    def factors(self, context: Context) -> list[Factor]:
        # An inner variable ranks with its latest input, so inner chains follow the outer order.
        rank = {variable.name: context.rank.get(variable.name, 0) for variable in self.inputs}
        cpds = self.ancestral(variable.name for variable in self.outputs)
        for cpd in cpds:
            rank[cpd.child.name] = max([rank[name] for name in cpd.scope[:-1]], default=-1)
        seen = {
            v.name: context.observed[v.name]
            for v in (*self.inputs, *self.outputs)
            if v.name in context.observed
        }
        return [factor for cpd in cpds for factor in cpd.factors(Context(seen, rank))]

    def renamed(self, names: Mapping[Any, Any], name: str | None = None) -> "ConditionalNetwork":
        """A copy with other names for some variables. A new name may be a variable with the same states."""
        new = new_names({v.name: v for v in map(self.variable, names)}, names)
        inputs, outputs = (
            [v.renamed(new.get(v.name, v.name)) for v in ends] for ends in (self.inputs, self.outputs)
        )
        same = all(variable.name not in new for variable in self.outputs)
        copy = ConditionalNetwork(
            inputs, outputs, (cpd.renamed(new) for cpd in self), name or (self.name if same else None)
        )
        return copy._replace(groups={new.get(old, old): group for old, group in self.groups.items()})

    def prefixed(self, prefix: str) -> tuple[list[CPD], Groups]:
        """The CPDs, with the encapsulated variables named `prefix/variable`."""
        new = {name: f"{prefix}/{name}" for name in self.encapsulated}
        groups = {new.get(name, name): (prefix, *self.groups.get(name, ())) for name in self.cpds}
        return [cpd.renamed(new) for cpd in self], groups

    def as_component(self) -> tuple[list[CPD], Groups]:
        if len(self.outputs) == 1:
            return [Encapsulated(self.outputs[0], self.inputs, [CPDSet(self, self.inputs, self.groups)])], {}
        return self.prefixed(self.name)

    def _identity(self) -> tuple[Any, ...]:
        return *super()._identity(), self.outputs

    def __repr__(self) -> str:
        head = (
            f"ConditionalNetwork P({listing(self.outputs)} | {listing(self.inputs)}), "
            f"{count(self.n_parameters, 'parameter')}"
        )
        return "\n  ".join([head, *self.outline()])


class Encapsulated(CPD):
    """A CPD that is a conditional network inside. Its inner variables are summed out and stay private.

    >>> import pgmnb as pg
    >>> Q, heard, L = map(pg.binary, ["Q", "heard", "L"])
    >>> pg.Encapsulated(L, inputs=[Q], cpds=[pg.NoisyOr(heard, {Q: 0.8}), pg.NoisyOr(L, {heard: 0.5})]).given(Q=1)
    L: {0: 0.6, 1: 0.4}
    """

    inside: ConditionalNetwork

    def __init__(self, child: Variable, inputs: Iterable[Variable], cpds: Iterable[CPD | CPDSet]) -> None:
        super().__init__(child, inputs)
        self.inside = ConditionalNetwork(self.parents, [child], cpds)
        self.deterministic = all(cpd.deterministic for cpd in self._used)

    @property
    def _used(self) -> Sequence[CPD]:
        return self.inside.ancestral([self.child.name])

    def probabilities(self, columns: Columns) -> Array:
        return self.inside.probabilities(columns)

    def factors(self, context: Context) -> list[Factor]:
        public = set(self.scope)
        return [
            replace(
                factor,
                scope=tuple([k if k in public else Auxiliary(self.child.name, k) for k in factor.scope]),
            )
            for factor in self.inside.factors(context)
        ]

    def sample(self, columns: Columns, n: int, rng: np.random.Generator) -> Array:
        drawn = dict(zip(self.scope, columns))
        for cpd in self._used:
            drawn[cpd.child.name] = cpd.sample([drawn[name] for name in cpd.scope[:-1]], n, rng)
        return np.asarray(drawn[self.child.name])

    def _forward(self, possible: Possible) -> dict[str, frozenset[int]]:
        """The codes that each inner variable can reach from the inputs' possible ones."""
        reached = {name: possible[name] for name in self.named_parents}
        for cpd in self._used:
            reached[cpd.child.name] = frozenset(range(cpd.child.size))
            reached[cpd.child.name] = cpd.support(reached).get(cpd.child.name, reached[cpd.child.name])
        return reached

    def relevant_parents(self, possible: Possible) -> set[str]:
        reached, needed = self._forward(possible), {self.child.name}
        for cpd in reversed(self._used):
            if cpd.child.name in needed:
                needed |= cpd.relevant_parents(reached)
        return needed & self.named_parents.keys()

    def support(self, possible: Possible) -> dict[str, frozenset[int]]:
        return {self.child.name: possible[self.child.name] & self._forward(possible)[self.child.name]}

    @cached_property
    def parameters(self) -> Parameters:
        return self.inside.parameters

    def with_parameters(self, values: Mapping[str, Any], /) -> Self:
        return self._replace(inside=self.inside.with_parameters(values))

    @property
    def n_parameters(self) -> int:
        return self.inside.n_parameters

    @cached_property
    def arithmetic(self) -> Arithmetic:
        return self.inside.arithmetic

    def renamed(self, names: Mapping[Any, Any]) -> Self:
        own = new_names({v.name: v for v in (*self.parents, self.child)}, names)
        inside = self.inside.renamed(own)
        return super().renamed(own)._replace(inside=inside)
