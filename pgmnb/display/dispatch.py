"""The two questions that the display asks of an object: its HTML, and its diagram."""

import sys
from collections.abc import Callable
from functools import singledispatch
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pgmnb.core.errors import ModelError
from pgmnb.display import markup, svg
from pgmnb.display.scenes import Scene

if TYPE_CHECKING:
    import graphviz


Shown = TypeVar("Shown")


class _ByType(Generic[Shown]):
    """`singledispatch`, with ideals, families and SEMs registered only once they are in use.

    They need SymPy and pandas, which a network's display should not wait for.
    """

    def __init__(self, default: Callable[..., Shown]) -> None:
        self._choose = singledispatch(default)
        self.register = self._choose.register

    def __call__(self, thing: Any, **options: Any) -> Shown:
        for layer, module in (("algebra.answers", "algebra"), ("mixtures", "families"), ("sem", "sems")):
            if f"pgmnb.{layer}" in sys.modules:
                import_module(f"pgmnb.display.{module}")
        return self._choose(thing, **options)


@_ByType
def scene(thing: Any, **options: Any) -> Scene:
    raise ModelError(f"A {type(thing).__name__} has no diagram.")


@_ByType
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
