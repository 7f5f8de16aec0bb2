"""CPDs that give one row to each of a set of disjoint contexts: what trees and rules share."""

import itertools
import math
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from pgmnb.core.errors import ModelError
from pgmnb.core.numbers import Array
from pgmnb.core.variables import Variable
from pgmnb.cpds.base import Columns, Context, Possible
from pgmnb.cpds.rows import RowCPD
from pgmnb.factors.factor import Auxiliary, Factor

Box = dict[int, frozenset[int]]  # the codes allowed for some parents, by position


class Contextual(RowCPD):
    """A CPD that sends each configuration of the parents to one of its rows."""

    def row_of(self, columns: Columns) -> Array:
        raise NotImplementedError

    def probabilities(self, columns: Columns) -> Array:
        return self.rows[self.row_of(columns)]

    def _table_factor(self, context: Context) -> list[Factor]:
        """One factor over the unobserved parents that the evidence leaves relevant."""
        fixed = {name: context.observed[name] for name in self.named_parents if name in context.observed}
        if fixed:
            possible = {
                p.name: frozenset([fixed[p.name]] if p.name in fixed else range(p.size)) for p in self.parents
            }
            fixed = dict.fromkeys(self.named_parents.keys() - self.relevant_parents(possible), 0) | fixed
        columns, shape = self.grid(fixed)
        scope = tuple([name for name in self.scope if name not in fixed])
        return [self._lookup_factor(scope, np.broadcast_to(self.row_of(columns), shape), context)]

    def box_label(self, box: Box) -> str:
        return ", ".join(
            f"{self.parents[i]}={states_label(self.parents[i], codes)}" for i, codes in box.items()
        )


class Boxed(Contextual):
    """Row i applies in context `boxes[i]`."""

    boxes: tuple[Box, ...]

    def _row_names(self) -> Iterable[str]:
        return (f"p[{self.box_label(box)}]" if box else "p" for box in self.boxes)

    @cached_property
    def masks(self) -> list[Array]:
        """For each parent, whether each context allows each of its states."""
        masks = [np.ones((len(self.boxes), parent.size), bool) for parent in self.parents]
        for row, box in enumerate(self.boxes):
            for i, codes in box.items():
                masks[i][row] = False
                masks[i][row, list(codes)] = True
        return masks

    def _open(self, possible: Possible) -> Array:
        """Which contexts can still hold."""
        alive = np.ones(len(self.boxes), bool)
        for parent, mask in zip(self.parents, self.masks):
            if parent.name in possible:
                alive &= mask[:, list(possible[parent.name])].any(axis=1)
        return alive

    def relevant_parents(self, possible: Possible) -> set[str]:
        alive = self._open(possible)
        return {
            p.name
            for p, mask in zip(self.parents, self.masks)
            if not mask[alive][:, list(possible[p.name])].all()
        }

    def factors(self, context: Context) -> list[Factor]:
        """A selector over the contexts, with one indicator factor for each parent that they test."""
        seen = {
            name: frozenset([context.observed[name]])
            for name in self.named_parents
            if name in context.observed
        }
        rows = np.flatnonzero(self._open(seen))
        tests = [(p, mask[rows]) for p, mask in zip(self.parents, self.masks) if p.name not in seen]
        tests = [(parent, mask) for parent, mask in tests if not mask.all()]
        sizes = [parent.size for parent, _ in tests]
        if math.prod(sizes) * self.child.size <= len(rows) * (sum(sizes) + self.child.size):
            return self._table_factor(context)
        selector = Auxiliary(self.child.name, "context", determined=True)
        indicators = [Factor((selector, parent.name), mask.astype(float)) for parent, mask in tests]
        return [*indicators, self._lookup_factor((selector, self.child.name), rows, context)]


def states_label(variable: Variable, codes: Iterable[int]) -> str:
    return "|".join(str(variable.states[code]) for code in sorted(codes))


def read_states(variable: Variable, key: Any) -> frozenset[int]:
    """The codes for one state, or for a tuple, list or set of states."""
    if isinstance(key, list | set | frozenset) or (isinstance(key, tuple) and key not in variable.states):
        if not key:
            raise ModelError(f"An empty set of states for {variable} matches nothing.")
        return frozenset(map(variable.code, key))
    return frozenset([variable.code(key)])


def gather_parents(
    child: Variable, tested: Iterable[Any], declared: Iterable[Variable] | None
) -> list[Variable]:
    """The parents: as declared, or else the tested variables in order of appearance."""
    declared = None if declared is None else list(declared)
    found: dict[str, Variable] = {}
    for variable in itertools.chain(declared or (), tested):
        if not isinstance(variable, Variable):
            raise ModelError(
                f"The contexts of {child} test variables, such as pg.binary({str(variable)!r}), not {variable!r}."
            )
        if found.setdefault(variable.name, variable) != variable:
            raise ModelError(
                f"Two variables are named {variable}: {found[variable.name]!r} and {variable!r}."
            )
    if declared is not None and (extra := [v for v in found.values() if v not in declared]):
        raise ModelError(f"{child} tests {extra[0]}, which is not among its parents.")
    return list(found.values()) if declared is None else declared
