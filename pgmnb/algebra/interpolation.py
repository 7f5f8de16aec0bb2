"""Minimal generators of a cone's ideal, degree by degree (multigraded interpolation, after Cummings and Hollering).

Monomials of one multidegree form a small block. In each block, what earlier generators explain is set
aside, and the relations among the rest are read off random points and then proved by substitution.
"""

import itertools
import math
import time
from collections.abc import Iterator, Sequence

import numpy as np

from pgmnb.algebra import modular
from pgmnb.algebra.modular import PRIME
from pgmnb.algebra.polynomials import Cone, Polynomial, ring
from pgmnb.core import limits
from pgmnb.core.numbers import Array

MOST_MONOMIALS = 600_000
_WIDEST_BLOCK = 2500


class OutOfReach(Exception):
    """This degree needs more time or memory than it may have."""


def monomials(n: int, degree: int) -> Array:
    """Each monomial as the sorted list of its variables."""
    flat = itertools.chain.from_iterable(itertools.combinations_with_replacement(range(n), degree))
    return np.fromiter(flat, np.int32, math.comb(n + degree - 1, degree) * degree).reshape(-1, degree)


class Search:
    def __init__(self, cone: Cone, deadline: float) -> None:
        self.cone, self.deadline, self.n = cone, deadline, len(cone.images)
        self.generators: list[Polynomial] = []
        self._found: list[
            tuple[int, int, Array, Array]
        ] = []  # degree, block, monomials, coefficients mod PRIME
        # Random sums stand for multidegrees and for monomials. A collision could only cost time: all is verified.
        self._block = cone.rng.integers(2**40, size=len(cone.gradings)) @ cone.gradings
        self._identity = cone.rng.integers(2**55, size=self.n)
        self._points: dict[int, Array] = {}
        self._dependent: dict[int, bool] = {}

    def _check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfReach("the time limit")

    def degree(self, degree: int) -> Iterator[Polynomial]:
        """The new generators of this degree. All lower degrees must have been searched."""
        count = math.comb(self.n + degree - 1, degree)
        if count > MOST_MONOMIALS or not limits.fits(count * (60 + 12 * degree)):
            raise OutOfReach(f"the {count:,} monomials of degree {degree}")
        everything = monomials(self.n, degree)
        keys = self._block[everything].sum(axis=1)
        order = np.argsort(keys, kind="stable")
        everything, keys = everything[order], keys[order]
        starts = np.flatnonzero(np.diff(keys, prepend=keys[0] - 1))
        bits = np.array([1 << i for i in range(self.n)], dtype=np.int64 if self.n < 63 else object)
        supports = np.bitwise_or.reduce(bits[everything], axis=1)
        # The ideal is prime, so a relation whose terms share a variable is never a new one.
        open_ = (np.bitwise_and.reduceat(supports, starts) == 0) | (degree == 1)
        unions, ends = np.bitwise_or.reduceat(supports, starts), np.append(starts[1:], len(keys))
        cofactors = {own: self._by_block(degree - own) for own in {own for own, *_ in self._found}}
        earlier = list(self._found)
        for start, end, union in zip(starts[open_].tolist(), ends[open_].tolist(), unions[open_].tolist()):
            self._check_time()
            if not self._is_dependent(union):
                continue
            if end - start > _WIDEST_BLOCK:
                raise OutOfReach(f"a block of {end - start:,} monomials in degree {degree}")
            block, key = everything[start:end], int(keys[start])
            multiples = [
                (m + terms, c) for own, at, terms, c in earlier for m in cofactors[own].get(key - at, ())
            ]
            yield from self._relations(self._unexplained(block, multiples), key)

    def _by_block(self, degree: int) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        everything = monomials(self.n, degree)
        for key, identity in zip(
            *(weights[everything].sum(axis=1).tolist() for weights in (self._block, self._identity))
        ):
            found.setdefault(key, []).append(identity)
        return found

    def _is_dependent(self, support: int) -> bool:
        """Whether these coordinates satisfy any relation at all."""
        if support not in self._dependent:
            rows = [i for i in range(self.n) if support >> i & 1]
            self._dependent[support] = len(rows) > self.cone.dimension or modular.rank(
                self.cone.jacobian[rows]
            ) < len(rows)
        return self._dependent[support]

    def _unexplained(self, block: Array, multiples: Sequence[tuple[Array, Array]]) -> Array:
        if not multiples:
            return block
        identities = self._identity[block].sum(axis=1)
        order = np.argsort(identities)
        rows = np.zeros((len(multiples), len(block)), np.int64)
        for row, (terms, coefficients) in zip(rows, multiples):
            row[order[np.searchsorted(identities, terms, sorter=order)]] = coefficients
        return np.delete(block, modular.echelon(rows)[1], axis=0)

    def _kernel(self, block: Array, prime: int) -> Array:
        if len(self._points.get(prime, ())) < len(block) + 1:
            self._points[prime] = self.cone.sample(2 * len(block) + 8, prime)
        points = self._points[prime][: len(block) + 1]
        values = points[:, block[:, 0]]
        for column in block.T[1:]:
            values = values * points[:, column] % prime
        return modular.kernel(values, prime)

    def _relations(self, block: Array, key: int) -> Iterator[Polynomial]:
        if not len(block) or not len(first := self._kernel(block, PRIME)):
            return
        residues, modulus = first.astype(object), PRIME
        powers = [tuple(np.bincount(monomial, minlength=self.n).tolist()) for monomial in block]
        for prime in itertools.islice(modular.primes(), 1, None):
            lifted = [modular.whole_numbers(vector, modulus) for vector in residues.tolist()]
            found = [
                ring(self.n).from_dict({m: c for m, c in zip(powers, vector) if c})
                for vector in lifted
                if vector
            ]
            if len(found) == len(lifted) and all(map(self.cone.vanishes, found)):
                break
            self._check_time()
            if (more := self._kernel(block, prime)).shape == residues.shape:  # the Chinese remainder theorem
                residues = residues + modulus * ((more - residues) * pow(modulus, -1, prime) % prime)
                modulus *= prime
            elif len(more) < len(residues):  # the earlier points were unlucky
                residues, modulus = more.astype(object), prime
        for vector, polynomial in zip(lifted, found):
            assert vector
            terms = np.flatnonzero(vector)
            coefficients = np.array([vector[i] % PRIME for i in terms])
            self._found.append((block.shape[1], key, self._identity[block[terms]].sum(axis=1), coefficients))
            self.generators.append(polynomial if polynomial.leading_coefficient() > 0 else -polynomial)
            yield self.generators[-1]
