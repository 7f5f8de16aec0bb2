"""Linear algebra modulo primes below 2^31, whose products fit NumPy's integers, and the way back to fractions."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import flint
import numpy as np

from pgmnb.core.numbers import Array

PRIME = 2**31 - 1


def primes() -> Iterator[int]:
    return (n for n in range(PRIME, 2**30, -2) if flint.fmpz(n).is_prime())


def matrix(array: Array, prime: int = PRIME) -> Any:
    return flint.nmod_mat(array.shape[0], array.shape[1], array.ravel().tolist(), prime)


def rank(array: Array, prime: int = PRIME) -> int:
    return int(matrix(array, prime).rank()) if array.size else 0


def echelon(array: Array, prime: int = PRIME) -> tuple[Any, list[int]]:
    """The reduced row echelon form, and its pivot columns."""
    reduced, n = matrix(array, prime).rref()
    pivots, column = [], 0
    for row in range(n):
        while reduced[row, column] == 0:
            column += 1
        pivots.append(column)
    return reduced, pivots


def kernel(array: Array, prime: int = PRIME) -> Array:
    """A basis of the right null space, with a 1 in each free column, so that it is the same for every prime."""
    reduced, pivots = echelon(array, prime)
    free = sorted(set(range(array.shape[1])).difference(pivots))
    basis = np.zeros((len(free), array.shape[1]), np.int64)
    for vector, column in zip(basis, free):
        vector[pivots] = [-int(reduced[row, column]) % prime for row in range(len(pivots))]
        vector[column] = 1
    return basis


def residue(number: Any, prime: int) -> int:
    return int(number.p) * pow(int(number.q), -1, prime) % prime


def whole_numbers(residues: list[int], modulus: int) -> list[int] | None:
    """The vector as small fractions, scaled to coprime integers; None if the modulus is too small for that."""
    bound, fractions = math.isqrt(modulus // 2), []
    for value in residues:
        (a, x), (b, y) = (modulus, 0), (value, 1)
        while b > bound:
            (a, x), (b, y) = (b, y), (a % b, x - a // b * y)
        if abs(y) > bound:
            return None
        fractions.append(Fraction(b, y))
    scale = math.lcm(*(fraction.denominator for fraction in fractions))
    return [int(fraction * scale) for fraction in fractions]
