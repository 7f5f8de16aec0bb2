"""Families of three or four cells inside their triangle or tetrahedron."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from pgmnb.algebra.tables import pretty
from pgmnb.core.numbers import Array
from pgmnb.core.parameters import Simplex
from pgmnb.display import theme
from pgmnb.display.text import xml
from pgmnb.mixtures.base import Family
from pgmnb.mixtures.basic import Binomial
from pgmnb.mixtures.mixture import Mixture

_WIDTH, _HEIGHT = 420, 350
CORNERS = {
    3: np.array([[40.0, 318], [210, 24], [380, 318]]),
    4: np.array([[36.0, 262], [196, 24], [250, 322], [386, 222]]),
}


def point_at(x: float, y: float) -> Array:
    """The probabilities of a place in the triangle; some are negative outside it."""
    return np.linalg.solve(np.vstack([CORNERS[3].T, np.ones(3)]), [x, y, 1.0])


def _curves(base: Family) -> Iterator[Array]:
    """The family as a curve if it has one parameter, and as a net of curves if it has two."""
    free = {name: domain for name, domain in base.domains.items() if domain.dimension}
    if base.n_parameters != len(free) or len(free) > 2:
        return

    def at(ts: tuple[float, ...]) -> Array:
        values: dict[str, Any] = dict.fromkeys(base.domains, (1.0,))
        for (name, domain), t in zip(free.items(), ts):
            values[name] = (
                (1 - t, t) if isinstance(domain, Simplex) else float(np.interp(t, [0, 1], domain.span(0)))
            )
        return base.table(values).astype(float).ravel()

    along = np.linspace(0, 1, 41 if len(free) == 1 else 9).tolist()
    for fixed in [()] if len(free) == 1 else itertools.product(np.linspace(0, 1, 11).tolist()):
        for order in (1,) if len(free) == 1 else (1, -1):
            yield np.array([at((t, *fixed)[::order]) for t in along])


def render(family: Family, tested: Any = None, live: bool = False) -> str:
    """`tested` is a point to mark, with whether it is inside."""
    corners = CORNERS[int(np.prod(family.shape))]
    base = family.base if isinstance(family, Mixture) else family

    def path(points: Any, style: str, close: bool = False) -> str:
        steps = "L".join(f"{x + 1e-9:.1f} {y + 1e-9:.1f}" for x, y in np.asarray(points, float) @ corners)
        return f'<path class="{style}" d="M{steps}{"Z" * close}"/>'

    def dot(point: Any, style: str, label: str, above: bool = True) -> str:
        x, y = np.asarray(point, float).ravel() @ corners + 1e-9
        text = (
            f'<text class="halo middle" x="{x:.1f}" y="{y + (-10 if above else 19):.1f}">{xml(label)}</text>'
        )
        return f'<circle class="{style}" cx="{x:.1f}" cy="{y:.1f}" r="5"/>{text}'

    parts = [path(ends, "frame") for ends in itertools.combinations(np.eye(len(corners)), 2)]
    curves = list(_curves(base))
    if isinstance(base, Binomial) and len(corners) == 3 and getattr(family, "k", 1) > 1:
        parts.insert(0, path(curves[0], "region", close=True))
    parts += [path(curve, "locus" if len(curves) == 1 else "mesh") for curve in curves]
    for cell, (x, y) in zip(family.coordinates, corners):
        parts.append(
            f'<text class="title middle" x="{x}" y="{y + (-8 if y < 50 else 20)}">{pretty(cell)}</text>'
        )
    if not family.unset:
        if isinstance(family, Mixture) and family.k > 1:
            ends = [member.probabilities.ravel() for member in family.components]
            parts += [
                path(ends, "chord", close=len(ends) > 2),
                *(dot(end, "end", str(h)) for h, end in enumerate(ends, 1)),
            ]
        parts.append(dot(family.probabilities, "spot", "p", above=False))
    if tested:
        parts.append(
            dot(tested[0], "probe", {True: "inside", False: "outside", None: "undecided"}[tested[1]])
        )
    style = (
        ""
        if live
        else f'<style>{theme.diagram_css(".pg")}</style><rect class="ground" width="{_WIDTH}" height="{_HEIGHT}"/>'
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="pg" width="{_WIDTH}" height="{_HEIGHT}" '
        f'viewBox="0 0 {_WIDTH} {_HEIGHT}" '
        f'role="img" aria-label="{xml(family.name)} in the '
        f'simplex"{" data-plane" * (live and len(corners) == 3)}>{style}{"".join(parts)}</svg>'
    )
