"""HTML, SVG and DOT for every public object."""

import sys
from importlib import import_module
from typing import Any

from pgmnb.display import dispatch
from pgmnb.display.arrange import draw, side_by_side
from pgmnb.display.dispatch import scene

__all__ = ["draw", "html", "scene", "side_by_side", "to_graphviz", "to_svg"]

# These register their types with `dispatch`.
from pgmnb.display import continuous, cpds, learning, networks, plots, reasoning, structure, values  # noqa: F401


def _load() -> None:
    """Families and SEMs need SymPy and pandas, which a network's display should not wait for."""
    for layer, module in (("mixtures", "families"), ("sem", "sems")):
        if f"pgmnb.{layer}" in sys.modules:
            import_module(f"pgmnb.display.{module}")


def html(thing: Any) -> str:
    _load()
    return dispatch.html(thing)


def to_svg(thing: Any) -> str:
    _load()
    return dispatch.to_svg(thing)


def to_graphviz(thing: Any) -> Any:
    _load()
    return dispatch.to_graphviz(thing)
