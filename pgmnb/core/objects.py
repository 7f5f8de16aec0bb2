"""What all public objects share: they display themselves, and models do not change."""

from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    import graphviz


class Displayable:
    """Shows as HTML in a notebook. The display layer loads on first use."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        from pgmnb import display

        return display.html(self)


class Drawable(Displayable):
    """Has a diagram as well."""

    __slots__ = ()

    def to_svg(self) -> str:
        """The diagram as a standalone SVG document."""
        from pgmnb import display

        return display.to_svg(self)

    def to_graphviz(self) -> "graphviz.Digraph":
        """The diagram as a `graphviz.Digraph` that renders without a `dot` program."""
        from pgmnb import display

        return display.to_graphviz(self)


class Frozen:
    """Attributes are set once. Anything derived from them is a `cached_property`."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.__dict__:
            raise AttributeError(
                f"A {type(self).__name__} cannot be changed. with_parameters() gives a changed copy."
            )
        object.__setattr__(self, name, value)

    def __getstate__(self) -> dict[str, Any]:
        derived = _derived(self.__class__)  # type: ignore[arg-type]
        return {name: value for name, value in self.__dict__.items() if name not in derived}

    def _replace(self, **attributes: Any) -> Self:
        copy = object.__new__(type(self))
        state = copy.__dict__
        state.update(self.__dict__, **attributes)
        for name in _derived(self.__class__).intersection(state):  # type: ignore[arg-type]
            del state[name]
        return copy


@cache
def _derived(kind: Any) -> frozenset[str]:
    return frozenset(name for name in dir(kind) if isinstance(getattr(kind, name), cached_property))
