"""What is known: observed values, sets of states, likelihoods and Jeffrey's rule."""

from dataclasses import dataclass
from typing import Any

from pgmnb.core.distributions import read_row
from pgmnb.core.errors import ModelError, listing
from pgmnb.core.numbers import Array, as_array, is_symbolic, show
from pgmnb.core.objects import Displayable
from pgmnb.core.parameters import Interval, by_state
from pgmnb.core.variables import Assignment, Code, State, Variable
from pgmnb.cpds.collection import CPDSet


@dataclass(frozen=True)
class Soft(Displayable):
    """Uncertain evidence about one variable, from `likelihood` or `jeffrey`."""

    rule: str
    values: Any

    def __repr__(self) -> str:
        if hasattr(self.values, "items"):
            return f"{self.rule}({{{listing(f'{s!r}: {show(p)}' for s, p in self.values.items())}}})"
        return f"{self.rule}({self.values!r})"


def likelihood(weights: Any) -> Soft:
    """Evidence that multiplies each state's probability by a weight: P(what was seen | state)."""
    return Soft("likelihood", weights)


def jeffrey(distribution: Any) -> Soft:
    """Evidence that sets a variable's posterior to this distribution, whatever its prior."""
    return Soft("jeffrey", distribution)


class Evidence:
    """Checked evidence: codes in `hard`, weights in `soft`, and required posteriors in `jeffrey`."""

    __slots__ = ("given", "hard", "jeffrey", "soft")

    def __init__(self, model: CPDSet, given: Assignment) -> None:
        self.given: dict[str, State] = {}
        self.hard: dict[str, Code] = {}
        self.soft: dict[str, Array] = {}
        self.jeffrey: dict[str, Array] = {}
        variables = model._variables
        for key, value in given.items():
            variable = variables.get(key) or model.variable(key)
            name = variable.name
            if name in self.given:
                raise ModelError(f"{name} is given twice.")
            self.given[name] = value
            if not isinstance(value, _UNCERTAIN) or value in variable.states:
                self.hard[name] = variable.code(value)
            elif not variable.discrete:
                raise ModelError(f"{name} is continuous, so its evidence is a number, not {value!r}.")
            elif isinstance(value, Soft) and value.rule == "jeffrey":
                self.jeffrey[name] = as_array(read_row(variable, value.values, f"Jeffrey evidence on {name}"))
            else:
                self.soft[name] = _weights(variable, value)

    def __bool__(self) -> bool:
        return bool(self.given)


_UNCERTAIN = (Soft, dict, list, set, frozenset)


def _weights(variable: Variable, value: Any) -> Array:
    if isinstance(value, dict):
        raise ModelError(
            f"Say what the numbers for {variable} mean: pg.likelihood({value!r}) weighs its states, "
            "and pg.jeffrey(...) sets its posterior."
        )
    if isinstance(value, list):
        raise ModelError(
            f"A list is ambiguous as evidence on {variable}. Use a set for 'one of these states', "
            "or pg.likelihood(...) or pg.jeffrey(...) for numbers."
        )
    if not isinstance(value, Soft):
        codes = set(map(variable.code, value))
        return as_array([code in codes for code in range(variable.size)])
    what = f"The likelihood of {variable}"
    weights = [
        Interval(0).check(w, f"{what}, in each state,") for w in by_state(value.values, variable.states, what)
    ]
    if not any(is_symbolic(w) or w for w in weights):
        raise ModelError(f"{what} is zero in every state.")
    return as_array(weights)


def read_event(model: CPDSet, states: Assignment) -> tuple[dict[str, Code], dict[str, Array]]:
    """An event, as codes for single states and indicator vectors for sets of them."""
    event = Evidence(model, states)
    for name, value in event.given.items():
        if not model.variables[name].discrete:
            raise ModelError(
                f"{name} is continuous, so any one value has probability 0. Use [{name!r}].cdf(x)."
            )
        if name not in event.hard and not isinstance(value, set | frozenset):
            raise ModelError(f"An event is made of states or sets of states, not {value!r}.")
    return event.hard, event.soft
