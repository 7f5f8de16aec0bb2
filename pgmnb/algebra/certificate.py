"""A proof that some polynomials generate the whole ideal of a cone, by counting points. It needs no Gröbner basis.

Let J be their ideal, X the cone, and c its codimension. Everything is modulo one prime.

1. Restricted to a random linear space of dimension c, J leaves a quotient of finite dimension L.
   So J has X's dimension, and deg X ≤ deg J ≤ L.
2. On a random space of dimension c + 1, the points of J are roots of a polynomial of degree L. Where
   that is squarefree, X's own points are deg X of them, so deg X is the degree of one of its factors.
3. If no degree between 0 and L is a factor's in all of several slices, then deg X = L.

Then deg J = L makes J Cohen-Macaulay, so all its components have full dimension, and deg X = deg J
leaves room for no component but X, taken once. The proof can only succeed for Cohen-Macaulay ideals.
"""

import math
import time
from collections.abc import Sequence
from typing import Any

import flint
import numpy as np

from pgmnb.algebra import modular
from pgmnb.algebra.interpolation import monomials
from pgmnb.algebra.modular import PRIME
from pgmnb.algebra.polynomials import Cone, Polynomial
from pgmnb.core.numbers import Array

_MOST_COLUMNS = 1400
_MOST_SLICES = 24

Form = tuple[int, Array, Array]  # a degree, the monomials' keys, and the coefficients


def proves_complete(cone: Cone, generators: Sequence[Polynomial], deadline: float) -> int | None:
    """The variety's degree if the proof succeeds, and otherwise None."""
    n, c = len(cone.images), len(cone.images) - cone.dimension
    if len(generators) < c or c > 14:
        return None
    context = flint.nmod_mpoly_ctx.get(("x", n), modulus=PRIME)
    reduced = [
        context.from_dict({powers: modular.residue(k, PRIME) for powers, k in g.terms()}) for g in generators
    ]
    point = cone.sample(1)[0].tolist()
    if modular.rank(np.array([[int(g.derivative(i)(*point)) for i in range(n)] for g in reduced])) < c:
        return None
    places = 16 ** np.arange(
        c + 1
    )  # a monomial's key is its exponents in base 16, so the last variable sorts last

    def restricted(m: int) -> list[Form]:
        gens = flint.nmod_mpoly_ctx.get(("y", m), modulus=PRIME).gens()
        lines: list[Any] = [
            sum(k * y for k, y in zip(row, gens)) for row in cone.rng.integers(PRIME, size=(n, m)).tolist()
        ]
        forms = filter(None, (g.compose(*lines) for g in reduced))
        return [
            (
                int(f.total_degree()),
                np.array(f.monoms(), int) @ places[:m],
                np.array(list(map(int, f.coeffs()))),
            )
            for f in forms
        ]

    def multiples(forms: list[Form], m: int, degree: int) -> tuple[Array, Array]:
        def keys(own: int) -> Array:
            return np.sort(places[monomials(m, own)].sum(axis=1)) if own else np.zeros(1, int)

        columns, blocks = keys(degree), []
        for own, terms, coefficients in (form for form in forms if form[0] <= degree):
            blocks.append(np.zeros((len(shifts := keys(degree - own)), len(columns)), np.int64))
            np.put_along_axis(
                blocks[-1], np.searchsorted(columns, shifts[:, None] + terms), coefficients, axis=1
            )
        return columns, np.vstack([np.zeros((0, len(columns)), np.int64), *blocks])

    forms, length, degree = restricted(c), 1, 0
    while True:
        degree += 1
        if degree > 15 or math.comb(c + degree, degree) > _MOST_COLUMNS or time.monotonic() > deadline:
            return None
        columns, rows = multiples(forms, c, degree)
        if not (left := len(columns) - modular.rank(rows)):
            break
        length += left

    possible = (1 << length) - 2  # a bit for each degree that a proper factor might have
    for _ in range(_MOST_SLICES):
        if not possible:
            return length
        if time.monotonic() > deadline:
            return None
        columns, rows = multiples(restricted(c + 1), c + 1, degree)
        # Any rows will do if they reach the rank, and a third more than the columns nearly always do.
        some = cone.rng.permutation(len(rows))[: len(columns) * 4 // 3]
        echelon, pivots = modular.echelon(rows[some])
        if len(columns) - len(pivots) > length:
            echelon, pivots = modular.echelon(rows)
        basis, row_of = (
            np.delete(np.arange(len(columns)), pivots).tolist(),
            {column: row for row, column in enumerate(pivots)},
        )
        if len(basis) != length or columns[basis[0]] < places[c]:
            return None
        # Multiplication by the first variable over the last, in the quotient.
        images = np.searchsorted(columns, columns[basis] - places[c] + 1).tolist()
        action = [
            [-int(echelon[row_of[i], j]) % PRIME if i in row_of else int(i == j) for j in basis]
            for i in images
        ]
        factors = modular.matrix(np.array(action)).charpoly().factor()[1]
        if all(power == 1 for _, power in factors):
            sums = 1
            for factor, _ in factors:
                sums |= sums << factor.degree()
            possible &= sums
    return None if possible else length
