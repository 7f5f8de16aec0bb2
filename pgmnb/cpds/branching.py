"""Nested questions about the parents: the syntax and structure that trees and diagrams share."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pgmnb.core.errors import ModelError, listing
from pgmnb.core.numbers import Array
from pgmnb.core.objects import Displayable
from pgmnb.core.variables import Variable
from pgmnb.cpds.base import Columns
from pgmnb.cpds.contexts import read_states


@dataclass(frozen=True, eq=False)
class Split(Displayable):
    """A question about one variable, with what follows each answer."""

    variable: Variable
    branches: tuple[tuple[frozenset[int], Any], ...]

    def __repr__(self) -> str:
        return f"split({self.variable}, {len(self.branches)} branches)"


@dataclass(frozen=True, eq=False)
class Leaf(Displayable):
    """A distribution that several branches of a diagram can share."""

    distribution: Any
    name: str | None = None


def split(variable: Variable, branches: Mapping[Any, Any]) -> Split:
    """Ask about `variable`. Each key is a state, a tuple of states, or `...` for all the rest.

    Each value is a distribution over the child, or a further split.
    """
    if not isinstance(variable, Variable) or not variable.discrete or not hasattr(branches, "items"):
        raise ModelError(
            f"split needs a discrete variable and a mapping from its states; it got {variable!r}."
        )
    left, found = set(range(variable.size)), []
    for key, branch in sorted(branches.items(), key=lambda item: item[0] is ...):
        codes = frozenset(left) if key is ... else read_states(variable, key)
        if twice := codes - left:
            raise ModelError(f"The split on {variable} has two branches for {variable.states[min(twice)]!r}.")
        left -= codes
        found += [(codes, branch)] if codes else []
    if left:
        raise ModelError(
            f"The split on {variable} has no branch for {listing(repr(variable.states[c]) for c in sorted(left))}."
        )
    return Split(variable, tuple(sorted(found, key=lambda branch: min(branch[0]))))


def leaf(distribution: Any, name: str | None = None) -> Leaf:
    """A leaf to use in several places of a `Diagram`. Its parameter is `p[name]`."""
    return Leaf(distribution, name)


class Node(NamedTuple):
    """Tests the parent at a position. A target is another node's index, or ~row for a leaf."""

    parent: int
    targets: tuple[int, ...]

    def branches(self) -> dict[int, list[int]]:
        """The codes that lead to each target."""
        grouped: dict[int, list[int]] = {}
        for code, target in enumerate(self.targets):
            grouped.setdefault(target, []).append(code)
        return grouped


def splits(root: Any) -> Iterator[Split]:
    """Each distinct split once, depth first, and without recursion."""
    seen, stack = set(), [root]
    while stack:
        if isinstance(item := stack.pop(), Split) and id(item) not in seen:
            seen.add(id(item))
            yield item
            stack += [branch for _, branch in reversed(item.branches)]


def walk(nodes: Iterable[Node], columns: Columns) -> Array:
    """The leaf row that each configuration reaches. Nodes come before their targets."""
    shape = np.broadcast_shapes(*map(np.shape, columns))
    flat = [np.broadcast_to(column, shape).ravel() for column in columns]
    rows = np.zeros(shape, int).ravel()
    waiting = {0: [np.arange(len(rows))]}
    for index, node in enumerate(nodes):
        if index in waiting:
            here = np.concatenate(waiting.pop(index))
            targets = np.array(node.targets)[flat[node.parent][here]]
            for target in node.branches():
                if target < 0:
                    rows[here[targets == target]] = ~target
                elif len(going := here[targets == target]):
                    waiting.setdefault(target, []).append(going)
    return rows.reshape(shape)
