"""Exact samples: forward from the roots, after drawing the evidence's ancestors from their posterior."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from pgmnb.core import limits
from pgmnb.core.errors import ModelError
from pgmnb.core.limits import SAMPLE
from pgmnb.core.numbers import Array, Seed, generator, whole
from pgmnb.core.variables import Variable
from pgmnb.cpds.collection import CPDSet
from pgmnb.inference.discrete import Engine, Hard, Soft

if TYPE_CHECKING:
    import pandas as pd


def prepare(model: CPDSet, n: Any) -> int:
    """Check that n rows can be drawn, before any is."""
    rows = whole(n, 1, "The number of samples")
    model.require_numbers("Sampling")
    width = sum(9 if not v.discrete or _numeric(v) else 2 for v in model.variables.values())
    limits.require(rows * (width + 64), f"A sample of {rows:,} rows")
    return rows


def sample(engine: Engine, hard: Hard, soft: Soft, n: int, seed: Seed) -> "pd.DataFrame":
    model, n, rng = engine.model, prepare(engine.model, n), generator(seed)
    columns: dict[Any, Any] = {name: np.full(n, code) for name, code in hard.items()}
    if above := model.ancestral([*hard, *soft]):
        if unknown := [cpd.child for cpd in above if not cpd.discrete and cpd.child.name not in hard]:
            raise ModelError(
                f"Exact samples need every continuous ancestor of the evidence observed, unlike {unknown[0]}. {SAMPLE}"
            )
        columns |= engine.product(engine.factors(above, hard, soft)).sample(n, rng)
    for cpd in model.ancestral(model.cpds):
        if cpd.child.name not in columns:
            columns[cpd.child.name] = cpd.sample([columns[name] for name in cpd.scope[:-1]], n, rng)
    return to_frame(model.variables, columns)


def _numeric(variable: Variable) -> bool:
    return len(kinds := set(map(type, variable.states))) == 1 and kinds <= {bool, int, float}


def to_frame(variables: Mapping[str, Variable], columns: Mapping[str, Array]) -> "pd.DataFrame":
    """Numbers stay numbers, so that `mean()` works; other states become categories."""
    import pandas as pd

    def states(variable: Variable, codes: Array) -> Any:
        if not variable.discrete:
            return codes
        if _numeric(variable):
            return np.array(variable.states).take(codes)
        return pd.Categorical.from_codes(
            codes, pd.Index(variable.states, tupleize_cols=False), validate=False
        )

    return pd.DataFrame(
        {name: states(variable, columns[name]) for name, variable in variables.items()}, copy=False
    )
