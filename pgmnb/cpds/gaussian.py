"""Continuous children: the linear Gaussian CPD, and one of those for each state of some discrete parents."""

import itertools
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from pgmnb.core.densities import Density, log_normal
from pgmnb.core.errors import ModelError, listing
from pgmnb.core.numbers import Arithmetic, Array, is_symbolic
from pgmnb.core.parameters import Interval, Parameter, Parameters
from pgmnb.core.variables import Assignment, State, Variable, describe, merged
from pgmnb.cpds.base import CPD, Columns
from pgmnb.cpds.contexts import gather_parents
from pgmnb.cpds.table import configuration
from pgmnb.factors.gaussian import POINT_MASS, agrees


class LinearForm(NamedTuple):
    """One row for each configuration of the discrete parents, the last varying fastest."""

    intercepts: Array
    weights: Array  # a column for each continuous parent
    sds: Array


class Gaussian(CPD):
    """A normal child whose mean is linear in its continuous parents. The discrete ones come first."""

    discrete = False
    continuous_parents = True
    arithmetic = Arithmetic.FLOAT
    holds_objects = False

    @cached_property
    def switches(self) -> tuple[Variable, ...]:
        return tuple(parent for parent in self.parents if parent.discrete)

    @cached_property
    def linear_form(self) -> LinearForm:
        raise NotImplementedError

    def names_in(self, case: int) -> tuple[str, list[str | None], str]:
        """The parameters of one row of the form: its intercept, its weights and its spread."""
        raise NotImplementedError

    def case_of(self, columns: Columns) -> Any:
        case = 0
        for parent, column in zip(self.switches, columns):
            case = case * parent.size + np.asarray(column, int)
        return case

    def mean_and_sd(self, columns: Columns) -> tuple[Any, Any]:
        form, case = self.linear_form, self.case_of(columns)
        mean = form.intercepts[case]
        for i, column in enumerate(columns[len(self.switches) :]):
            mean = mean + form.weights[case, i] * column
        return mean, form.sds[case]

    def given(self, values: Assignment | None = None, /, **keywords: State) -> Density:
        mean, sd = self.mean_and_sd(self._row(merged(values, keywords)))
        return Density(self.child, float(mean), float(sd) ** 2)

    def probabilities(self, columns: Columns) -> Array:
        raise ModelError(f"{self.child} is continuous, so it has a density and no table.")

    def log_likelihoods(self, columns: Columns, child: Any) -> Array:
        mean, sd = self.mean_and_sd(columns)
        if np.all(sd):
            return log_normal(child, mean, sd)
        at_point = np.where(agrees(child, mean), POINT_MASS, -np.inf)
        return np.where(sd > 0, log_normal(child, mean, np.where(sd > 0, sd, 1)), at_point)

    def sample(self, columns: Columns, n: int, rng: np.random.Generator) -> Array:
        mean, sd = self.mean_and_sd(columns)
        return np.asarray(mean + sd * rng.standard_normal(n))


class LinearGaussian(Gaussian):
    """child = intercept + the sum of weight times parent + normal noise.

    Give the noise as `sd` or as `var`; the parameter takes that name. It may be zero.

    >>> import pgmnb as pg
    >>> X, V, Y = map(pg.Continuous, "XVY")
    >>> pg.LinearGaussian(Y, {X: 1, V: 1}, sd=0.5).given(X=2, V=1)
    Y: normal, mean 3, sd 0.5
    """

    def __init__(
        self,
        child: Variable,
        weights: Mapping[Any, float] | None = None,
        *,
        intercept: float = 0,
        sd: float | None = None,
        var: float | None = None,
    ) -> None:
        weights = {} if weights is None else weights
        if not hasattr(weights, "items"):
            raise ModelError(
                f"The weights of {child} map each parent to a number. Name the rest: intercept=, sd=."
            )
        super().__init__(child, list(weights))
        if self.switches:
            raise ModelError(
                f"{self.switches[0]} is discrete. CLG gives {child} a linear Gaussian for each state."
            )
        if (sd is None) == (var is None):
            raise ModelError(f"Give the noise of {child} as either sd= or var=.")
        self._spread = "sd" if var is None else "var"
        self._numbers = (0.0,) * (len(weights) + 2)
        values = [intercept, *weights.values(), sd if var is None else var]
        self.__dict__["_numbers"] = self._changed(dict(zip(self._places, values)))

    @cached_property
    def _places(self) -> dict[str, int]:
        names = ["intercept", *(f"weight[{parent}]" for parent in self.parents), self._spread]
        return {name: i for i, name in enumerate(names)}

    def _parameter(self, name: str) -> Parameter:
        return Parameter(
            self._numbers[self._places[name]], Interval(0) if name == self._spread else Interval()
        )

    @cached_property
    def parameters(self) -> Parameters:
        return Parameters(self.label, self._places, self._parameter)

    def _changed(self, values: Mapping[str, Any]) -> tuple[float, ...]:
        numbers = list(self._numbers)
        for name, value in values.items():
            known = self._parameter(name) if name in self._places else self.parameters[name]
            if is_symbolic(checked := known.domain.check(value, f"{self.child}.{name}")):
                raise ModelError(f"{self.child}.{name} must be a number: Gaussian CPDs hold no symbols.")
            numbers[self._places[name]] = float(checked)  # type: ignore[arg-type]
        return tuple(numbers)

    def with_parameters(self, values: Mapping[str, Any], /) -> Self:
        return self._replace(_numbers=self._changed(values))

    @cached_property
    def linear_form(self) -> LinearForm:
        intercept, *weights, spread = self._numbers
        sd = spread if self._spread == "sd" else spread**0.5
        return LinearForm(np.array([intercept]), np.array([weights]), np.array([sd]))

    def names_in(self, case: int) -> tuple[str, list[str | None], str]:
        intercept, *weights, spread = self._places
        return intercept, list(weights), spread


