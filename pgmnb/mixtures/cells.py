"""Any family, or any mixture of one, as a network over the table's cells, so that the one EM can fit it."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from pgmnb.core.numbers import Array
from pgmnb.core.parameters import Parameter
from pgmnb.core.variables import Discrete, Variable
from pgmnb.cpds.base import CPD, Columns
from pgmnb.cpds.table import Table
from pgmnb.mixtures.base import Family
from pgmnb.network import Network

CELL = "cell"


class Members(CPD):
    """The cell, from the member of a family that the parent picks."""

    def __init__(self, members: Sequence[Family], parent: Variable) -> None:
        self.family = members[0]
        values = {
            f"{h}.{n}": p
            for h, member in enumerate(members, 1)
            for n, p in member.at_random(h).parameters.items()
        }
        super().__init__(Discrete(CELL, range(math.prod(self.family.shape))), [parent], **values)

    def probabilities(self, columns: Columns) -> Array:
        members = (
            {n: self._parameters[f"{h}.{n}"].value for n in self.family.domains}
            for h in self.parents[0].states
        )
        return np.asarray(
            np.array([self.family.table(own).ravel() for own in members], float).clip(0)[columns[0]]
        )

    def fitted(self, columns: Columns, child: Array, weights: Array) -> Self | None:
        counts, changed = np.zeros((self.parents[0].size, self.child.size)), {}
        np.add.at(counts, (columns[0], child), weights)
        for h, own in enumerate(counts, 1):
            if own.any():
                if (values := self.family.estimate(own.reshape(self.family.shape))) is None:
                    return None
                changed.update({f"{h}.{n}": Parameter(v, self.family.domains[n]) for n, v in values.items()})
        return self._replace(_parameters={**self._parameters, **changed})


def cell_network(members: Sequence[Family], weights: Any) -> tuple[Network, dict[str, str]]:
    """With no `weights` there is one member, and its parameters keep their own names."""
    root = Discrete("Class", range(1, len(members) + 1))
    network = Network([Table(root, weights), cells := Members(members, root)], hidden=root)
    if weights is None:
        return network, {name: f"{CELL}.1.{name}" for name in members[0].domains}
    return network, {"weights": "Class.p", **{name: f"{CELL}.{name}" for name in cells.parameters}}
