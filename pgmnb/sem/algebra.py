"""An SEM as a family: the exact Jacobian of its covariance, and its ideal."""

import itertools
from typing import Any

import numpy as np

from pgmnb.algebra import modular
from pgmnb.algebra.answers import Dimension
from pgmnb.algebra.ideal import Ideal
from pgmnb.algebra.modular import PRIME
from pgmnb.algebra.polynomials import Cone, ring
from pgmnb.core.errors import TooLarge
from pgmnb.core.numbers import Array, exact
from pgmnb.sem.model import SEM

_MOST_PARAMETERS, _MOST_FOR_IDEAL = 1500, 12


def _matrices(model: SEM, free: dict[str, Any], constant: Any) -> tuple[Array, Array]:
    found = np.zeros((2, len(model.nodes), len(model.nodes)), object)
    for name, (directed, i, j) in model.entries.items():
        value = (
            constant(exact(np.array([model.fixed[name]]))[0])
            if name in model.fixed
            else free[model.leader[name]]
        )
        found[int(not directed), i, j] = found[(0, i, j) if directed else (1, j, i)] = value
    return found[0], found[1]


def loose(model: SEM) -> Array:
    """A basis of the directions in which the free parameters can move and leave Σ as it is, at a random point."""
    if len(model.free) > _MOST_PARAMETERS:
        raise TooLarge(f"The Jacobian is taken for up to {_MOST_PARAMETERS:,} parameters.")
    rng, n = np.random.default_rng(0), len(model.nodes)
    point = dict(zip(model.free, rng.integers(1, PRIME, len(model.free)).tolist()))
    step, omega = _matrices(model, point, lambda x: x.numerator * pow(x.denominator, -1, PRIME) % PRIME)
    total = modular.matrix((np.eye(n, dtype=int) - step) % PRIME).inv()
    # Quadratic forms uᵀΣu in random u stand in for the entries of Σ, of which there may be far more.
    probes = (
        rng.integers(1, PRIME, (n, len(model.free) + 2))
        * np.array([v not in model.hidden for v in model.nodes])[:, None]
    )
    right = total * modular.matrix(probes)
    left, right = (
        np.array(list(map(int, m.entries()))).reshape(n, -1)
        for m in (total.transpose() * modular.matrix(omega) * right, right)
    )
    columns = dict.fromkeys(model.free, 0 * right[0])
    for name, own in model.leader.items():
        directed, i, j = model.entries[name]
        columns[own] = (
            columns[own] + (left if directed else right)[i] * right[j] % PRIME * (1 + (i != j))
        ) % PRIME
    return modular.kernel(np.column_stack(list(columns.values()))) if columns else np.zeros((0, 0), int)


def dimension(model: SEM) -> Dimension:
    found, m = Dimension(len(model.free) - len(loose(model))), len(model.observed)
    found.parameters, found.ambient = len(model.free), m * (m + 1) // 2
    return found


def ideal(model: SEM, degree: int | None, seconds: float) -> Ideal:
    import flint

    if (n := len(model.nodes)) > _MOST_FOR_IDEAL:
        raise TooLarge(
            f"An ideal is computed for up to {_MOST_FOR_IDEAL} variables. trek_separation() finds minors in any graph."
        )
    *gens, scale = ring(len(model.free) + 1).gens()
    step, omega = _matrices(
        model, dict(zip(model.free, gens)), lambda x: scale**0 * flint.fmpq(x.numerator, x.denominator)
    )
    # The adjugate of I − Λ, by Faddeev and LeVerrier. It is the inverse up to a factor, which a cone ignores.
    term = total = np.eye(n, dtype=int).astype(object)
    for k in range(1, n):
        term = step @ term
        term = (
            term
            - np.eye(n, dtype=int).astype(object)
            * np.array([(np.trace(term) + 0 * scale) / k, None], object)[:1]
        )
        total = total + term
    seen = total[:, [model.index[node] for node in model.observed]]
    sigma, pairs = (
        seen.T @ omega @ seen,
        list(itertools.combinations_with_replacement(range(len(model.observed)), 2)),
    )
    cone = Cone([sigma[pair] * (scale if model.fixed else scale**0) for pair in pairs])
    found = Ideal.of(
        cone, [model.symbol("sigma", model.observed[i], model.observed[j]) for i, j in pairs], degree, seconds
    )
    found.sums_to_one = False
    return found
