"""Tables as other programs hold them: rounded to a few decimals, or to single precision."""

from collections.abc import Sequence

import numpy as np

from pgmnb.core.numbers import Array
from pgmnb.core.variables import Variable
from pgmnb.cpds.table import Table


def rounded_table(child: Variable, parents: Sequence[Variable], rows: Array) -> Table:
    return Table.from_array(
        child, parents, unrounded(rows).reshape(*[parent.size for parent in parents], child.size)
    )


def unrounded(rows: Array) -> Array:
    """The rows, normalised where rounding alone explains their miss. The rest are left for a CPD to refuse."""
    if not abs(rows).max(initial=0) <= 2:
        return rows
    totals = rows.sum(axis=1)
    miss = abs(totals - 1)
    if miss.max(initial=0) < 1e-13:
        return rows
    rounding = miss < 1e-5  # single precision
    if not rounding.all():
        # A row typed with one decimal, such as 0.3 0.3 0.3, is a slip and not a rounding.
        coarse = (abs(rows - rows.round(1)) < 1e-12).all(axis=1)
        for decimals in range(2, 6):
            short = (abs(rows - rows.round(decimals)) < 1e-12).all(axis=1)
            rounding |= short & ~coarse & (miss <= min(rows.shape[1] * 0.5001 * 10.0**-decimals, 0.05))
    return np.asarray(rows / np.where(rounding & (miss >= 1e-13), totals, 1)[:, None])
