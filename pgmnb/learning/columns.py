"""What kind of variable a column holds."""

import re
from typing import Any

import pandas as pd

from pgmnb.core.errors import ModelError, listing
from pgmnb.core.variables import Continuous, Discrete, Variable
from pgmnb.learning.data import fold

_MOST_CODES = 12  # a column of whole numbers with more values than this is continuous
_MOST_LABELS = 200
_GENOTYPE = re.compile(r"(?:([a-z])\1)+")  # in AA, Aa and aa, the case is the label
_APART = "Spell them alike, or make the column a Categorical to keep them apart."
_OFF_AND_ON = [["no", "yes"], ["false", "true"], ["off", "on"], ["absent", "present"], ["n", "y"]]


def _labels(column: pd.Series, only_used: bool) -> list[Any]:
    """One spelling of each label. Spellings that may or may not be one label are refused."""
    categorical = isinstance(column.dtype, pd.CategoricalDtype)
    counts = column.value_counts(sort=not categorical)
    written = [
        " ".join(value.split()) if isinstance(value, str) else value
        for value, n in zip(counts.index.tolist(), counts)
        if fold(value) and (n or not only_used)
    ]
    spellings: dict[str, Any] = {}
    for value in written:  # of one label's spellings, the commonest
        spellings.setdefault(
            value if _GENOTYPE.fullmatch(fold(value)) and isinstance(value, str) else fold(value), value
        )
    labels = list(spellings.values())
    if not labels:
        raise ModelError(f"Column {column.name!r} is empty.")
    if categorical:
        return labels if len(labels) > 1 else list(dict.fromkeys(written))
    if len(labels) == 1 < len(set(written)):
        raise ModelError(
            f"Column {column.name!r} has only {listing(map(repr, dict.fromkeys(written)))}, which may be one label or "
            f"several. {_APART}"
        )
    stems = {fold(label).rstrip(".,;"): label for label in labels if isinstance(label, str)}
    for label in (label for label in labels if isinstance(label, str)):
        if fold(twin := stems[fold(label).rstrip(".,;")]) != fold(label):
            raise ModelError(f"Column {column.name!r} has both {label!r} and {twin!r}. {_APART}")
    return labels


def infer_variable(name: str, column: pd.Series, discrete: bool = False) -> Variable:
    """With `discrete`, numbers are labels too, and a category that no row has is not a state."""
    labels = _labels(column, only_used=discrete)
    if isinstance(column.dtype, pd.CategoricalDtype):
        pass  # its categories are the states, in their order
    elif set(map(fold, labels)) <= {"true", "false"}:
        return Discrete(name, [False, True])
    elif (
        numbers := pd.to_numeric(pd.Series(labels, dtype=object), errors="coerce")
    ).notna().all() and column.dtype.kind not in "mM":
        if not discrete and (numbers.nunique() > _MOST_CODES or (numbers % 1).any()):
            return Continuous(name)
        return Discrete(name, sorted({x if x % 1 else int(x) for x in map(float, numbers)}))
    elif numbers.notna().sum() > _MOST_CODES and column.dtype.kind not in "mM":
        raise ModelError(
            f"Column {column.name!r} mixes numbers with "
            f"{listing((repr(labels[i]) for i in numbers.index[numbers.isna()]), 3)}."
        )
    elif len(labels) > _MOST_LABELS or len(labels) > max(_MOST_CODES, len(column) / 2):
        raise ModelError(
            f"Column {column.name!r} has {len(labels):,} different labels, such as {listing(map(repr, labels[:3]))}. "
            "If they are numbers, convert them; if they really are states, list them in variables=."
        )
    else:
        labels.sort(key=lambda label: (fold(label), str(label)))
    for pair in _OFF_AND_ON:
        if sorted(map(fold, labels)) == sorted(pair):
            return Discrete(name, labels, on=next(label for label in labels if fold(label) == pair[1]))
    return Discrete(name, labels)
