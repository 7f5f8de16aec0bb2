"""A discrete child that says which interval its continuous parent is in."""

import itertools
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np

from pgmnb.core.errors import ModelError, count
from pgmnb.core.numbers import Arithmetic, Array, is_number, is_symbolic, show
from pgmnb.core.parameters import Parameter
from pgmnb.core.variables import Variable
from pgmnb.cpds.base import CPD, Columns, Direction


class Threshold(CPD):
    """The child's states take the intervals between the `cuts`, lowest first. A binary child is on above its cut.

    A value exactly at a cut belongs to the interval below. `cut[state]` is where a state begins.

    >>> import pgmnb as pg
    >>> pg.Threshold(pg.Discrete("Feel", ["cold", "fine", "hot"]), pg.Continuous("T"), cuts=[15, 25]).given(T=20)
    Feel: {'cold': 0, 'fine': 1, 'hot': 0}
    """

    deterministic = True
    continuous_parents = True
    arithmetic = Arithmetic.FLOAT

    def __init__(self, child: Variable, parent: Variable, cuts: Iterable[float] | float) -> None:
        if (
            not isinstance(parent, Variable)
            or parent.discrete
            or not isinstance(child, Variable)
            or not child.discrete
        ):
            raise ModelError(
                f"Threshold needs a discrete child and one continuous parent, not {child!r} and {parent!r}."
            )
        values = [cuts] if is_number(cuts) else list(cuts)  # type: ignore[arg-type]
        if len(values) != child.size - 1:
            raise ModelError(
                f"{child} has {count(child.size, 'state')}, so it needs {count(child.size - 1, 'cut')}."
            )
        self.levels = (
            (1, 0) if child.on is not None and child.code(child.on) == 0 else tuple(range(child.size))
        )
        names = (f"cut[{child.states[code]}]" for code in self.levels[1:])
        super().__init__(child, [parent], **dict(zip(names, map(Parameter, values))))
        self._increasing()

    def _increasing(self) -> Self:
        values = tuple(parameter.value for parameter in self.parameters.values())
        if any(map(is_symbolic, values)) or any(a >= b for a, b in itertools.pairwise(values)):
            raise ModelError(f"The cuts of {self.child} must be increasing numbers, not {show(values)}.")
        return self

    def with_parameters(self, values: Mapping[str, Any], /) -> Self:
        return super().with_parameters(values)._increasing()

    @cached_property
    def cuts(self) -> Array:
        return np.array([parameter.value for parameter in self.parameters.values()], dtype=float)

    def probabilities(self, columns: Columns) -> Array:
        codes = np.array(self.levels)[np.searchsorted(self.cuts, columns[0])]
        return np.asarray(np.equal(np.expand_dims(codes, -1), np.arange(self.child.size)).astype(float))

    def directions(self, columns: Columns) -> list[Direction]:
        return [Direction({self.scope[0]: 1.0}, [float(cut) for cut in self.cuts], 0.0)]
