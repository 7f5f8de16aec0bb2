"""From a DataFrame as people have it to columns of codes. Nothing is guessed, and no row is dropped."""

import math
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pgmnb.core.errors import ModelError, did_you_mean, listing, not_found
from pgmnb.core.numbers import Array
from pgmnb.core.variables import Variable

MISSING = -1
_TOTALS = {"total", "totals", "total:", "grand total"}
_READ_AS_MISSING = {"None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan"}  # by pandas.read_csv


@dataclass
class Data:
    """A column for each variable that has any value: codes with -1 for missing, or floats with NaN."""

    columns: dict[str, Array]
    weights: Array
    labels: Any  # of the rows, for messages
    unweighted: bool = False

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def full(self) -> frozenset[str]:
        """The variables that no row lacks."""
        return frozenset(
            name
            for name, column in self.columns.items()
            if column.min(initial=0) >= 0 or not gaps(column).any()
        )

    def scale(self, name: str) -> tuple[float, float]:
        """A continuous column's weighted mean, and its standard deviation or some other positive size."""
        if name not in self.columns or not (present := ~gaps(self.columns[name]) & (self.weights > 0)).any():
            return 0.0, 1.0
        values, weights = self.columns[name][present], self.weights[present]
        mean = float(np.average(values, weights=weights))
        return mean, math.sqrt(np.average((values - mean) ** 2, weights=weights)) or abs(mean) or 1.0

    def empty_rows(self) -> Array:
        if self.full:
            return np.zeros(len(self), bool)
        empty = np.ones(len(self), bool)
        for column in self.columns.values():
            empty &= gaps(column)
        return empty

    def take(self, rows: Any) -> "Data":
        return Data(
            {name: column[rows] for name, column in self.columns.items()},
            self.weights[rows],
            self.labels[rows],
        )

    def only(self, names: Iterable[str]) -> "Data":
        return Data(
            {n: self.columns[n] for n in names if n in self.columns},
            self.weights,
            self.labels,
            self.unweighted,
        )

    def collapsed(self) -> tuple["Data", Array]:
        """Each distinct row once, with its total weight; and for each row here, its place there."""
        first, inverse = distinct_rows(list(self.columns.values()), len(self))
        if len(first) == len(self):
            return self, np.arange(len(self))
        distinct = self.take(first)
        distinct.weights = np.bincount(inverse, self.weights)
        return distinct, inverse


def gaps(column: Array) -> Array:
    return np.isnan(column) if column.dtype.kind == "f" else column < 0


def distinct_rows(columns: list[Array], n: int) -> tuple[Array, Array]:
    """The first row of each kind, and each row's kind."""
    key, span = np.zeros(n, np.int64), 1
    for column in columns:
        codes = pd.factorize(column)[0] if column.dtype.kind == "f" else column
        size = int(codes.max(initial=0)) + 2
        if span * size >= 2**62:
            key, kinds = pd.factorize(key)
            if (span := len(kinds)) == n:
                break
        key, span = key * size + codes + 1, span * size
    inverse, kinds = pd.factorize(key)
    first = np.empty(len(kinds), np.intp)
    first[inverse[::-1]] = np.arange(n)[::-1]
    return first, inverse


def fold(value: object) -> str:
    """Text with the differences that typing makes taken out: spaces and letter case."""
    return " ".join(unicodedata.normalize("NFKC", str(value)).split()).casefold()


def as_frame(table: Any) -> pd.DataFrame:
    if isinstance(table, Mapping):
        try:
            table = pd.DataFrame(table)
        except ValueError as error:
            raise ModelError(f"The columns do not make a table: {error}.") from None
    if not isinstance(table, pd.DataFrame):
        raise ModelError(
            f"Data is a pandas DataFrame, such as pd.read_csv(...) gives, not a {type(table).__name__}."
        )
    if not len(table):
        raise ModelError("The data has no rows.")
    if table.shape[1] == 1 and (sign := next((s for s in ";\t" if s in str(table.columns[0])), None)):
        raise ModelError(
            f"The data is one column, named {table.columns[0]!r}. Read the file with sep={sign!r}."
        )
    for labels in (table.index, *([table.iloc[:, 0].array] if table.shape[1] else [])):
        if fold(last := labels[-1]) in _TOTALS and (labels == last).sum() == 1 < len(table):
            raise ModelError(
                f"The last row, {last!r}, looks like a sum of the others. Leave it out with iloc[:-1]."
            )
    return table


