"""Logistic and softmax CPDs: each state gets a linear score, and probabilities follow exp(score)."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pgmnb.core.errors import ModelError
from pgmnb.core.numbers import Arithmetic, Array, Number, as_array, is_symbolic, number
from pgmnb.core.parameters import Parameter, Parameters
from pgmnb.core.variables import State, Variable
from pgmnb.cpds.base import CPD, Columns, Context, Direction
from pgmnb.cpds.contexts import gather_parents
from pgmnb.factors.factor import Factor

if TYPE_CHECKING:
    from pgmnb.cpds.ici import ICI

Feature = tuple[int, int | None]  # a parent's position, and the code that it indicates or None for its value


class Scored(CPD):
    """`weights` has a row for each feature and a last for the bias, and a column for each state.

    `cells` lists the entries that are parameters. The others are zero.
    """

    continuous_parents = True

    def __init__(
        self, child: Variable, scores: Mapping[State, tuple[Any, Number]], parents: Any = None
    ) -> None:
        if not all(hasattr(weights, "items") for weights, _ in scores.values()):
            raise ModelError(
                f"The weights of {child} map each parent to its weight, as in {{A: 2.0, B: -1.0}}."
            )
        super().__init__(
            child, gather_parents(child, (p for weights, _ in scores.values() for p in weights), parents)
        )
        position = {name: i for i, name in enumerate(self.scope)}
        found: dict[tuple[Feature | None, int], Number] = {}
        for state, (weights, bias) in scores.items():
            for parent, given in weights.items():
                for code, weight in _by_code(parent, given):
                    found[(position[parent.name], code), child.code(state)] = number(
                        weight, f"The weight of {parent}"
                    )
            found[None, child.code(state)] = number(bias, f"The bias of {child}")
        self.features = tuple(dict.fromkeys(feature for feature, _ in found if feature))
        row = {feature: i for i, feature in enumerate((*self.features, None))}
        self.cells = tuple((row[feature], column) for feature, column in found)
        self.weights = _assigned(np.zeros((len(row), child.size)), dict(zip(self.cells, found.values())))

    def feature_label(self, row: int) -> str:
        position, code = self.features[row]
        parent = self.parents[position]
        return (
            parent.name
            if code is None or parent.states[code] == parent.on
            else f"{parent}={parent.states[code]}"
        )

    def _name(self, row: int, column: int) -> str:
        state = self.child.states[column]
        return (
            f"bias[{state}]" if row == len(self.features) else f"weight[{state}: {self.feature_label(row)}]"
        )

    @cached_property
    def cell_index(self) -> dict[str, tuple[int, int]]:
        return {self._name(*cell): cell for cell in self.cells}

    @cached_property
    def parameters(self) -> Parameters:
        return Parameters(
            self.label, self.cell_index, lambda name: Parameter(self.weights.item(self.cell_index[name]))
        )

    def with_parameters(self, values: Mapping[str, Any], /) -> Self:
        checked = {
            name: self._checked(name, self.parameters[name], value).value for name, value in values.items()
        }
        return self._replace(
            weights=_assigned(self.weights, {self.cell_index[n]: v for n, v in checked.items()})
        )

    @cached_property
    def arithmetic(self) -> Arithmetic:
        return Arithmetic.SYMBOLIC if self.weights.dtype == object else Arithmetic.FLOAT

    def design(self, columns: Columns) -> Iterator[Array]:
        """The value of each feature."""
        return (
            np.asarray(columns[i] if code is None else np.equal(columns[i], code) * 1)
            for i, code in self.features
        )

    def scores(self, columns: Columns) -> Array:
        total: Array = self.weights[-1]
        for values, weights in zip(self.design(columns), self.weights):
            total = total + values[..., None] * weights
        return np.broadcast_to(total, (*np.broadcast_shapes(*map(np.shape, columns)), self.child.size))

    def log_probabilities(self, columns: Columns) -> Array:
        scores = self.scores(columns)
        scores = scores - scores.max(axis=-1, keepdims=True)
        return scores - np.log(np.exp(scores).sum(axis=-1, keepdims=True))  # type: ignore[no-any-return]

    def probabilities(self, columns: Columns) -> Array:
        if self.weights.dtype != object:
            return np.exp(self.log_probabilities(columns))
        import sympy

        odds = np.frompyfunc(sympy.exp, 1, 1)(self.scores(columns))
        return odds / odds.sum(axis=-1, keepdims=True)  # type: ignore[no-any-return]

    def factors(self, context: Context) -> list[Factor]:
        if self.weights.dtype == object:
            return super().factors(context)
        logs = self.log_probabilities(self.grid(context.observed)[0])
        scope = (*[name for name in self.named_parents if name not in context.observed], self.child.name)
        return [Factor(scope, np.exp(logs), logs=logs)]  # a score of -800 is unlikely, not impossible

    def directions(self, columns: Columns) -> list[Direction]:
        """Only the gaps between the states' scores matter, however many parents there are."""
        values = {self.scope[i]: row for (i, code), row in zip(self.features, self.weights) if code is None}
        rest = self.scores([column if p.discrete else 0.0 for p, column in zip(self.parents, columns)])
        return [
            Direction(
                {name: row[b] - row[a] for name, row in values.items()}, [rest[..., a] - rest[..., b]], 1.0
            )
            for a, b in itertools.combinations(range(self.child.size), 2)
        ]

    def relevant_parents(self, possible: Any) -> set[str]:
        named = ((self.scope[i], code) for i, code in self.features)
        return {
            name
            for name, code in named
            if code is None or (code in possible[name] and len(possible[name]) > 1)
        }


