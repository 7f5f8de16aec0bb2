"""Latent class analysis straight from a table of answers."""

from collections.abc import Iterable
from typing import Any

from pgmnb.core.errors import ModelError
from pgmnb.learning.columns import infer_variable
from pgmnb.learning.data import as_frame, columns_of
from pgmnb.mixtures.basic import Independence
from pgmnb.mixtures.fitting import FamilyFit
from pgmnb.mixtures.mixture import Mixture

MOST_ANSWERS = 30


def latent_classes(
    data: Any,
    k: int,
    *,
    items: Iterable[Any] | None = None,
    weights: Any = None,
    **options: Any,
) -> FamilyFit:
    """Fit k classes, within each of which the items are independent.

    The items are all the columns but the weights, unless they are listed. Their labels are taken as
    they come, and rows with missing answers are kept. Other options are those of `Mixture.fit`.
    """
    frame = as_frame(data)
    others = (label for label in frame.columns if not isinstance(weights, str) or label != weights)
    names = list(map(str, others if items is None else items))
    variables = []
    for name, column in zip(names, columns_of(frame, names)):
        distinct, answered = column.nunique(), column.count()
        if distinct > MOST_ANSWERS or (distinct == answered > 5 and len(names) > 1):
            raise ModelError(
                f"Column {name!r} has {distinct:,} different values in {answered:,} rows, so it looks like row ids, "
                "counts or measurements, and not like an item. Leave it out with items=[...], or name it as weights=."
            )
        variables.append(infer_variable(name, column, discrete=True))
    return Mixture(Independence(*variables), k).fit(frame, weights=weights, **options)
