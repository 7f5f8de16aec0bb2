"""Choosing what to show: several objects in a row, or one diagram with options."""

from collections.abc import Mapping
from typing import Any

from pgmnb.core.objects import Displayable
from pgmnb.core.variables import Names
from pgmnb.display import markup
from pgmnb.display.dispatch import html, scene
from pgmnb.display.scenes import Scene


class SideBySide(Displayable):
    def __init__(self, items: list[tuple[str, Any]]) -> None:
        self.items = items

    def __repr__(self) -> str:
        return "\n\n".join(f"{caption}\n{item!r}" if caption else repr(item) for caption, item in self.items)


def side_by_side(*items: Any, **captioned: Any) -> SideBySide:
    """Show objects in a row that wraps. For captions, pass a dict from caption to object, or keywords."""
    found: list[tuple[str, Any]] = []
    for item in (*items, captioned):
        found += item.items() if type(item) is dict else [("", item)]
    return SideBySide(found)


def any_html(item: Any) -> str:
    if hasattr(item, "_repr_html_") and (own := item._repr_html_()):
        return str(own)
    if isinstance(item, str):
        return markup.escape(item)
    plain = isinstance(item, float) or hasattr(item, "free_symbols") or hasattr(item, "denominator")
    return markup.number(item) if plain and not isinstance(item, Mapping) else html(item)


@html.register
def _side_by_side(shown: SideBySide) -> str:
    style = (
        "font-size:14px;margin-bottom:8px;padding-bottom:3px;border-bottom:1px solid rgba(128,138,150,0.45)"
    )
    return markup.block(
        markup.row(
            f'<div style="{style}">{markup.escape(caption)}</div>' * (caption != "") + any_html(item)
            for caption, item in shown.items
        )
    )


def draw(thing: Any, *, around: Names | None = None, opened: bool | int | None = None) -> Scene:
    """The diagram of a network, a posterior, a CPD or an SEM.

    `around` centres a large network on some variables. `opened` shows the insides of encapsulated
    parts: True for all levels, False for none, or a number of levels.
    """
    options = {"around": around, "opened": opened}
    return scene(thing, **{name: option for name, option in options.items() if option is not None})