def find_columns(frame: pd.DataFrame, names: Collection[str]) -> dict[str, pd.Series]:
    """The column of each name that has one: by its exact name, or else ignoring spaces and case."""
    exact: dict[str, list[int]] = {}
    folded: dict[str, list[int]] = {}
    for i, label in enumerate(map(str, frame.columns)):
        exact.setdefault(label, []).append(i)
        if label not in names:
            folded.setdefault(fold(label), []).append(i)
    found, taken = {}, dict[int, str]()
    series = [column for _, column in frame.items()]
    for name in names:
        places = exact.get(name) or folded.get(fold(name), [])
        if len(places) > 1:
            raise ModelError(
                f"The data has several columns for {name}: {listing(map(repr, frame.columns[places]))}."
            )
        if places:
            if taken.setdefault(places[0], name) != name:
                raise ModelError(
                    f"The column {frame.columns[places[0]]!r} could be {taken[places[0]]} or {name}."
                )
            found[name] = series[places[0]]
    return found


def columns_of(data: Any, names: Sequence[str]) -> list[pd.Series]:
    """The column of each name, all of which must have one."""
    frame = as_frame(data)
    found = find_columns(frame, dict.fromkeys(names))
    for name in (name for name in names if name not in found):
        raise not_found("The data", "column", name, frame.columns)
    return [found[name] for name in names]


def read(
    table: Any,
    variables: Mapping[str, Variable],
    hidden: Collection[str],
    weights: Any = None,
    optional: bool = False,
) -> Data:
    """Unless columns are `optional`, each variable that is not hidden needs one."""
    frame = as_frame(table)
    visible = dict.fromkeys(name for name in variables if name not in hidden)
    found = find_columns(frame, visible)
    used = {series.name for series in found.values()}
    spare = [label for label in frame.columns if label not in used and str(label) not in variables]
    for name in (name for name in visible if name not in found):
        hint = did_you_mean(name, spare, cutoff=0.8 if optional else 0.6)
        if not optional or not found:
            raise ModelError(
                f"The data has no column {name!r}.{hint} Its columns are {listing(map(repr, frame.columns))}."
                + f" If {name} is never observed, say so with hidden=[{name!r}]." * (not optional)
            )
        if hint:
            raise ModelError(f"The data has no column {name!r}.{hint} Rename that column, or drop it.")
    columns = {
        name: (_codes if variables[name].discrete else numbers)(series, variables[name])
        for name, series in found.items()
    }
    columns = {
        name: column
        for name, column in columns.items()
        if not gaps(column[:1]).all() or not gaps(column).all()
    }
    return Data(columns, _weights(frame, weights), frame.index, weights is None)


def _codes(series: pd.Series, variable: Variable) -> Array:
    if isinstance(series.dtype, pd.CategoricalDtype):
        places, values = series.array.codes, series.dtype.categories.tolist()
    elif (
        isinstance(series.dtype, np.dtype)
        and series.dtype.kind in "iub"
        and series.min() >= 0
        and (top := int(series.max())) < 256
    ):
        places, values = (
            series.to_numpy().astype(np.int16),
            [False, True] if series.dtype.kind == "b" else list(range(top + 1)),
        )
    else:
        try:
            places, values = _factorize(series)
        except TypeError:
            raise ModelError(
                f"Column {series.name!r} holds lists or other things that cannot be states."
            ) from None
    codes = [_code(variable, value) for value in values]
    for i in (i for i, code in enumerate(codes) if code is None):
        if (rows := np.flatnonzero(places == i)).size:
            raise ModelError(
                f"Column {series.name!r} has {values[i]!r} in row {series.index[rows[:1]].tolist()[0]!r}."
                f"{did_you_mean(values[i], variable.states)} The states of {variable} are "
                f"{listing(map(repr, variable.states))}."
            )
    if codes == list(range(len(codes))):
        column = np.asarray(places, variable.code_type)
    else:
        column = np.array(
            [*(MISSING if code is None else code for code in codes), MISSING], variable.code_type
        ).take(places)
    for state in _READ_AS_MISSING.intersection(variable.states):
        if state not in values and (column == MISSING).any():
            raise ModelError(
                f"Column {series.name!r} has missing values and never the state {state!r}, which "
                "pandas reads as missing. "
                "Read the file with keep_default_na=False. If they really are missing, make the "
                "column a Categorical of the states."
            )
    return column


