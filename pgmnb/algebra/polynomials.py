"""A polynomial map onto a cone, and polynomials in its coordinates."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import flint
import numpy as np
import sympy

from pgmnb.algebra import modular
from pgmnb.algebra.modular import PRIME
from pgmnb.core.errors import ModelError, listing
from pgmnb.core.numbers import Array

Polynomial = Any  # flint.fmpq_mpoly


def ring(n: int) -> Any:
    return flint.fmpq_mpoly_ctx.get(("x", n), "degrevlex")


def from_sympy(expression: Any, symbols: Sequence[Any], values: Sequence[Polynomial]) -> Polynomial:
    """The expression as a polynomial, with `values` in place of the symbols."""
    try:
        if isinstance(expression, str):
            raise sympy.PolynomialError
        terms = sympy.Poly(sympy.nsimplify(expression, rational=True), *symbols, domain="QQ").terms()
    except (sympy.polys.polyerrors.BasePolynomialError, sympy.SympifyError):
        raise ModelError(f"{str(expression)[:80]} is not a SymPy polynomial in {listing(symbols)}.") from None
    own = ring(len(symbols)).from_dict({powers: flint.fmpq(int(c.p), int(c.q)) for powers, c in terms})
    return own.compose(*values)


def to_sympy(polynomial: Polynomial, symbols: Sequence[Any]) -> Any:
    terms = {tuple(map(int, powers)): sympy.Rational(int(c.p), int(c.q)) for powers, c in polynomial.terms()}
    return sympy.Poly.from_dict(terms, *symbols).as_expr()


def symbolic_rank(rows: list[list[Polynomial]]) -> tuple[int, Polynomial]:
    """The rank over rational functions, and the last pivot, which is a minor of that size (Bareiss)."""
    found, last = 0, 1
    while entries := [
        (len(entry), i, j) for i, row in enumerate(rows) for j, entry in enumerate(row) if entry != 0
    ]:
        _, i, j = min(entries)
        top = rows[i]
        rows = [
            [(entry * top[j] - row[j] * top[k]) / last for k, entry in enumerate(row) if k != j]
            for row in rows[:i] + rows[i + 1 :]
        ]
        found, last = found + 1, top[j]
    return found, last


class Cone:
    """The image of `images`, one polynomial for each coordinate. It must be closed under scaling.

    Ranks are taken at seeded random points modulo a large prime. That gives a lower bound for certain,
    and the true rank unless the point is one of a vanishingly small set.
    """

    def __init__(self, images: Sequence[Polynomial]) -> None:
        self.images = list(images)
        self.n_parameters = self.images[0].context().nvars()
        self.rng = np.random.default_rng(0)

    @cached_property
    def _terms(self) -> tuple[Array, list[Any], Array]:
        images = [image if image != 0 else None for image in self.images]
        powers = [p for image in images for p in (image.monoms() if image else [(0,) * self.n_parameters])]
        coefficients = [c for image in images for c in (image.coeffs() if image else [flint.fmpq(0)])]
        return (
            np.array(powers, dtype=np.int64),
            coefficients,
            np.cumsum([0, *(len(i) if i else 1 for i in images[:-1])]),
        )

    def _term_values(self, points: Array, prime: int) -> Array:
        powers, coefficients, _ = self._terms
        values = np.tile([modular.residue(c, prime) for c in coefficients], (len(points), 1))
        for x, exponents in zip(points.T, powers.T):
            for power in range(exponents.max()):
                where = np.flatnonzero(exponents > power)
                values[:, where] = values[:, where] * x[:, None] % prime
        return values

    def sample(self, n: int, prime: int = PRIME) -> Array:
        """The coordinates of n random points."""
        points = self.rng.integers(1, prime, (n, self.n_parameters))
        return np.asarray(np.add.reduceat(self._term_values(points, prime), self._terms[2], axis=1) % prime)

    def tangent(self) -> tuple[Array, Array]:
        """A random point, and the Jacobian there (each column scaled by its parameter, which changes no rank)."""
        powers, _, starts = self._terms
        values = self._term_values(self.rng.integers(1, PRIME, (1, self.n_parameters)), PRIME)[0]
        return np.add.reduceat(values, starts) % PRIME, np.add.reduceat(
            values[:, None] * powers, starts
        ) % PRIME

    @cached_property
    def jacobian(self) -> Array:
        return max((self.tangent()[1] for _ in range(2)), key=modular.rank)

    @cached_property
    def dimension(self) -> int:
        return modular.rank(self.jacobian)

    @cached_property
    def gradings(self) -> Array:
        """Weights on the coordinates that make the ideal homogeneous: the scalings that stay on the cone.

        They are read off the tangent spaces, so they do not depend on how the map was written.
        """
        conditions, free = np.zeros((0, len(self.images)), np.int64), -1
        basis = np.eye(len(self.images), dtype=np.int64)
        while len(basis) != free:
            free = len(basis)
            point, jacobian = self.tangent()
            conditions = np.vstack([conditions, modular.kernel(jacobian.T) * point % PRIME])
            basis = modular.kernel(conditions) if len(conditions) else basis
        lifted = (modular.whole_numbers(vector, PRIME) for vector in basis.tolist())
        return np.array([[1] * len(self.images), *(v for v in lifted if v and max(map(abs, v)) < 1000)])

    def vanishes(self, polynomial: Polynomial) -> bool:
        """An exact test, by substitution."""
        return bool(polynomial.compose(*self.images) == 0)
