"""Is a covariance matrix in an SEM? Exact for DAGs, the hidden claw and the instrument model."""

import contextlib
import itertools
import math
from typing import Any

import numpy as np
import pandas as pd
import sympy

from pgmnb.algebra import tables
from pgmnb.algebra.answers import Membership
from pgmnb.core.errors import TooLarge, listing
from pgmnb.core.numbers import Array, exact, show
from pgmnb.graphs import halftrek
from pgmnb.sem.identification import recover
from pgmnb.sem.model import SEM
from pgmnb.sem.moments import read_covariance
from pgmnb.sem.scoring import Scoring

Finding = tuple[bool, str, dict[str, Any]]  # inside, why, and a witness's values if a formula gives them


def decide(model: SEM, matrix: Any, tolerance: float) -> Membership:
    values = read_covariance(matrix, model.observed)
    typed = values if isinstance(matrix, pd.DataFrame) else np.array(matrix, dtype=object)
    slack = tolerance if any(isinstance(x, float) and x % 1 for x in typed.flat) else 0.0
    sigma, unit = (
        exact(np.array(typed.tolist(), dtype=object)),
        np.sqrt(np.outer(values.diagonal(), values.diagonal())),
    )
    zero = abs(sigma) <= slack * unit
    plain = not model.fixed and len(model.free) == len(model.leader)
    found = (_dag(model, sigma, slack) or _instrument(model, zero)) if plain else None
    found = found or _claw(model, sigma, zero)
    if found and not found[0]:
        return Membership(model, False, found[1])
    if found and found[2]:
        return Membership(
            model, True, found[1], model._replace(_values={n: float(v) for n, v in found[2].items()})
        )
    scoring = Scoring(model)
    theta, _, boundary = scoring.minimise(values)
    witness, gap = (
        model._replace(_values=dict(zip(model.free, theta.tolist()))),
        abs((scoring.sigma(theta) - values) / unit).max(),
    )
    if found or (gap <= slack and not boundary):
        return Membership(
            model,
            True,
            found[1] if found else f"The witness gives its correlations to within {slack:g}.",
            witness,
        )
    with contextlib.suppress(TooLarge):
        for polynomial in model.ideal(seconds=3).polynomials:
            upper = np.triu_indices(len(sigma))
            reach = tables.evaluate(
                polynomial.context().from_dict({m: abs(c) for m, c in polynomial.terms()}), exact(unit[upper])
            )
            if (
                abs(value := tables.evaluate(polynomial, sigma[upper]))
                > slack * int(polynomial.total_degree()) * reach
            ):
                return Membership(
                    model,
                    False,
                    (
                        f"A generator of the ideal, of degree {polynomial.total_degree()}, is "
                        f"{show(float(value))} here, and not 0."
                    ),
                )
    return Membership(
        model,
        None,
        "No known condition is violated, and no exact witness was found. Neither is a proof.",
        witness,
    )


def _dag(model: SEM, sigma: Array, slack: float) -> Finding | None:
    """Regress each variable on its parents. The residuals must be uncorrelated."""
    if model.hidden or model.graph.bidirected or not model.graph.acyclic:
        return None
    system = recover(
        model.graph,
        halftrek.solve(model.graph),
        sigma,
        lambda a, b: list(sympy.Matrix(a).LUsolve(sympy.Matrix(b))),
    )
    omega = system.T @ sigma @ system
    for i, j in itertools.combinations(range(len(sigma)), 2):
        if omega[i, j] ** 2 > slack**2 * omega[i, i] * omega[j, j]:
            correlation = show(float(omega[i, j]) / math.sqrt(omega[i, i] * omega[j, j]))
            return (
                False,
                (
                    f"After regression on their parents, {model.nodes[i]} and {model.nodes[j]} still have "
                    f"correlation {correlation}."
                ),
                {},
            )
    values = {
        name: -system[i, j] if directed else omega[i, j] for name, (directed, i, j) in model.entries.items()
    }
    return True, "After regression on their parents, the variables are uncorrelated.", values


def _instrument(model: SEM, zero: Array) -> Finding | None:
    graph = model.graph.projected(model.hidden)
    if (
        len(model.hidden) > 1
        or any(a not in model.hidden and b in model.hidden for a, b in model.graph.directed)
        or len(graph.nodes) != 3
    ):
        return None
    for order in itertools.permutations(range(3)):
        z, x, y = (graph.nodes[i] for i in order)
        if set(graph.directed) == {(z, x), (x, y)} and graph.bidirected in (((x, y),), ((y, x),)):
            if zero[order[0], order[1]] and not zero[order[0], order[2]]:
                return (
                    False,
                    f"{z} reaches {y} only through {x}, so it cannot be correlated with {y} and not with {x}.",
                    {},
                )
            return True, f"Any matrix will do in which {z} is correlated with {x}, or with neither.", {}
    return None


def _claw(model: SEM, sigma: Array, zero: Array) -> Finding | None:
    """Σ = diag(ψ) + λλᵀ with every ψ positive."""
    leaves = model.observed
    if (
        len(model.hidden) != 1
        or len(leaves) != 3
        or model.graph.bidirected
        or len(model.free) < len(model.leader)
    ):
        return None
    (centre,) = model.hidden
    scale = model.fixed.get(f"{centre} <-> {centre}", 1)
    if (
        set(model.graph.directed) != {(centre, leaf) for leaf in leaves}
        or model.fixed.keys() - {f"{centre} <-> {centre}"}
        or not scale
    ):
        return None
    others = [(0, 1, 2), (1, 0, 2), (2, 0, 1)]
    zeros, product = sum(bool(zero[j, k]) for _, j, k in others), sigma[0, 1] * sigma[0, 2] * sigma[1, 2]
    loadings = np.zeros(3)
    if zeros == 1:
        return False, "Exactly one covariance is zero. A zero loading would make two of them zero.", {}
    if zeros:
        reason = (
            "At least two covariances are zero, so it is in the model, but the loadings are not identifiable."
        )
        for _, j, k in (triple for triple in others if not zero[triple[1:]]):
            loadings[j] = math.sqrt(abs(sigma[j, k]) * math.sqrt(sigma[j, j] / sigma[k, k]))
            loadings[k] = sigma[j, k] / loadings[j]
    elif product < 0:
        return False, "The product of the three covariances is negative, and in the model it is a square.", {}
    else:
        squares = [sigma[i, j] * sigma[i, k] / sigma[j, k] for i, j, k in others]
        for leaf, psi in zip(leaves, sigma.diagonal() - squares):
            if psi <= 0:
                return (
                    False,
                    f"It needs a residual variance of {show(float(psi))} for {leaf}"
                    + (", so it lies only on the model's boundary." if psi == 0 else "."),
                    {},
                )
        loadings = np.sqrt(np.array(squares, float)) * np.sign(sigma[0].astype(float))
        reason = f"The loadings are {listing(map(show, loadings.tolist()))} for a centre of variance 1, up to one sign."
    values = {f"{centre} -> {leaf}": loading / math.sqrt(scale) for leaf, loading in zip(leaves, loadings)}
    values |= {f"{leaf} <-> {leaf}": sigma[i, i] - loadings[i] ** 2 for i, leaf in enumerate(leaves)}
    return True, reason, values | ({} if model.fixed else {f"{centre} <-> {centre}": 1})
