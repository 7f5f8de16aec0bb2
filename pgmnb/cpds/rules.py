"""The rule CPD: any set of contexts that covers each configuration exactly once."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from pgmnb.core.distributions import read_row
from pgmnb.core.errors import ModelError
from pgmnb.core.numbers import Array, as_array
from pgmnb.core.variables import Assignment, Variable, describe
from pgmnb.cpds.base import Columns
from pgmnb.cpds.contexts import Boxed, gather_parents, read_states


class Rules(Boxed):
    """A list of (context, distribution). A context maps parents to a state or a set of states.

    Rules can be more compact than any tree. A gap or an overlap is refused, with an example.

    >>> import pgmnb as pg
    >>> A, S, J = map(pg.binary, "ASJ")
    >>> pg.Rules(J, [({A: 0}, 0.2), ({A: 1, S: 1}, 0.9)])
    Traceback (most recent call last):
    pgmnb.core.errors.ModelError: No rule for J covers A=1, S=0.
    """

    def __init__(
        self,
        child: Variable,
        rules: Iterable[tuple[Assignment, Any]],
        parents: Iterable[Variable] | None = None,
    ) -> None:
        rules = list(rules)
        if not all(
            isinstance(rule, tuple | list) and len(rule) == 2 and hasattr(rule[0], "items") for rule in rules
        ):
            raise ModelError(
                f"Each rule for {child} is a pair of a context and a distribution, as in ({{A: 1}}, 0.9)."
            )
        super().__init__(child, gather_parents(child, (v for context, _ in rules for v in context), parents))
        position = {name: i for i, name in enumerate(self.scope)}
        self.boxes = tuple(
            {position[v.name]: read_states(v, s) for v, s in context.items()} for context, _ in rules
        )
        self._refuse_overlap()
        self._refuse_gap()
        self.rows = as_array(
            [read_row(child, row, f"Rule {i + 1} for {child}") for i, (_, row) in enumerate(rules)]
        )

    def _refuse_overlap(self) -> None:
        for first, box in enumerate(self.boxes):
            meets = np.arange(first + 1, len(self.boxes))
            for i, codes in box.items():
                meets = meets[self.masks[i][meets][:, list(codes)].any(axis=1)]
            if len(meets):
                both = [int((mask[first] & mask[meets[0]]).argmax()) for mask in self.masks]
                raise ModelError(
                    f"Rules {first + 1} and {meets[0] + 1} for {self.child} both cover {self._at(both)}."
                )

    def _refuse_gap(self) -> None:
        """Disjoint rules cover everything if their sizes add up. If not, follow the shortfall down."""
        total = self.n_configurations
        sizes = {
            rule: total * math.prod(map(len, box.values())) // math.prod([self.parents[i].size for i in box])
            for rule, box in enumerate(self.boxes)
        }
        if sum(sizes.values()) == total:
            return
        witness = []
        for parent, mask in zip(self.parents, self.masks):
            total //= parent.size
            for code in range(parent.size):
                inside = {
                    rule: size // int(mask[rule].sum()) for rule, size in sizes.items() if mask[rule, code]
                }
                if sum(inside.values()) < total:
                    witness.append(code)
                    sizes = inside
                    break
        raise ModelError(f"No rule for {self.child} covers {self._at(witness)}.")

    def _at(self, codes: list[int]) -> str:
        return describe({p: p.states[c] for p, c in zip(self.parents, codes)}, most=200) or "the only case"

    def row_of(self, columns: Columns) -> Array:
        rows = np.zeros(np.broadcast_shapes(*map(np.shape, columns)), int)
        for rule, box in enumerate(self.boxes):
            applies: Any = True
            for i in box:
                applies = applies & self.masks[i][rule][columns[i]]
            np.copyto(rows, rule, where=applies)
        return rows
