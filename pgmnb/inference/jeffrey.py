"""Jeffrey's rule as likelihoods: the weights under which some variables get their required posteriors."""

from collections.abc import Mapping

import numpy as np

from pgmnb.core.errors import ImpossibleEvidence, ModelError, listing
from pgmnb.core.numbers import Array, tidy_all
from pgmnb.factors.product import Zero


def weights_for(joint: Array, wanted: Mapping[str, Array]) -> list[Array]:
    """`joint` is the variables' posterior under the other evidence."""
    if len(wanted) == 1:
        (target,) = wanted.values()
        if ((joint == 0) & (target != 0)).any():
            raise Zero
        return [tidy_all(np.array([t / p if t != 0 else t for t, p in zip(target, joint)]))]
    if joint.dtype == object:
        raise ModelError(
            "Several Jeffrey findings are matched by iteration, so they need floats, not fractions or symbols."
        )

    # Newton's method on the convex dual. Proportional fitting would crawl where the variables are tightly linked.
    target = np.concatenate([row.astype(float) for row in wanted.values()])
    starts = np.cumsum([0, *joint.shape[:-1]])
    cells = np.argwhere(joint > 0) + starts
    allowed = (target[cells] > 0).all(axis=1)
    base, cells = np.log(joint[joint > 0][allowed]), cells[allowed]
    if not len(cells):
        raise Zero

    def dual(logs: Array) -> tuple[float, Array]:
        scores = base + logs[cells].sum(axis=1)
        total = np.logaddexp.reduce(scores)
        return total - logs @ target, np.exp(scores - total)

    logs, n = np.zeros(len(target)), len(target)
    for _ in range(300):
        value, p = dual(logs)
        pairs = np.sum([np.bincount(a * n + b, p, n * n) for a in cells.T for b in cells.T], axis=0).reshape(
            n, n
        )
        margins = np.diag(pairs)
        if (gap := abs(target - margins).max()) < 1e-12:
            return [
                np.exp(part - part.max())
                for part in np.split(np.where(target > 0, logs, -np.inf), starts[1:])
            ]
        step = np.linalg.solve(
            pairs - np.outer(margins, margins) + (1e-3 * gap + 1e-14) * np.eye(n), target - margins
        )
        step /= max(1, abs(step).max() / 5)
        logs += next(
            (step / 2**k for k in range(30) if dual(logs + step / 2**k)[0] <= value + 1e-14), 0 * step
        )
    raise ImpossibleEvidence(f"No posterior has the Jeffrey distributions of {listing(wanted)} all at once.")
