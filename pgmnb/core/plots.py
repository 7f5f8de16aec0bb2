"""A line plot as data. The display layer draws it in the book's palette."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pgmnb.core.errors import ModelError, listing
from pgmnb.core.numbers import Array, show
from pgmnb.core.objects import Displayable


@dataclass(repr=False, eq=False)
class Plot(Displayable):
    """Named `lines` over a shared `x`, and some marked points."""

    x: Array
    lines: dict[str, Array]
    xlabel: str = ""
    ylabel: str = ""
    marks: Sequence[tuple[float, float]] = ()
    log: str = ""
    ticks: Sequence[str] = ()  # a label for each x
    bands: dict[str, Array] = field(default_factory=dict)  # the two edges of each shaded region

    def __repr__(self) -> str:
        at = np.unique(np.linspace(0, len(self.x) - 1, 5).round().astype(int))
        rows = {self.xlabel or "x": self.x, **self.lines}
        rows |= {f"{name}, edge {i}": y for name, edges in self.bands.items() for i, y in enumerate(edges, 1)}
        texts = {name: [show(v, 3) for v in values[at].round(9).tolist()] for name, values in rows.items()}
        if self.ticks:
            texts[self.xlabel or "x"] = [self.ticks[i] for i in at]
        return "\n".join(f"{name}: {listing(values)}" for name, values in texts.items())


def plot(
    x: Any,
    lines: Any = None,
    xlabel: str = "",
    ylabel: str = "",
    log: str = "",
    *,
    bands: Mapping[str, Any] | None = None,
) -> Plot:
    """Draw one line, or a dict of named ones. A line is its values, or a function of one x.

    `log` is "x", "y" or "xy" for logarithmic axes. Each of the `bands` shades between a pair of lines.
    """
    xs = np.asarray(x, dtype=float)

    def values(name: str, y: Any) -> Array:
        found = np.asarray([y(v) for v in xs.tolist()] if callable(y) else y, dtype=float)
        if not xs.size or found.shape != xs.shape:
            raise ModelError(f"A plot needs some x values, and one number for each in {name}.")
        return found

    named = lines if isinstance(lines, Mapping) else {} if bands and lines is None else {ylabel or "y": lines}
    shaded = {
        str(name): np.array([values(name, a), values(name, b)]) for name, (a, b) in (bands or {}).items()
    }
    return Plot(
        xs, {str(name): values(name, y) for name, y in named.items()}, xlabel, ylabel, log=log, bands=shaded
    )
