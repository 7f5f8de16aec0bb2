"""Standard errors from the observed information: differences of the score, which an E-step gives exactly."""

from typing import Any

import numpy as np

from pgmnb.core.numbers import Array
from pgmnb.core.parameters import Simplex
from pgmnb.cpds.collection import CPDSet
from pgmnb.cpds.rows import RowCPD
from pgmnb.learning.batches import Batches
from pgmnb.learning.data import Data

_EDGE = 1e-5  # an estimate this near its boundary is treated as fixed there, and gets no error


def standard_errors(model: CPDSet, data: Data) -> dict[str, Array] | None:
    """For each parameter of a discrete model, the error of each of its entries. None if the information is singular."""
    model = model.flattened()[0]
    cpds = model.ancestral(data.columns)
    batch = Batches(cpds, data, model.rank)
    values = {
        f"{cpd.child}.{own}": np.array(p.value, float, ndmin=1)
        for cpd in cpds
        for own, p in cpd.parameters.items()
    }
    moves: list[
        tuple[str, Array]
    ] = []  # directions, each as long as it can safely be; in a row the largest entry gives way
    for name, value in values.items():
        domain, unit = model.parameters[name].domain, np.eye(len(value))
        if isinstance(domain, Simplex):
            top = value.argmax()
            moves += [
                (name, (unit[i] - unit[top]) * value[i])
                for i in range(len(value))
                if i != top and value[i] > _EDGE
            ]
        elif (room := min(value[0] - domain.low, domain.high - value[0], 1 + abs(value[0]))) > _EDGE:
            moves.append((name, unit[0] * room))

    def moved(at: Any, name: str, step: Array) -> Any:
        value = np.array(at.parameters[name].value, float, ndmin=1) + step
        return at.with_parameters(
            {name: value if isinstance(at.parameters[name].domain, Simplex) else value[0]}
        )

    def score(at: CPDSet) -> Array:
        statistics, found = batch.expect(at.cpds)[1], []
        for name, move in moves:
            cpd, own = at.owner(name)
            if isinstance(cpd, RowCPD):
                row = cpd.row_index[own]
                slopes = statistics[cpd.child.name][row] / np.maximum(cpd.rows[row], 1e-300)
                found.append(
                    slopes @ move
                    if cpd.scalar is None
                    else (slopes[cpd.scalar] - slopes[1 - cpd.scalar]) * move[0]
                )
            else:
                (*parents, child), weights = statistics[cpd.child.name]
                up, down = (moved(cpd, own, h * move).log_likelihoods(parents, child) for h in (1e-4, -1e-4))
                found.append(weights @ (up - down) / 2e-4)
        return np.array(found)

    errors = {name: np.full(len(value), np.nan) for name, value in values.items()}
    if not moves:
        return errors
    information = (
        np.array(
            [score(moved(model, n, -1e-4 * move)) - score(moved(model, n, 1e-4 * move)) for n, move in moves]
        )
        / 2e-4
    )
    information, scale = (information + information.T) / 2, np.sqrt(abs(np.diag(information))) + 1e-300
    if np.linalg.eigvalsh(information / scale / scale[:, None])[0] < 1e-7:
        return None
    covariance = np.linalg.inv(information)
    for name in dict(moves):
        own = [i for i, (other, _) in enumerate(moves) if other == name]
        directions = np.array([moves[i][1] for i in own])
        variances = np.einsum("ia,ij,ja->a", directions, covariance[np.ix_(own, own)], directions)
        errors[name] = np.where(directions.any(axis=0), np.sqrt(variances), np.nan)
    return errors
