"""HTML, SVG and DOT for every public object."""

import sys
from typing import Any

from pgmnb.display import dispatch
from pgmnb.display.arrange import draw, side_by_side
from pgmnb.display.dispatch import scene, to_graphviz, to_svg

__all__ = ["draw", "html", "scene", "side_by_side", "to_graphviz", "to_svg"]

# These register their types with `dispatch`.
from pgmnb.display import continuous, cpds, learning, networks, plots, reasoning, structure, values  # noqa: F401


def html(thing: Any) -> str:
    if "pgmnb.mixtures" in sys.modules:  # families need SymPy and pandas, which a network should not wait for
        from pgmnb.display import families  # noqa: F401
    return dispatch.html(thing)