def _by_code(parent: Variable, weight: Any) -> Iterable[tuple[int | None, Any]]:
    if hasattr(weight, "items") and parent.discrete:
        return [(parent.code(state), value) for state, value in weight.items()]
    if parent.size > 2:
        raise ModelError(
            f"{parent} has {parent.size} states, so give a weight for each, as in {{{parent.states[1]!r}: 1.0}}."
        )
    return [(parent.on_code(f"A single weight for {parent}") if parent.discrete else None, weight)]


def _assigned(weights: Array, values: Mapping[tuple[int, int], Number]) -> Array:
    result = weights.astype(object)
    for cell, value in values.items():
        result[cell] = value
    return as_array(result if any(map(is_symbolic, result.flat)) else result.astype(float))


class Logistic(Scored):
    """P(on) = sigmoid(bias + the sum of weight times parent).

    A binary parent counts as 1 when on, and a continuous one as its value. For a parent with many
    states, give indicator weights: `{Dose: {"low": 0.5, "high": 2}}`. States left out weigh 0.

    >>> import pgmnb as pg
    >>> A, B, J = map(pg.binary, "ABJ")
    >>> pg.Logistic(J, {A: 2.0, B: -1.0}, bias=-0.5).given(A=1, B=1)
    J: {0: 0.3775, 1: 0.6225}
    """

    def __init__(self, child: Variable, weights: Mapping[Any, Any], bias: Number = 0) -> None:
        if not isinstance(child, Variable) or child.size != 2:
            raise ModelError(f"Logistic needs a variable with two states, not {child!r}. Softmax takes more.")
        super().__init__(child, {child.states[child.on_code("Logistic")]: (weights, bias)})

    def _name(self, row: int, column: int) -> str:
        return "bias" if row == len(self.features) else f"weight[{self.feature_label(row)}]"

    def to_ici(self) -> "ICI":
        """The same CPD as independent causes: a weighted copy of each parent, their sum, and a sigmoid."""
        from pgmnb.cpds.ici import linear_model

        return linear_model(self)


class Softmax(Scored):
    """The multinomial logistic CPD. `weights` and `bias` are keyed by the child's states.

    Each state's weights are as for `Logistic`. A state that is left out scores 0, and one should
    be: it is the reference that makes the other parameters identifiable.

    >>> import pgmnb as pg
    >>> rain, way = pg.binary("rain"), pg.Discrete("way", ["walk", "bus", "car"])
    >>> pg.Softmax(way, {"bus": {rain: 1}, "car": {rain: 2}}, bias={"car": -1}).given(rain=1)
    way: {'walk': 0.1554, 'bus': 0.4223, 'car': 0.4223}
    """

    def __init__(
        self,
        child: Variable,
        weights: Mapping[State, Mapping[Any, Any]],
        bias: Mapping[State, Number] | None = None,
    ) -> None:
        bias = {} if bias is None else bias
        if (
            not hasattr(weights, "items")
            or not hasattr(bias, "items")
            or any(isinstance(k, Variable) for k in weights)
        ):
            raise ModelError(
                f"Key the weights and the bias by the states of {child}, as in {{state: {{parent: weight}}}}."
            )
        super().__init__(
            child, {state: (weights.get(state, {}), bias.get(state, 0)) for state in {**weights, **bias}}
        )
