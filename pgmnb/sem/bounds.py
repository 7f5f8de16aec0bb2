"""What a binary instrument says with no linearity at all: Pearl's inequality, and the Balke-Pearl bounds."""

import itertools
import math
from typing import Any

import numpy as np
from scipy.optimize import linprog

from pgmnb.algebra.tables import nonnegative
from pgmnb.core.errors import ModelError
from pgmnb.core.numbers import exact, show
from pgmnb.core.verdict import Verdict


class Bounds(Verdict):
    """True if the table passes the instrumental inequality. The average causal effect is then from `low` to `high`."""

    low = high = math.nan


def iv_bounds(table: Any) -> Bounds:
    """`table[z][x][y]` holds counts or probabilities for a binary instrument, treatment and outcome.

    >>> import pgmnb as pg
    >>> vitamin_a = pg.iv_bounds([[[74, 11514], [0, 0]], [[34, 2385], [12, 9663]]])
    >>> round(vitamin_a.low, 4), round(vitamin_a.high, 4)
    (-0.1946, 0.0054)
    """
    counts = exact(nonnegative(table, (2, 2, 2), "the table"))
    if not (totals := counts.sum(axis=(1, 2), keepdims=True)).all():
        raise ModelError("Each value of the instrument needs some counts.")
    p, claim = counts / totals, "The instrumental inequality"
    if (sums := p.max(axis=0).sum(axis=1)).max() > 1 + 1e-12:
        reason = (
            f"For x = {sums.argmax()}, the sum over y of the largest P(x, y | z) is "
            f"{show(float(sums.max()))}, and it cannot pass 1."
        )
        return Bounds(False, claim, "violated", f"{reason} This is not a valid instrument.")
    # A distribution over the 16 kinds of unit: how each takes the treatment, and how each responds.
    kinds = list(itertools.product(itertools.product((0, 1), repeat=2), repeat=2))
    rows = [[f[z] == x and g[x] == y for f, g in kinds] for z, x, y in np.ndindex(2, 2, 2)]
    effect = np.array([g[1] - g[0] for _, g in kinds])
    low, high = (
        sign * linprog(sign * effect, A_eq=np.array(rows, float), b_eq=p.astype(float).ravel()).fun
        for sign in (1, -1)
    )
    found = Bounds(
        True, claim, "holds", f"The average causal effect is between {show(low)} and {show(high)}."
    )
    found.low, found.high = float(low), float(high)
    return found