def _factorize(series: pd.Series) -> tuple[Array, list[Any]]:
    """Each row's place in a list of values, or -1. The list may repeat a value."""
    if series.dtype == object or getattr(series.dtype, "storage", "") == "python":
        # A column of labels points at a few shared strings, and comparing addresses is far quicker than hashing.
        objects = np.asarray(series.array)
        addresses, places = np.frombuffer(objects.tobytes(), np.intp), np.full(len(objects), -2, np.int8)
        values: list[Any] = []
        while len(values) < 48 and places[row := places.argmin()] == -2:
            hash(value := objects[row])
            places += (addresses == addresses[row]) * np.int8(len(values) + 2)
            values.append("" if pd.isna(value) is True else value)
        if places.min() > -2:
            return places, values
    found, distinct = pd.factorize(series)
    return found, distinct.tolist()


def _code(variable: Variable, value: Any) -> int | None:
    """The one state that a value can mean, if there is just one."""
    if value != "" and value in variable.states:
        return int(variable.code(value))
    if not (text := fold(value)):
        return MISSING
    meant = [code for code, state in enumerate(variable.states) if fold(state) == text]
    meant = meant or [
        code for code, state in enumerate(variable.states) if _as_number(state) == _as_number(value)
    ]
    if not meant and text in ("true", "false") and variable.on is not None:
        meant = [
            code for code, state in enumerate(variable.states) if (state == variable.on) == (text == "true")
        ]
    return meant[0] if len(meant) == 1 else None


def _as_number(value: Any) -> float:
    try:
        return math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError):
        return math.nan


def numbers(series: pd.Series, owner: object) -> Array:
    if series.dtype.kind in "mMc":
        raise ModelError(
            f"Column {series.name!r} holds {series.dtype} values, and {owner} needs real numbers."
        )
    if series.dtype.kind not in "fiub":
        text = series.astype(str).str.strip()
        blank = series.isna().to_numpy() | (text == "").to_numpy()
        values = pd.to_numeric(text, errors="coerce").to_numpy(float, na_value=np.nan)
    else:
        values = np.asarray(series.array, float)
        blank = np.isnan(values)
    if (wrong := np.flatnonzero(~np.isfinite(values) & ~blank)).size:
        row = series.iloc[wrong[:1]]
        raise ModelError(
            f"Column {series.name!r} has {row.tolist()[0]!r} in row {row.index.tolist()[0]!r}, and "
            f"{owner} needs a finite number."
        )
    return np.asarray(values)


def _weights(frame: pd.DataFrame, weights: Any) -> Array:
    if weights is None:
        return np.ones(len(frame))
    if isinstance(weights, str):
        if not (found := find_columns(frame, [weights])):
            raise not_found("The data", "column", weights, frame.columns, "It was named as the weights.")
        weights = found[weights]
    if np.ndim(weights) != 1 or len(weights) != len(frame):
        raise ModelError(
            f"The weights are a column's name, or one number for each of the {len(frame):,} rows."
        )
    if isinstance(weights, pd.Series) and not weights.index.equals(frame.index):
        raise ModelError(
            "The weights' index differs from the data's. Align them, or pass weights.to_numpy()."
        )
    values = numbers(
        pd.Series(weights, index=frame.index, name=getattr(weights, "name", "weights")), "a weight"
    )
    if (wrong := np.flatnonzero(~(values >= 0))).size:
        raise ModelError(
            f"The weight of row {frame.index[wrong[:1]].tolist()[0]!r} is {values[wrong[0]]}; it must be 0 or more."
        )
    if not values.any():
        raise ModelError("Every weight is zero.")
    return values
