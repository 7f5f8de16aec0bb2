"""Tables as files hold them: rounded to a few decimals."""

from collections.abc import Sequence

import numpy as np

from pgmnb.core.numbers import Array
from pgmnb.core.variables import Variable
from pgmnb.cpds.table import Table


def rounded_table(child: Variable, parents: Sequence[Variable], rows: Array) -> Table:
    """A table whose rows are normalised where rounding alone can explain their miss.

    Other rows are left as they are, for the table to refuse by name.
    """
    totals = rows.sum(axis=1)
    miss = abs(totals - 1)
    if miss.max() >= 1e-13:
        rounding = miss < 1e-5  # single precision
        for decimals in range(2, 6):
            short = (abs(rows - rows.round(decimals)) < 1e-12).all(axis=1) if not rounding.all() else False
            coarser = (
                (abs(rows - rows.round(1)) < 1e-12).all(axis=1) if decimals == 2 and np.any(short) else False
            )
            rounding |= (
                short & ~np.array(coarser) & (miss <= min(child.size * 0.5001 * 10.0**-decimals, 0.05))
            )
        rows = rows / np.where(rounding & (miss >= 1e-13), totals, 1)[:, None]
    return Table.from_array(child, parents, rows.reshape(*[parent.size for parent in parents], child.size))
