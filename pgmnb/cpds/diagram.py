"""The decision diagram CPD: a tree whose branches may join again."""

from collections.abc import Iterable, Iterator
from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from pgmnb.core.distributions import read_row
from pgmnb.core.errors import ModelError
from pgmnb.core.numbers import Array, as_array
from pgmnb.core.variables import Variable
from pgmnb.cpds.base import Columns, Context, Possible
from pgmnb.cpds.branching import Leaf, Node, Split, splits, walk
from pgmnb.cpds.chain import CERTAIN, Link, chain
from pgmnb.cpds.contexts import Contextual, gather_parents
from pgmnb.factors.factor import Factor


class Diagram(Contextual):
    """Like `Tree`, but a `split` or `leaf` that is used twice is one node, with one set of parameters.

    >>> import pgmnb as pg
    >>> A, B, Y = map(pg.binary, "ABY")
    >>> same, differ = pg.leaf(0.1, "same"), pg.leaf(0.8, "differ")
    >>> pg.Diagram(Y, pg.split(A, {0: pg.split(B, {0: same, 1: differ}), 1: pg.split(B, {0: differ, 1: same})}))
    Diagram P(Y | A, B), 2 parameters
      p[same] = 0.1
      p[differ] = 0.8
    """

    def __init__(self, child: Variable, root: Any, parents: Iterable[Variable] | None = None) -> None:
        found = list(splits(root))
        super().__init__(child, gather_parents(child, (s.variable for s in found), parents))
        position = {name: i for i, name in enumerate(self.scope)}
        sorter = TopologicalSorter[Split](dict.fromkeys(found, ()))
        for s in found:
            for _, branch in s.branches:
                if isinstance(branch, Split):
                    sorter.add(branch, s)
        index = {s: i for i, s in enumerate(sorter.static_order())}
        leaves: dict[Leaf, int] = {}

        def target(item: Any) -> int:
            if isinstance(item, Split):
                return index[item]
            return ~leaves.setdefault(item if isinstance(item, Leaf) else Leaf(item), len(leaves))

        nodes = []
        for s in index:
            by_code = {code: to for codes, branch in s.branches for to in [target(branch)] for code in codes}
            nodes.append(
                Node(position[s.variable.name], tuple(by_code[code] for code in range(s.variable.size)))
            )
        if not nodes:
            target(root)
        self.nodes = tuple(nodes)
        self.names = tuple(str(row + 1 if item.name is None else item.name) for item, row in leaves.items())
        if len(set(self.names)) < len(self.names):
            raise ModelError(
                f"Two leaves of {child} have one name. To share a leaf, use the same object twice."
            )
        self.rows = as_array(
            [read_row(child, i.distribution, f"Leaf {n} of {child}") for i, n in zip(leaves, self.names)]
        )

    def _row_names(self) -> Iterable[str]:
        return (f"p[{name}]" for name in self.names)

    def row_of(self, columns: Columns) -> Array:
        return walk(self.nodes, columns)

    def relevant_parents(self, possible: Possible) -> set[str]:
        # Reduce the diagram under the context, from the leaves up, and see which tests are left.
        same_as: dict[int, int] = {}
        distinct: dict[Node, int] = {}
        for i in reversed(range(len(self.nodes))):
            parent, targets = self.nodes[i]
            targets = tuple(same_as.get(targets[c], targets[c]) for c in sorted(possible[self.scope[parent]]))
            same_as[i] = (
                targets[0] if len(set(targets)) == 1 else distinct.setdefault(Node(parent, targets), i)
            )
        reached, tested = {same_as.get(0)}, set()
        for node, i in reversed(distinct.items()):
            if i in reached:
                reached.update(node.targets)
                tested.add(self.scope[node.parent])
        return tested

    def factors(self, context: Context) -> list[Factor]:
        """A chain that tracks the current node. One link moves all the ready nodes that test one parent."""
        if self.n_configurations <= 8 * len(self.nodes) or not self.nodes:
            return self._table_factor(context)
        waits = np.bincount(
            [t for node in self.nodes for t in set(node.targets) if t >= 0], minlength=len(self.nodes)
        )
        ready, links = [0], []
        while ready:
            parent = self.nodes[min(ready)].parent
            moving = frozenset(i for i in ready if self.nodes[i].parent == parent)
            ready = [i for i in ready if i not in moving]
            links.append(Link(self.parents[parent], moving))
            for target in (t for i in moving for t in set(self.nodes[i].targets) if t >= 0):
                waits[target] -= 1
                ready += [] if waits[target] else [target]
        links.append(Link(self.child, None))
        return chain(self.child.name, links, self._moves, self.rows.ravel(), context, determined=True)

    def _moves(self, moving: Any, at: Any) -> Iterator[tuple[int, Any, int]]:
        # A leaf draws the child at once, and ~code remembers it: there are fewer states than leaves.
        at, width = at or 0, self.child.size
        if moving is None:
            yield ~at, None, CERTAIN
            return
        for code in range(len(self.nodes[next(iter(moving))].targets)):
            to = self.nodes[at].targets[code] if at in moving else at
            if at in moving and to < 0:
                yield from ((code, ~drawn, ~to * width + drawn) for drawn in range(width))
            else:
                yield code, to, CERTAIN
