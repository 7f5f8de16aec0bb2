"""Test points that depend only on names, so that two processes choose the same ones unaided."""

import zlib
from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from pgmnb.core.numbers import Array

ROWS, POINTS = 2048, 6


def _draws(name: str, n: int) -> Array:
    return np.random.default_rng(zlib.crc32(name.encode())).random(n)


def symbol_values(name: str) -> list[Fraction]:
    """One in each sixth of (0, 1), where probabilities live."""
    draws = _draws(name, POINTS)
    return [
        Fraction(int((rank + u) / POINTS * 10**6) + 1, 10**6 + 3) for rank, u in zip(draws.argsort(), draws)
    ]


def state_codes(name: str, states: Iterable[object]) -> Array:
    """Codes for a parent. Some rows have few causes on and some have few off, or a wide gate would saturate."""
    order = np.argsort([str(state) for state in states])
    chance, choice = _draws(name, 2 * ROWS).reshape(2, ROWS)
    first = chance < 1 / (1 + np.exp(np.linspace(-6, 6, ROWS)))
    return np.asarray(order[np.where(first, 0, -1 - (choice * (len(order) - 1)).astype(int))])


def real_values(name: str) -> Array:
    """Values of both signs, from a hundredth to a thousand."""
    return np.asarray((2 * _draws(name, ROWS) - 1) * np.geomspace(0.01, 1000, ROWS))
