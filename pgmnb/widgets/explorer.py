"""The explorer's controller. Python owns the state; the browser sends events and paints frames."""

import contextlib
import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from pgmnb.core.errors import ModelError, PgmnbError
from pgmnb.core.numbers import number
from pgmnb.core.parameters import UNIT, Parametrised
from pgmnb.core.variables import Assignment, Name, State
from pgmnb.display import markup, theme
from pgmnb.display.arrange import any_html
from pgmnb.inference.posterior import Posterior
from pgmnb.network import Network
from pgmnb.widgets.beliefs import Beliefs
from pgmnb.widgets.controls import page_of_controls
from pgmnb.widgets.views import View

_HERE = Path(__file__).parent
_DARK = 'body:is([data-jp-theme-light="false"],.vscode-dark) .pg-explorer'


class Explorer(anywidget.AnyWidget):
    """A live view of a model. `model`, `evidence` and `posterior` follow what is done on screen.

    A change that cannot be made shows its message and leaves all as it was. When it comes from
    Python, its error is raised as well, so that no later line works on a state that it did not expect.
    """

    _esm = (_HERE / "explorer.js").read_text(encoding="utf-8")
    _css = (
        f".pg-explorer{{{theme.variables(theme.LIGHT)}}}{_DARK}{{{theme.variables(theme.DARK)}}}"
        + theme.diagram_css(".pg-explorer .pg", f"{_DARK} .pg")
        + (_HERE / "explorer.css").read_text(encoding="utf-8")
    )
    _stage = traitlets.Unicode().tag(sync=True)
    _frame = traitlets.Dict().tag(sync=True)
    _choices = traitlets.List(traitlets.Unicode()).tag(sync=True)

    def __init__(self, view: View) -> None:
        self._start = self._view = view
        self._page = 0
        self._drag: tuple[Any, Any] = None, None
        choices = list(view.model.variables) if isinstance(view, Beliefs) else []
        super().__init__(_frame=self._paint(view, 0), _stage=view.stage(), _choices=choices)
        self.on_msg(self._on_event)

    @property
    def model(self) -> Any:
        """The model with the sliders' present values, before any intervention."""
        return self._view.model

    @property
    def result(self) -> Any:
        """What is on show now: a posterior, a verdict, or what the `show` function gave."""
        return self._view.shown()

    @property
    def message(self) -> str:
        """Why the last action failed, or nothing."""
        return str(self._frame["message"])

    @property
    def _beliefs(self) -> Beliefs:
        if not isinstance(self._view, Beliefs):
            raise ModelError("Only the explorer of a network has evidence, interventions and a posterior.")
        return self._view

    @property
    def posterior(self) -> Posterior:
        return self._beliefs.posterior

    @property
    def evidence(self) -> dict[str, State]:
        return dict(self._beliefs.evidence)

    @evidence.setter
    def evidence(self, evidence: Assignment) -> None:
        given = self._beliefs.model.given(evidence).evidence
        others = {name: value for name, value in self.interventions.items() if name not in given}
        self._adopt(lambda: replace(self._beliefs, evidence=given, interventions=others))

    @property
    def interventions(self) -> dict[str, State]:
        return dict(self._beliefs.interventions)

    @interventions.setter
    def interventions(self, settings: Assignment) -> None:
        given = self._beliefs.model.given(settings).evidence
        others = {name: value for name, value in self.evidence.items() if name not in given}
        self._adopt(lambda: replace(self._beliefs, interventions=given, evidence=others))

    def set(self, parameter: str, value: Any) -> None:
        """Move a parameter's slider."""
        self._drag = None, None
        self._adopt(lambda: self._view.with_model(self.model.with_parameters({parameter: value})))

    def select(self, variable: Name) -> None:
        """Bring up a variable's sliders."""
        self._adopt(lambda: self._beliefs.selecting(self.model.variable(variable).name))

    def what_matters(self, variable: Name, state: State) -> None:
        """Bring up the sliders that move this state's probability most."""
        self._adopt(lambda: self._beliefs.focusing(self.model.variable(variable).name, state))

    def reset(self) -> None:
        """Go back to the model and the evidence that the explorer opened with."""
        self._adopt(lambda: self._after({"type": "reset"}))

    def _paint(self, view: View, page: int) -> dict[str, Any]:
        title, prefix, names = view.sliders()
        controls = page_of_controls(view.model.parameters, self._start.model.parameters, prefix, names, page)
        return {**view.frame(), **controls, "title": title, "message": ""}

    def _adopt(self, change: Callable[[], View], page: int | None = None, token: Any = None) -> None:
        try:
            view = change()
            if page is None:
                page = self._page if view.sliders()[:2] == self._view.sliders()[:2] else 0
            frame, stage = self._paint(view, page), view.stage()
        except BaseException as error:
            # Always answer, as the browser sends nothing more until it hears back.
            text = str(error) if isinstance(error, PgmnbError) else repr(error)
            self._frame = {**self._frame, "message": f"{text} Nothing was changed.", "token": token}
            raise
        self._view, self._page = view, frame["page"]
        with self.hold_sync():
            self._stage, self._frame = stage, {**frame, "token": token}

    def _on_event(self, _: Any, event: dict[str, Any], __: Any) -> None:
        with contextlib.suppress(PgmnbError):  # it is on screen
            self._adopt(lambda: self._after(event), event.get("page"), event.get("token"))

    def _after(self, event: dict[str, Any]) -> View:
        view = self._view
        if event["type"] == "reset":
            self._drag = None, None
            start = replace(self._start, mode=view.mode)
            return (
                start.selecting(view.selected)
                if isinstance(start, Beliefs) and isinstance(view, Beliefs)
                else start
            )
        if event["type"] != "set":
            return view.act(event)
        name, position, value = event["name"], event["position"], event["value"]
        number(value, name)
        if position is not None:
            parameter = self.model.parameters[name]
            if self._drag[0] != (name, position):
                # Rescale the row as it was when the drag began, so that a pass through 1 loses nothing.
                self._drag = (name, position), parameter.value
            value = parameter.domain.moved(self._drag[1], position, UNIT.check(value, "A probability"))
        return view.with_model(self.model.with_parameters({name: value}))

    def __repr__(self) -> str:
        return f"Explorer of {self.result!r}"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        snapshot = any_html(self.result) + markup.note("Run this cell to make the picture live.")
        return {**data, "text/html": snapshot, "text/plain": repr(self)}, metadata


def explore(
    model: Any, show: Callable[[Any], Any] | None = None, *, parameters: Iterable[str] = ()
) -> Explorer:
    """Open a network, a posterior, a CPD or anything else with parameters, under sliders.

    `show` is a function from the model to what should be displayed in its place, and `parameters`
    picks the sliders to start with.
    """
    evidence: dict[str, State] = {}
    if isinstance(model, Posterior):
        model, evidence = model.model, model.evidence
    if not isinstance(model, Parametrised):
        raise ModelError(f"explore needs a model or a CPD, and a {type(model).__name__} has no parameters.")
    only = (parameters,) if isinstance(parameters, str) else tuple(parameters)
    for name in only:
        model.parameters[name]
    if isinstance(model, Network) and show is None:
        model.require_numbers("The explorer")
        return Explorer(Beliefs.of(model, evidence, only))
    if hasattr(model, "at_random"):  # a family, whose symbols need values to start from
        model = model.at_random(3)
        if show is None and math.prod(getattr(model, "shape", ())) in (3, 4):
            from pgmnb.widgets.families import InSimplex

            return Explorer(InSimplex(model, None, only))
    return Explorer(View(model, show, only))
