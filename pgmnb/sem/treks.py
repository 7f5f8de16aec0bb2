"""The trek rule, and trek separation."""

import itertools
import math
from functools import cached_property
from typing import Any

from pgmnb.core.errors import ModelError, TooLarge, listing
from pgmnb.core.numbers import show
from pgmnb.core.objects import Displayable
from pgmnb.core.verdict import Verdict
from pgmnb.graphs.mixed import Trek
from pgmnb.sem.model import SEM

_MOST_TREKS, _MOST_MINORS = 10_000, 500


class Treks(Displayable):
    """`monomials` maps each trek to its term, and `total` is their sum."""

    def __init__(self, model: SEM, a: str, b: str) -> None:
        if not model.graph.acyclic:
            raise ModelError("A graph with a cycle has infinitely many treks. Use covariance().")
        found = list(itertools.islice(model.graph.treks(a, b), _MOST_TREKS + 1))
        if len(found) > _MOST_TREKS:
            raise TooLarge(f"There are over {_MOST_TREKS:,} treks between {a} and {b}.")
        self.model, self.ends = model, (a, b)
        self.monomials = {trek: math.prod(map(model.value, self.edges(trek))) for trek in found}
        self.total = sum(self.monomials.values())

    def edges(self, trek: Trek) -> list[str]:
        arrows = (f"{u} -> {v}" for side in trek for u, v in itertools.pairwise(side))
        return [self.model.edge(f"{trek.left[0]} <-> {trek.right[0]}"), *arrows]

    def __len__(self) -> int:
        return len(self.monomials)

    def __repr__(self) -> str:
        lines = (f"{trek}: {show(term)}" for trek, term in itertools.islice(self.monomials.items(), 12))
        return "\n  ".join([f"{len(self):,} treks between {' and '.join(self.ends)}", *lines])


class TrekSeparation(Verdict):
    """True if the block's generic `rank` is not full. Fixed and tied coefficients can lower it further."""

    def __init__(self, model: SEM, rows: list[str], columns: list[str]) -> None:
        if not rows or not columns:
            raise ModelError("A block of Σ needs at least one row and one column.")
        self.model, self.rows, self.columns = model, rows, columns
        left, right = model.graph.trek_separator(rows, columns)
        self.rank = len(left) + len(right)
        low = self.rank < min(len(rows), len(columns))
        sides = [
            f"{listing(nodes)} on its {side} side"
            for nodes, side in ((left, "left"), (right, "right"))
            if nodes
        ]
        reason = f"Every trek meets {' or '.join(sides)}." if sides else "There is no trek."
        super().__init__(
            low,
            f"Σ[{listing(rows)}; {listing(columns)}]",
            f"rank {self.rank}",
            reason if low else "No smaller set meets every trek.",
        )

    @cached_property
    def minors(self) -> list[Any]:
        """The minors of one size more than the rank, which vanish on the model."""
        import sympy

        size, index = self.rank + 1, self.model.index
        if size > 6 or math.comb(len(self.rows), size) * math.comb(len(self.columns), size) > _MOST_MINORS:
            raise TooLarge(f"There are too many minors of size {size} to write out, or they are too long.")
        return [
            sympy.Matrix(
                [
                    [self.model.symbol("sigma", *sorted((a, b), key=index.__getitem__)) for b in columns]
                    for a in rows
                ]
            )
            .det()
            .expand()
            for rows in itertools.combinations(self.rows, size)
            for columns in itertools.combinations(self.columns, size)
        ]
