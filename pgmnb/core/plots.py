"""A line plot as data. The display layer draws it in the book's palette."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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

    def __repr__(self) -> str:
        at = np.unique(np.linspace(0, len(self.x) - 1, 5).round().astype(int))
        rows = {self.xlabel or "x": self.x, **self.lines}
        return "\n".join(
            f"{name}: {listing(show(v, 3) for v in values[at].round(9).tolist())}"
            for name, values in rows.items()
        )


def plot(x: Any, lines: Any, xlabel: str = "", ylabel: str = "", log: str = "") -> Plot:
    """Draw one line, or a dict of named ones. A line is its values, or a function of one x.

    `log` is "x", "y" or "xy" for logarithmic axes.
    """
    xs = np.asarray(x, dtype=float)
    named = lines if isinstance(lines, Mapping) else {ylabel or "y": lines}
    found = {
        str(name): np.asarray([y(v) for v in xs.tolist()] if callable(y) else y, dtype=float)
        for name, y in named.items()
    }
    if not xs.size or (wrong := [name for name, y in found.items() if y.shape != xs.shape]):
        raise ModelError(
            f"A plot needs some x values, and one number for each{f' in {wrong[0]}' if xs.size else ''}."
        )
    return Plot(xs, found, xlabel, ylabel, log=log)
