"""Factors for a CPD that reads its parents one at a time and remembers little.

A noisy-OR remembers whether any cause has fired, a sum its running total, and a decision diagram
its current node. Each memory is an auxiliary variable, so the factors grow with the number of
parents and not with the number of their configurations.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pgmnb.core import limits
from pgmnb.core.numbers import Array
from pgmnb.core.variables import Variable
from pgmnb.cpds.base import Context
from pgmnb.factors.factor import Auxiliary, Factor, Source

CERTAIN = -1  # in place of an entry of the CPD's numbers: the move has probability 1

# From a link's kind and the memory: each (code of the link's variable, next memory, entry).
Moves = Callable[[Any, Any], Iterable[tuple[int, Hashable, int]]]
Memories = tuple[Hashable, ...]


class Link(NamedTuple):
    variable: Variable | None
    kind: Hashable  # links of one kind make the same moves, so the work for one serves them all
    offset: int = 0  # added to the entries that the moves name


class _Layout(NamedTuple):
    before: Memories
    shape: tuple[int, int, int]
    cells: Array
    entries: Array
    random: Array


def chain(
    owner: str, links: Sequence[Link], moves: Moves, numbers: Array, context: Context, determined: bool
) -> list[Factor]:
    """The factors of the links. The memory starts as None, and the last link, the child's, resets it.

    Memories that cannot lead to the evidence are dropped. That alone splits an absent noisy-OR
    effect into one small factor for each cause.
    """
    seen = [context.observed.get(link.variable.name) if link.variable else 0 for link in links]
    memories: list[Memories] = [(None,)]
    reached: dict[Hashable, Memories] = {}
    n_entries = 0
    for link, code in zip(links, seen):
        key = (link.kind, code, memories[-1])
        if key not in reached:
            after = (
                to for memory in memories[-1] for c, to, _ in moves(link.kind, memory) if code in (None, c)
            )
            reached[key] = tuple(dict.fromkeys(after))
        n_entries += (
            len(memories[-1])
            * len(reached[key])
            * (link.variable.size if link.variable and code is None else 1)
        )
        if n_entries > 2**21:
            limits.require(8 * n_entries, f"The chain of factors for {owner}")
        memories.append(reached[key])

    padded = np.append(numbers, 1)
    layouts: dict[Hashable, _Layout] = {}
    factors, alive = [], memories[-1]
    for i in reversed(range(len(links))):
        link, code = links[i], seen[i]
        if not alive:  # the evidence is impossible
            return [Factor((v.name,), np.zeros(v.size)) for v in {link.variable: 0 for link in links} if v]
        width = link.variable.size if link.variable and code is None else 1
        place = (link.kind, code, width, memories[i], alive)
        if place not in layouts:
            layouts[place] = _lay_out(moves, *place)
        alive, shape, cells, entries, random = layouts[place]
        entries = entries + link.offset * random
        if padded.dtype == object:
            values = np.zeros(np.prod(shape), object)
            np.add.at(values, cells, padded[entries])
        else:
            values = np.bincount(cells, padded[entries], shape[0] * shape[1] * shape[2])
        axes: list[tuple[Hashable, int]] = []
        if shape[0] != 1:
            axes.append((Auxiliary(owner, i, determined), shape[0]))
        if link.variable and code is None:
            axes.append((link.variable.name, width))
        if shape[2] != 1:
            axes.append((Auxiliary(owner, i + 1, determined), shape[2]))
        scope, sizes = zip(*axes) if axes else ((), ())
        source = Source(cells[random], entries[random]) if context.sources else None
        factors.append(Factor(scope, values.reshape(sizes), source))
    return factors[::-1]


def _lay_out(
    moves: Moves, kind: Hashable, code: int | None, width: int, before: Memories, after: Memories
) -> _Layout:
    column = {memory: j for j, memory in enumerate(after)}
    row: dict[Hashable, int] = {}
    cells, entries = [], []
    for memory in before:
        for c, to, entry in moves(kind, memory):
            if to in column and code in (None, c):
                i = row.setdefault(memory, len(row))
                cells.append((i * width + (c if code is None else 0)) * len(after) + column[to])
                entries.append(entry)
    index = np.array(entries, dtype=int)
    return _Layout(
        tuple(row), (len(row), width, len(after)), np.array(cells, dtype=int), index, index != CERTAIN
    )


def in_shared_order(links: Iterable[Link], context: Context) -> list[Link]:
    """Sort interchangeable links, so that chains with common causes meet them in the same order."""
    return sorted(links, key=lambda link: context.rank.get(link.variable.name, 0) if link.variable else -1)
