"""What the explorer asks of a view, and the view that suits anything with parameters.

A view is immutable. Each action returns a new one, which the explorer adopts only if it can be
drawn. That is how a failed action keeps the last good state.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any, Self

from pgmnb.cpds.base import CPD
from pgmnb.display.arrange import any_html, side_by_side
from pgmnb.display.cpds import shows_rows


@dataclass(frozen=True)
class View:
    """Shows `show(model)` beside a slider for each parameter."""

    model: Any
    show: Callable[[Any], Any] | None = None
    only: tuple[str, ...] = ()  # the parameters to offer, if not all
    mode: str = ""

    def stage(self) -> str:
        """The markup of the main area. It is sent only when it changes."""
        return any_html(self.shown())

    def shown(self) -> Any:
        """The object that stands for this view where there is no kernel."""
        model = self.model
        if self.show:
            return self.show(model)
        tabular = isinstance(model, CPD) and all(v.discrete for v in (model.child, *model.parents))
        if tabular and model.n_configurations <= 16 and not shows_rows(model):
            return side_by_side(model, model.to_table())
        return model

    def frame(self) -> dict[str, Any]:
        """What changes with each action: numbers to patch into the stage, and the toolbar's state."""
        return {}

    def sliders(self) -> tuple[str, str, Collection[str]]:
        """The panel's title, a prefix, and the parameter names that follow it."""
        return "Parameters", "", self.only or self.model.parameters

    def with_model(self, model: Any) -> Self:
        return replace(self, model=model)

    def act(self, event: dict[str, Any]) -> Self:
        return replace(self, mode=event["mode"]) if event["type"] == "mode" else self
