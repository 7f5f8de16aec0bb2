"""Tables and matrices from the study of hidden variables."""

from typing import Any

import numpy as np

from pgmnb.core.numbers import Array


def soccer_and_hair() -> Array:
    """Counts of rank 2: how often people watch soccer (rows), by the length of their hair. The numbers are invented."""
    return np.asarray(np.outer([1, 3, 6], [3, 5, 1, 1]) * 4 + np.outer([6, 3, 1], [0, 1, 3, 6]) * 6)


def swiss_francs() -> Array:
    """The counts of the 100 Swiss francs problem: 4 on the diagonal, and 2 elsewhere."""
    return np.asarray(2 + 2 * np.eye(4, dtype=int))


def strassen_matrix() -> Any:
    """The 9 × 9 matrix of the slices of a 3 × 3 × 3 table. Its determinant is Strassen's invariant."""
    import sympy

    x, y, z = (sympy.Matrix(3, 3, lambda j, k, i=i: sympy.Symbol(f"p{i}{j}{k}")) for i in range(3))
    zero = sympy.zeros(3)
    return sympy.Matrix(sympy.BlockMatrix([[zero, z, -y], [-z, zero, x], [y, -x, zero]]))