class CLG(Gaussian):
    """The conditional linear Gaussian: a `LinearGaussian` for each configuration of the discrete `parents`.

    The cases may use different continuous parents.

    >>> import pgmnb as pg
    >>> D, Y = pg.binary("D"), pg.Continuous("Y")
    >>> pg.CLG(Y, {0: pg.LinearGaussian(Y, sd=1), 1: pg.LinearGaussian(Y, intercept=2, sd=3)}, parents=[D])
    CLG P(Y | D), 4 parameters
      intercept[D=0] = 0
      sd[D=0] = 1
      intercept[D=1] = 2
      sd[D=1] = 3
    """

    def __init__(
        self, child: Variable, cases: Mapping[Any, LinearGaussian], parents: Iterable[Variable]
    ) -> None:
        if not hasattr(cases, "items") or not all(
            isinstance(c, LinearGaussian) and c.child == child for c in cases.values()
        ):
            raise ModelError(
                f"The cases of {child} map the discrete parents' states to a LinearGaussian for {child}."
            )
        switches = [parents] if isinstance(parents, Variable) else list(parents)
        used = gather_parents(child, (parent for case in cases.values() for parent in case.parents), None)
        if not switches or not all(isinstance(parent, Variable) and parent.discrete for parent in switches):
            raise ModelError(
                f"List the discrete parents of {child}, and no others: its cases name the continuous ones."
            )
        super().__init__(child, [*switches, *used])
        found = {configuration(switches, key, self.label): case for key, case in cases.items()}
        for key in itertools.islice(self.configurations(), len(found) + 1):
            if key not in found:
                raise ModelError(f"{child} lacks the case {describe(dict(zip(switches, key)))}.")
        self.cases = tuple(found[key] for key in self.configurations())

    def configurations(self) -> Iterable[tuple[State, ...]]:
        return itertools.product(*(parent.states for parent in self.switches))

    @cached_property
    def _labels(self) -> list[str]:
        return [
            listing((f"{p}={s}" for p, s in zip(self.switches, key)), 99) for key in self.configurations()
        ]

    def _name(self, case: int, own: str) -> str:
        return f"{own[:-1]}, {self._labels[case]}]" if own.endswith("]") else f"{own}[{self._labels[case]}]"

    @cached_property
    def _places(self) -> dict[str, tuple[int, str]]:
        return {self._name(i, own): (i, own) for i, case in enumerate(self.cases) for own in case.parameters}

    @cached_property
    def parameters(self) -> Parameters:
        def find(name: str) -> Parameter:
            case, own = self._places[name]
            return self.cases[case].parameters[own]

        return Parameters(self.label, self._places, find)

    def with_parameters(self, values: Mapping[str, Any], /) -> Self:
        changes: dict[int, dict[str, Any]] = {}
        for name, value in values.items():
            checked = self._checked(name, self.parameters[name], value)
            case, own = self._places[name]
            changes.setdefault(case, {})[own] = checked.value
        return self._replace(
            cases=tuple(
                c.with_parameters(changes[i]) if i in changes else c for i, c in enumerate(self.cases)
            )
        )

    @cached_property
    def linear_form(self) -> LinearForm:
        inputs = self.parents[len(self.switches) :]
        weights = np.zeros((len(self.cases), len(inputs)))
        for row, case in zip(weights, self.cases):
            row[[inputs.index(parent) for parent in case.parents]] = case.linear_form.weights[0]
        intercepts, _, sds = zip(*(case.linear_form for case in self.cases))
        return LinearForm(np.concatenate(intercepts), weights, np.concatenate(sds))

    def names_in(self, case: int) -> tuple[str, list[str | None], str]:
        intercept, _, spread = self.cases[case].names_in(0)
        weights = [
            self._name(case, f"weight[{parent}]") if parent in self.cases[case].parents else None
            for parent in self.parents[len(self.switches) :]
        ]
        return self._name(case, intercept), weights, self._name(case, spread)

    def relevant_parents(self, possible: Any) -> set[str]:
        open_ = np.ravel(self.case_of(np.ix_(*(sorted(possible[parent.name]) for parent in self.switches))))
        return {parent.name for parent in self.switches}.union(*(self.cases[i].named_parents for i in open_))

    def renamed(self, names: Mapping[Any, Any]) -> Self:
        return super().renamed(names)._replace(cases=tuple(case.renamed(names) for case in self.cases))

    def relabelled(self, name: str, order: list[int]) -> Self:
        index = np.arange(len(self.cases)).reshape([parent.size for parent in self.switches])
        return self._replace(
            cases=tuple(self.cases[i] for i in index.take(order, self.scope.index(name)).flat)
        )
