"""Independence for the present numbers, from the joint distribution itself."""

import math

import numpy as np

from pgmnb.core.errors import ModelError
from pgmnb.core.numbers import show, tidy, tidy_all
from pgmnb.core.variables import Names, describe
from pgmnb.core.verdict import Verdict
from pgmnb.independence.structural import Query
from pgmnb.inference.posterior import Posterior


def independent(posterior: Posterior, x: Names, y: Names, given: Names, tolerance: float) -> Verdict:
    query = Query.of(posterior.model, x, y, given, posterior.evidence)
    z = query.given
    sides = [[name for name in side if name not in z] for side in (query.x, query.y)]
    groups = [[posterior.model.variables[name] for name in group] for group in (z, *sides)]
    if continuous := [variable for group in groups for variable in group if not variable.discrete]:
        raise ModelError(f"The numerical test is for discrete variables, and {continuous[0]} is continuous.")
    joint = posterior.joint(z, *sides).probabilities.reshape(
        [math.prod(v.size for v in group) for group in groups]
    )
    with_x, with_y = joint.sum(axis=2, keepdims=True), joint.sum(axis=1, keepdims=True)
    alone = with_x.sum(axis=1, keepdims=True)
    if joint.dtype == object:
        gaps = (tidy_all(joint * alone - with_x * with_y) != 0).astype(float)
        precision = "exactly"
    else:
        tiny = np.finfo(float).tiny
        left, right = joint / np.maximum(with_y, tiny), with_x / np.maximum(alone, tiny) * (with_y > 0)
        # Relative, so that a dependence between rare events counts; the plainest case is the one shown.
        gaps = abs(left - right) * (abs(left - right) > tolerance * np.maximum(left, right))
        precision = f"to a relative {tolerance:g}"
    if not gaps.any():
        return Verdict(
            True, str(query), "holds for these numbers", f"The joint distribution factorises, {precision}."
        )
    k, i, j = worst = np.unravel_index(np.argmax(gaps >= gaps.max() * (1 - 1e-9)), gaps.shape)
    at_z, at_x, at_y = (
        {
            v.name: v.states[code]
            for v, code in zip(group, np.unravel_index(index, [v.size for v in group] or [1]))
        }
        for group, index in zip(groups, worst)
    )
    at_z |= query.context
    return Verdict(
        False,
        str(query),
        "fails for these numbers",
        f"P({describe(at_x)} | {describe(at_y | at_z)}) = {show(tidy(joint[k, i, j] / with_y[k, 0, j]), 6)}, but "
        f"P({describe(at_x)}{' | ' * bool(at_z)}{describe(at_z)}) = {show(tidy(with_x[k, i, 0] / alone[k, 0, 0]), 6)}.",
    )
