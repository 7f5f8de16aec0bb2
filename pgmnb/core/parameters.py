"""Named, constrained parameters: what sliders move and learning estimates."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from pgmnb.core.errors import ModelError, count, listing, not_found
from pgmnb.core.numbers import Array, Number, is_symbolic, number, show, tidy
from pgmnb.core.objects import Displayable
from pgmnb.core.variables import State

ROW_TOLERANCE = 1e-6  # a typed row may miss 1 by this much, and is then normalised


@dataclass(frozen=True)
class Interval(Displayable):
    """The numbers from `low` to `high`, ends included."""

    low: float = -math.inf
    high: float = math.inf
    dimension = 1

    def check(self, value: Any, what: str) -> Number:
        value = number(value, what)
        if not is_symbolic(value) and not self.low <= value <= self.high:
            raise ModelError(f"{what} must be in {self}, not {show(value, 12)}.")
        return value

    def random(self, rng: np.random.Generator) -> float:
        return float(rng.uniform(*self.span(min(max(0.0, self.low), self.high))))

    def span(self, value: float) -> tuple[float, float]:
        """A slider's ends: the interval's own, or a reach that suits the value's size."""
        reach = 5.0 if abs(value) <= 4 else 2 * abs(value)
        if 0 < abs(value) < 0.05:
            reach = 10 * abs(value)
        return (
            self.low if math.isfinite(self.low) else min(-reach, self.high - reach),
            self.high if math.isfinite(self.high) else max(reach, self.low + reach),
        )

    def free(self, value: Number) -> list[float]:
        """Unconstrained coordinates of a value, for an optimiser; `bound` is the inverse."""
        below, above = (max(float(gap), 1e-9) for gap in (value - self.low, self.high - value))
        logs = [sign * math.log(gap) for sign, gap in ((1, below), (-1, above)) if math.isfinite(gap)]
        return [sum(logs) if logs else float(value)]

    def bound(self, free: Array) -> float:
        z = float(free[0])
        if math.isfinite(self.low) and math.isfinite(self.high):
            return self.low + (self.high - self.low) * (1 + math.tanh(z / 2)) / 2
        if math.isfinite(self.low):
            return self.low + math.exp(min(z, 300))
        return self.high - math.exp(min(-z, 300)) if math.isfinite(self.high) else z

    def __str__(self) -> str:
        left = f"[{show(float(self.low))}" if math.isfinite(self.low) else "(−∞"
        return f"{left}, {show(float(self.high))}]" if math.isfinite(self.high) else f"{left}, ∞)"


UNIT = Interval(0, 1)
REAL = Interval()


@dataclass(frozen=True)
class Simplex(Displayable):
    """The distributions over `states`. A value is a tuple in their order."""

    states: tuple[State, ...]

    def __post_init__(self) -> None:
        if not isinstance(self.states, Sequence):
            raise ModelError(
                f"A Simplex takes the states, as in pg.Simplex(child.states), not {self.states!r}."
            )

    @property
    def dimension(self) -> int:
        return len(self.states) - 1

    def check(self, value: Any, what: str) -> tuple[Number, ...]:
        entries = [UNIT.check(p, f"Each probability in {what}") for p in by_state(value, self.states, what)]
        if any(isinstance(p, Fraction) or is_symbolic(p) for p in entries):
            entries = [int(p) if isinstance(p, float) and p.is_integer() else p for p in entries]
        total = tidy(sum(entries))
        if is_symbolic(total) and not total.free_symbols:
            total = number(total, what)
        if is_symbolic(total) or abs(total - 1) > (ROW_TOLERANCE if isinstance(total, float) else 0):
            raise ModelError(f"{what} must sum to 1, but {show(tuple(entries), 9)} sums to {show(total, 9)}.")
        return tuple(entries if abs(total - 1) < 1e-13 else (p / total for p in entries))

    def random(self, rng: np.random.Generator) -> tuple[float, ...]:
        return tuple(rng.dirichlet(np.ones(len(self.states))).tolist())

    def moved(self, value: Sequence[Number], position: int, to: float) -> tuple[float, ...]:
        """Set one entry, and keep the others in proportion (or equal, if they were all zero).

        >>> Simplex(("a", "b", "c")).moved((0.5, 0.375, 0.125), 0, 0.0)
        (0.0, 0.75, 0.25)
        """
        others = np.array(value, dtype=float)
        if not np.delete(others, position).any():
            others[:] = 1
        others[position] = 0
        others *= (1 - to) / others.sum()
        others[position] = to
        return tuple(others.tolist())

    def free(self, value: Sequence[Number]) -> list[float]:
        logs = np.log(np.maximum(np.array(value, dtype=float), 1e-9))
        return list(logs[1:] - logs[0])

    def bound(self, free: Array) -> tuple[float, ...]:
        logs = np.append(0.0, free)
        return tuple(np.exp(logs - np.logaddexp.reduce(logs)).tolist())

    def __str__(self) -> str:
        return f"distributions over {listing(self.states, 6)}"


def by_state(value: Any, states: tuple[State, ...], what: str) -> list[Any]:
    """One entry for each state, from a sequence or from a mapping that may leave out zeros."""
    if hasattr(value, "items"):
        entries = dict.fromkeys(states, 0)
        for state, entry in value.items():
            if state not in entries:
                raise not_found(what, "state", state, states)
            entries[state] = entry
        return list(entries.values())
    if isinstance(value, str | set) or not isinstance(value, Iterable):
        raise ModelError(f"{what} needs one number for each of {listing(states)}, not {value!r}.")
    if len(listed := list(value)) != len(states):
        raise ModelError(
            f"{what} has {count(len(listed), 'number')}, and needs one for each of {listing(states)}."
        )
    return listed


@dataclass(frozen=True)
class Parameter(Displayable):
    """A value and the domain that it must stay in."""

    value: Any
    domain: Interval | Simplex = REAL

    def __repr__(self) -> str:
        return f"{show(self.value)} in {self.domain}"


class Parameters(Mapping[str, Parameter], Displayable):
    """A model's parameters by name. They are made on demand, as a table may have very many."""

    def __init__(self, owner: str, names: Collection[str], find: Callable[[str], Parameter]) -> None:
        self._owner, self._names, self._find = owner, names, find

    def __getitem__(self, name: str) -> Parameter:
        if name not in self._names:
            raise not_found(self._owner, "parameter", name, self._names)
        return self._find(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        lines = [f"{name} = {show(self[name].value)}" for name, _ in zip(self, range(30))]
        return "\n".join(lines + [f"and {len(self) - 30:,} more"] * (len(self) > 30)) or "no parameters"


@runtime_checkable
class Parametrised(Protocol):
    """Anything that `explore` can put sliders on."""

    @property
    def parameters(self) -> Mapping[str, Parameter]: ...

    def with_parameters(self, values: Mapping[str, Any], /) -> Self: ...
