"""The tree CPD: each path of questions is a context, and ends in a distribution."""

from collections.abc import Iterable
from typing import Any

from pgmnb.core.distributions import read_row
from pgmnb.core.errors import ModelError, TooLarge
from pgmnb.core.numbers import Array, as_array
from pgmnb.core.variables import Variable
from pgmnb.cpds.base import Columns
from pgmnb.cpds.branching import Leaf, Node, Split, splits, walk
from pgmnb.cpds.contexts import Box, Boxed, gather_parents, states_label

MOST_LEAVES = 200_000


class Tree(Boxed):
    """A decision tree over the parents, built from `split`. It costs by its leaves.

    The parents are the variables that it tests, unless `parents` lists more or fixes their order.

    >>> import pgmnb as pg
    >>> A, S, J = map(pg.binary, "ASJ")
    >>> pg.Tree(J, pg.split(A, {0: 0.2, 1: pg.split(S, {0: 0.1, 1: 0.9})}))
    Tree P(J | A, S), 3 parameters
      p[A=0] = 0.2
      p[A=1, S=0] = 0.1
      p[A=1, S=1] = 0.9
    """

    def __init__(self, child: Variable, root: Any, parents: Iterable[Variable] | None = None) -> None:
        super().__init__(child, gather_parents(child, (s.variable for s in splits(root)), parents))
        position = {name: i for i, name in enumerate(self.scope)}
        nodes: list[tuple[int, list[int]]] = []
        boxes: list[Box] = []
        rows: list[Any] = []
        # What comes next, its context, and the slots of the node that should point to it.
        stack: list[tuple[Any, Box, list[int], frozenset[int]]] = [(root, {}, [], frozenset())]
        while stack:
            item, box, targets, codes = stack.pop()
            for code in codes:
                targets[code] = len(nodes) if isinstance(item, Split) else ~len(rows)
            if not isinstance(item, Split):
                what = (
                    f"P({child} | {self.box_label(box)})"
                    if len(box) < 20
                    else f"Leaf {len(rows) + 1} of {child}"
                )
                rows.append(read_row(child, item.distribution if isinstance(item, Leaf) else item, what))
                boxes.append(box)
                if len(rows) > MOST_LEAVES:
                    raise TooLarge(
                        f"The tree for {child} has over {MOST_LEAVES:,} leaves. A Diagram can share subtrees."
                    )
                continue
            i, targets = position[item.variable.name], [0] * item.variable.size
            nodes.append((i, targets))
            for codes, branch in reversed(item.branches):
                if not (allowed := codes & box.get(i, codes)):
                    raise ModelError(
                        f"In the tree for {child}, the branch {item.variable}={states_label(item.variable, codes)} "
                        f"cannot be reached: it comes after {self.box_label(box)}."
                    )
                stack.append((branch, {**box, i: allowed}, targets, codes))
        self.nodes = tuple(Node(i, tuple(targets)) for i, targets in nodes)
        self.boxes, self.rows = tuple(boxes), as_array(rows)

    def row_of(self, columns: Columns) -> Array:
        return walk(self.nodes, columns)
