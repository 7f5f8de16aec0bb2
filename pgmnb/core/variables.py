"""Random variables: a name with labelled states, or a continuous quantity."""

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from pgmnb.core.errors import ModelError, NotFound, listing, not_found
from pgmnb.core.numbers import is_number, is_symbolic
from pgmnb.core.objects import Displayable, Frozen

State: TypeAlias = Any
# A discrete value is held as its position among the states, and a continuous one as itself.
Code: TypeAlias = Any


class Variable(Frozen, Displayable):
    """What `Discrete` and `Continuous` share."""

    discrete: bool
    states: tuple[State, ...] = ()
    size = 0
    on: State = None

    def __init__(self, name: str) -> None:
        if not isinstance(name, str) or not name.strip():
            raise ModelError(f"A variable's name must be some text, not {name!r}.")
        self.name = str(name)

    def code(self, value: State) -> Code:
        raise NotImplementedError

    def value(self, code: Code) -> State:
        return self.states[code] if self.discrete else float(code)

    @property
    def code_type(self) -> Any:
        """The smallest array type for its codes, with room for -1 as a missing one."""
        return np.min_scalar_type(-self.size - 1) if self.discrete else np.dtype(float)

    def renamed(self, name: str) -> "Variable":
        """A variable with the same states under another name."""
        return self._replace(name=Variable(name).name)

    def on_code(self, purpose: str) -> int:
        """The position of the "on" state, which `purpose` needs."""
        if self.on is None:
            raise ModelError(
                f"{purpose} needs to know which state of {self.name} is on. "
                f"Declare it with pg.binary({self.name!r}, off=..., on=...), or name the states."
            )
        return int(self.code(self.on))

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Variable)
            and (self.name, self.states, self.on) == (other.name, other.states, other.on)
        )

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return self.name


class Discrete(Variable):
    """A variable with labelled states. A state is always given by its value, never its position.

    `on` marks one of two states as the event that a bare probability refers to. With the states
    0 and 1, or False and True, it is known already.

    >>> Discrete("Sky", ["sun", "cloud", "rain"])
    Discrete('Sky', ['sun', 'cloud', 'rain'])
    """

    discrete = True

    def __init__(self, name: str, states: Iterable[State], *, on: State = None) -> None:
        super().__init__(name)
        if isinstance(states, str | set | frozenset) or not isinstance(states, Iterable):
            raise ModelError(f"The states of {name} must be a list, such as [0, 1, 2], not {states!r}.")
        self.states = tuple(s.item() if isinstance(s, np.generic) else s for s in states)
        self.size = len(self.states)
        if not self.states:
            raise ModelError(f"{name} needs at least one state.")
        for state in self.states:
            if state is None or not isinstance(state, Hashable) or state != state:
                raise ModelError(f"{state!r} cannot be a state of {name}. Use text, numbers or tuples.")
        self._codes = {state: code for code, state in enumerate(self.states)}
        # Labels name parameters and table rows, so 1 and "1" may not both be states.
        if min(len(self._codes), len(set(map(str, self.states)))) < self.size:
            raise ModelError(f"{name} has a state twice: {listing(map(repr, self.states), 30)}.")
        if on is not None and self.size != 2:
            raise ModelError(f"Only a variable with two states has an on state; {name} has {self.size}.")
        if on is not None or self._codes.keys() == {0, 1}:
            self.on = self.states[self.code(1 if on is None else on)]

    def code(self, value: State) -> int:
        try:
            return self._codes[value]
        except (KeyError, TypeError):
            if str(value) in ("None", "nan", "<NA>"):
                raise NotFound(
                    f"{self.name} has no state {value!r}. Leave out a value that is missing."
                ) from None
            raise not_found(self.name, "state", value, self.states) from None

    def __repr__(self) -> str:
        on = "" if self.on is None or self._codes.keys() == {0, 1} else f", on={self.on!r}"
        return f"Discrete({self.name!r}, [{listing(map(repr, self.states))}]{on})"


class Continuous(Variable):
    """A real-valued variable."""

    discrete = False

    def code(self, value: State) -> float:
        if not is_number(value) or is_symbolic(value) or not math.isfinite(value):
            raise ModelError(f"{self.name} is continuous, so it needs a finite number, not {value!r}.")
        return float(value)

    def __repr__(self) -> str:
        return f"Continuous({self.name!r})"


def binary(name: str, off: State = 0, on: State = 1) -> Discrete:
    """A variable with an off and an on state, in that order.

    >>> binary("Letter", off="low", on="high").states
    ('low', 'high')
    """
    return Discrete(name, (off, on), on=on)


Name: TypeAlias = str | Variable
Names: TypeAlias = Name | Iterable[Name]
Assignment: TypeAlias = Mapping[Any, Any]  # keyed by names or variables


def lookup(variables: Mapping[str, Variable], key: Name, owner: str, kind: str = "variable") -> Variable:
    """Find a variable from its name or from an equal object."""
    name = key.name if isinstance(key, Variable) else key
    try:
        found = variables[name]
    except (KeyError, TypeError):
        raise not_found(owner, kind, name, variables) from None
    if name is not key and found != key:
        raise ModelError(f"{owner} has {found!r}, which differs from {key!r}.")
    return found


def several(keys: Names) -> list[Name]:
    """One variable, or any collection of them, as a list in a stable order."""
    if isinstance(keys, set | frozenset):
        return sorted(keys, key=str)
    return list(keys) if isinstance(keys, Iterable) and not isinstance(keys, str) else [keys]


def merged(mapping: Assignment | None, keywords: dict[str, Any]) -> Assignment:
    """Values given as one mapping, as keywords, or both."""
    if mapping is None:
        return keywords
    if type(mapping) is not dict:
        if not hasattr(mapping, "items"):
            raise ModelError(
                f"Give values as keywords (A=1) or as one mapping ({{'A': 1}}), not {mapping!r}."
            )
        mapping = dict(mapping.items())
    if not keywords:
        return mapping
    if twice := keywords.keys() & map(str, mapping):
        raise ModelError(f"{listing(sorted(twice))} is given twice.")
    return {**mapping, **keywords}


def describe(assignment: Assignment, most: int = 12) -> str:
    """`{"A": 1, "L": "low"}` reads 'A=1, L=low'."""
    return listing((f"{key}={value}" for key, value in assignment.items()), most)


def new_names(variables: Mapping[str, Variable], names: Mapping[Any, Any]) -> dict[str, str]:
    """Those entries of a renaming that concern these variables, as checked pairs of names."""
    found = {
        name: names.get(name, names.get(v)) for name, v in variables.items() if name in names or v in names
    }
    for old, new in found.items():
        if isinstance(new, Variable) and variables[old].renamed(new.name) != new:
            raise ModelError(f"{new!r} cannot stand for {variables[old]!r}: their states differ.")
    return {old: str(new) for old, new in found.items()}
