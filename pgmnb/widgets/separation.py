"""The view of an independence question: click the variables into their roles, and read the verdict."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from pgmnb.core.errors import ModelError
from pgmnb.core.variables import Assignment, Names, State
from pgmnb.display import networks, reasoning, svg
from pgmnb.independence.structural import Findings, Query, Separation
from pgmnb.network import Network
from pgmnb.widgets.explorer import Explorer
from pgmnb.widgets.views import View

_ROLES = {"X": "x", "Y": "y", "Given": "given"}


@dataclass(frozen=True)
class Question(View):
    mode: str = "X"
    x: tuple[str, ...] = ()
    y: tuple[str, ...] = ()
    given: tuple[str, ...] = ()
    context: dict[str, State] = field(default_factory=dict)
    names: tuple[str, ...] = ()

    @cached_property
    def verdict(self) -> Separation | None:
        return self.model.independent(self.x, self.y, self.given, self.context) if self.x and self.y else None

    def shown(self) -> Any:
        return self.model if self.verdict is None else self.verdict

    def stage(self) -> str:
        verdict = self.verdict
        query = Query(self.model, list(self.x), list(self.y), list(self.given), self.context)
        findings, trail = (Findings(""), ()) if verdict is None else (verdict.findings, verdict.trail or ())
        scene = reasoning.mark(networks.graph(self.model, self.names), self.names, query, findings, trail)
        for name, node in zip(self.names, scene.nodes):
            node.note = node.note.replace("asked", "X" if name in self.x else "Y")
            node.styles.append("steady")
        return svg.render(scene, live=True)

    def frame(self) -> dict[str, Any]:
        hint = f"Click variables to add them to {self.mode}, or to take them out."
        if self.mode == "Context":
            hint = "Click a variable again and again to step through its states."
        verdict = self.verdict
        status = (
            "Choose at least one variable for X and one for Y."
            if verdict is None
            else f"{'✓' if verdict else '✗'} {verdict!r}"
        )
        return {"modes": [*_ROLES, "Context"], "mode": self.mode, "status": f"{status}\n{hint}"}

    def sliders(self) -> tuple[str, str, Collection[str]]:
        return "", "", ()

    def act(self, event: dict[str, Any]) -> Self:
        if event["type"] != "click":
            return super().act(event)
        name = self.names[event["node"]]
        roles: dict[str, Any] = {
            role: tuple(n for n in getattr(self, role) if n != name) for role in _ROLES.values()
        }
        if self.mode != "Context":
            role = _ROLES[self.mode]
            roles[role] += (name,) * (name not in getattr(self, role))
            context = {n: state for n, state in self.context.items() if n != name or role != "given"}
            return replace(self, **roles, context=context)
        if not (states := self.model.variable(name).states):
            raise ModelError(f"{name} is continuous, so it has no states to step through. Add it to Given.")
        later = states[states.index(self.context[name]) + 1 :] if name in self.context else states
        others = {n: state for n, state in self.context.items() if n != name}
        return replace(self, given=roles["given"], context={**others, name: later[0]} if later else others)


def explore_independence(
    network: Network, x: Names = (), y: Names = (), given: Names = (), context: Assignment | None = None
) -> Explorer:
    """Click X, Y, the given variables and a context, and see the verdict. `result` reads it back."""
    sets = [tuple(network.names(names)) for names in (x, y, given)]
    values = network.given(context).evidence
    names = tuple(networks.neighbourhood(network, [*sets[0], *sets[1], *sets[2], *values]))
    mode = "Given" if sets[0] and sets[1] else "X"
    return Explorer(
        Question(network, mode=mode, x=sets[0], y=sets[1], given=sets[2], context=values, names=names)
    )
