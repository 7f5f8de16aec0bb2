"""The polynomial equations that hold on a whole family."""

import itertools
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from pgmnb.algebra import tables
from pgmnb.algebra.certificate import proves_complete
from pgmnb.algebra.interpolation import OutOfReach, Search
from pgmnb.algebra.polynomials import Cone, Polynomial, from_sympy, ring, symbolic_rank, to_sympy
from pgmnb.core.errors import ModelError, count, listing, not_found
from pgmnb.core.limits import SEARCH_SECONDS
from pgmnb.core.numbers import Array, show, whole
from pgmnb.core.objects import Displayable
from pgmnb.core.parameters import Interval
from pgmnb.core.verdict import Verdict


class Ideal(Displayable):
    """Minimal generators of the homogeneous vanishing ideal, each verified by substitution.

    If `complete`, they are proved to generate all of it. Otherwise none is missing up to degree
    `searched`. The equation that the probabilities sum to 1 is not counted.
    """

    sums_to_one = True  # whether the coordinates are probabilities

    def __init__(
        self,
        cone: Cone,
        symbols: Sequence[Any],
        polynomials: Sequence[Polynomial],
        searched: int,
        complete: bool,
        reason: str,
    ) -> None:
        self.cone, self.symbols, self.polynomials = cone, tuple(symbols), tuple(polynomials)
        self.searched, self.complete, self.reason = searched, complete, reason

    @classmethod
    def of(
        cls, cone: Cone, symbols: Sequence[Any], degree: int | None = None, seconds: float = SEARCH_SECONDS
    ) -> "Ideal":
        degree = None if degree is None else whole(degree, 1, "The degree")
        deadline = time.monotonic() + Interval(0).check(seconds, "The time limit")
        if not (codimension := len(symbols) - cone.dimension):
            return cls(
                cone, symbols, [], 0, True, "The family has the full dimension, so no equation holds on it."
            )
        search, searched, stop = Search(cone, deadline), 0, "the degree that was asked for"
        try:
            for d in itertools.count(1) if degree is None else range(1, degree + 1):
                before = len(search.generators)
                for _ in search.degree(d):
                    if codimension == 1:
                        return cls(
                            cone, symbols, search.generators, d, True, "A hypersurface has just one equation."
                        )
                searched = d
                if len(search.generators) > before and (
                    points := proves_complete(cone, search.generators, deadline)
                ):
                    reason = (
                        f"They cut out one reduced, irreducible variety, of degree {points} and of "
                        "the family's dimension."
                    )
                    return cls(cone, symbols, search.generators, d, True, reason)
        except OutOfReach as limit:
            stop = str(limit)
        return cls(cone, symbols, search.generators, searched, False, f"The search stopped at {stop}.")

    @cached_property
    def generators(self) -> tuple[Any, ...]:
        """The generating polynomials, as SymPy expressions."""
        return tuple(to_sympy(polynomial, self.symbols) for polynomial in self.polynomials)

    @property
    def degrees(self) -> dict[int, int]:
        """The number of generators of each degree."""
        return dict(Counter(int(polynomial.total_degree()) for polynomial in self.polynomials))

    @property
    def codimension(self) -> int:
        return len(self.symbols) - self.cone.dimension

    def vanishes(self, polynomial: Any) -> Verdict:
        """Whether a SymPy polynomial in `symbols` is zero on the whole family. It may use that they sum to 1."""
        gens = ring(len(self.symbols)).gens()
        own = from_sympy(polynomial, self.symbols, gens)
        degree, total = own.total_degree(), sum(gens)
        uniform = sum(
            (own.context().from_dict({m: c}) * total ** int(degree - sum(m)) for m, c in own.terms()),
            0 * total,
        )
        holds = self.cone.vanishes(uniform if self.sums_to_one else own)
        reason = (
            f"Substituting the parametrisation gives {'zero' if holds else 'a polynomial that is not zero'}."
        )
        return Verdict(
            holds,
            f"{str(polynomial)[:120]} = 0",
            "holds on the family" if holds else "fails on the family",
            reason,
        )

    def eliminate(
        self, coordinates: Iterable[Any], degree: int | None = None, seconds: float = SEARCH_SECONDS
    ) -> "Ideal":
        """The equations that do not involve these coordinates."""
        gone = set(map(str, [coordinates] if isinstance(coordinates, str | sympy.Symbol) else coordinates))
        for name in sorted(gone.difference(map(str, self.symbols))):
            raise not_found("The ideal", "coordinate", name, map(str, self.symbols))
        if not (kept := [i for i, symbol in enumerate(self.symbols) if str(symbol) not in gone]):
            raise ModelError("At least one coordinate must be left.")
        found = Ideal.of(
            Cone([self.cone.images[i] for i in kept]), [self.symbols[i] for i in kept], degree, seconds
        )
        found.sums_to_one = self.sums_to_one
        return found

    def violation(self, point: Array, tolerance: float) -> str | None:
        """A generator that is further from zero at this point than the tolerance can explain."""
        for polynomial in self.polynomials:
            value = tables.evaluate(polynomial, point)
            if abs(value) > tolerance * int(polynomial.total_degree()) * float(
                sum(map(abs, polynomial.coeffs()))
            ):
                text = (
                    to_sympy(polynomial, self.symbols)
                    if len(polynomial) <= 12
                    else f"A generator of degree {polynomial.total_degree()}"
                )
                return (
                    f"{tables.pretty(text)} is zero on the family, and here it is "
                    f"{show(value if not tolerance else float(value))}."
                )
        return None

    def is_singular(self, p: Any, tolerance: float = 1e-9) -> Verdict:
        """Whether the variety is singular at a point: the generators' Jacobian has too low a rank there."""
        point, slack = tables.read(getattr(p, "probabilities", p), None, tolerance)
        if (point := point.ravel()).size != len(self.symbols):
            raise ModelError(f"A point has {len(self.symbols)} coordinates, not {point.size}.")
        if fault := self.violation(point, slack):
            raise ModelError(f"The point is not on the variety: {fault}")
        rows = [
            [tables.evaluate(g.derivative(i), point) for i in range(len(point))] for g in self.polynomials
        ]
        rank = len(tables.pivots(np.array(rows, object), slack)[0]) if rows else 0
        return self._singular("The point is singular", rank, "there")

    def is_singular_along(self, family: Any) -> Verdict:
        """Whether every point of a smaller family is a singular point of this variety. The test is symbolic."""
        smaller = family.cone
        if len(smaller.images) != len(self.symbols) or not all(map(smaller.vanishes, self.polynomials)):
            raise ModelError(f"{family.name} does not lie on this variety.")
        rows = [
            [g.derivative(i).compose(*smaller.images) for i in range(len(self.symbols))]
            for g in self.polynomials
        ]
        return self._singular(f"{family.name} lies in the singular locus", symbolic_rank(rows)[0], "on it")

    def _singular(self, claim: str, rank: int, where: str) -> Verdict:
        reason = f"The Jacobian of the generators has rank {rank} {where}, and the codimension is {self.codimension}."
        if rank >= self.codimension:
            return Verdict(False, claim, "no", reason)
        if self.complete:
            return Verdict(True, claim, "yes", reason)
        return Verdict(None, claim, "undecided", f"{reason} Missing generators could raise that rank.")

    @property
    def summary(self) -> str:
        kinds = (
            listing(f"{count(n, 'generator')} of degree {d}" for d, n in self.degrees.items())
            or "no generators"
        )
        return f"{kinds}; {'proved complete' if self.complete else f'complete up to degree {self.searched}'}"

    def shown(self) -> list[Any]:
        """The generators that are short enough to print."""
        return [
            to_sympy(polynomial, self.symbols)
            for polynomial in self.polynomials[:10]
            if len(polynomial) <= 16
        ]

    def __repr__(self) -> str:
        return "\n  ".join([f"Ideal with {self.summary}", *map(str, self.shown())])
