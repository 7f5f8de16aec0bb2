"""HTML, SVG and DOT for every public object."""

# These register their types with `dispatch`.
from pgmnb.display import continuous, cpds, learning, networks, plots, reasoning, structure, values  # noqa: F401
from pgmnb.display.arrange import draw, side_by_side
from pgmnb.display.dispatch import html, scene, to_graphviz, to_svg

__all__ = ["draw", "html", "scene", "side_by_side", "to_graphviz", "to_svg"]
