"""The two questions that the display asks of an object: its HTML, and its diagram."""

from functools import singledispatch
from typing import TYPE_CHECKING, Any

from pgmnb.core.errors import ModelError
from pgmnb.display import markup, svg
from pgmnb.display.scenes import Scene

if TYPE_CHECKING:
    import graphviz


@singledispatch
def scene(thing: Any, **options: Any) -> Scene:
    raise ModelError(f"A {type(thing).__name__} has no diagram.")


@singledispatch
def html(thing: Any) -> str:
    return markup.block(f'<span style="white-space:pre-wrap">{markup.escape(repr(thing))}</span>')


@scene.register
def _itself(thing: Scene) -> Scene:
    return thing


@html.register
def _picture(thing: Scene) -> str:
    return markup.block(markup.figure(thing))


def to_svg(thing: Any) -> str:
    return svg.render(scene(thing))


def to_graphviz(thing: Any) -> "graphviz.Digraph":
    from pgmnb.display.dot import digraph

    return digraph(scene(thing))
