"""The view of a network: bars that follow the evidence, the interventions and the parameters."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from pgmnb.core.numbers import show
from pgmnb.core.variables import State, describe
from pgmnb.display import networks, svg
from pgmnb.display.scenes import Node
from pgmnb.inference.posterior import Posterior
from pgmnb.network import Network
from pgmnb.widgets.views import View

_MOST_NODES = 240
_HINTS = {
    "Observe": "Click a state to observe it, or a name for its sliders.",
    "Intervene": "Click a state to set it, or a name for its sliders.",
    "What matters": "Click a state to list the parameters that move it most.",
}


@dataclass(frozen=True)
class Beliefs(View):
    mode: str = "Observe"
    evidence: Mapping[str, State] = field(default_factory=dict)
    interventions: Mapping[str, State] = field(default_factory=dict)
    selected: str = ""
    names: tuple[str, ...] = ()  # the variables in the diagram
    focus: tuple[str, State] | None = None  # the state whose steepest parameters are on the panel
    ranked: tuple[str, ...] = ()
    # The latest result of each slow step with its key, shared by a view's successors.
    memo: dict[str, tuple[Any, Any]] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, model: Network, evidence: Mapping[str, State], only: tuple[str, ...]) -> "Beliefs":
        names = networks.neighbourhood(model, evidence, _MOST_NODES)
        selected = model.owner(only[0])[0].child.name if only else names[0]
        return cls(model, only=only, evidence=evidence, selected=selected, names=tuple(names))

    def _remember(self, slot: str, key: tuple[Any, ...], compute: Any) -> Any:
        if slot not in self.memo or any(a is not b for a, b in zip(self.memo[slot][0], key)):
            self.memo[slot] = key, compute()
        return self.memo[slot][1]

    @cached_property
    def posterior(self) -> Posterior:
        model: Network = self._remember(
            "do", (self.model, self.interventions), lambda: self.model.do(self.interventions)
        )
        return model.given(self.evidence)

    @cached_property
    def _prior(self) -> Mapping[str, Any]:
        if not self.evidence and not self.interventions:
            return self.posterior.marginals(self.names)
        key = (self.model, self.names)
        return (
            self._remember("prior", key, lambda: networks.prior_marginals(self.model.given(), self.names))
            or {}
        )

    @cached_property
    def _nodes(self) -> list[Node]:
        marginals = self.posterior.marginals(self.names)
        prior = self._prior or marginals
        known = {**self.evidence, **self.interventions}
        nodes = [
            networks.fill(Node(""), marginals[name], prior[name], known.get(name)) for name in self.names
        ]
        for name, node in zip(self.names, nodes):
            if name in self.interventions:
                node.styles, node.note = ["intervened"], "do"
        return nodes

    def stage(self) -> str:
        def draw() -> str:
            scene = networks.graph(self.model, self.names)
            for node, filled in zip(scene.nodes, self._nodes):
                node.bars, node.curve = (
                    [bar._replace(text="0%", chosen=False) for bar in filled.bars],
                    filled.curve,
                )
            return svg.render(scene, live=True)

        return str(self._remember("stage", (self.names,), draw))

    def shown(self) -> Any:
        return self.posterior

    def frame(self) -> dict[str, Any]:
        bars = [bar for node in self._nodes for bar in node.bars]
        known = [
            describe(self.evidence, 5),
            *(f"do({name}={value})" for name, value in self.interventions.items()),
        ]
        status = (
            f"Given {', '.join(filter(None, known))}. {networks.prior_legend(self._nodes)}"
            if any(known)
            else ""
        )
        if len(self.names) < len(self.model):
            status += (
                f" Showing {len(self.names)} of {len(self.model):,} variables; choose one to move there."
            )
        return {
            "modes": list(_HINTS),
            "mode": self.mode,
            "status": f"{status} {_HINTS[self.mode] * (not status or self.mode == 'What matters')}".strip(),
            "slopes": self._slopes(),
            "texts": [bar.text for bar in bars],
            "bars": [round(svg.BAR * (bar.value or 0), 1) for bar in bars],
            "ticks": [round(svg.BAR * (bar.prior or 0), 1) for bar in bars] if any(known) else None,
            "chosen": [i for i, bar in enumerate(bars) if bar.chosen],
            "marks": {i: [node.styles[0], node.note] for i, node in enumerate(self._nodes) if node.styles},
            "curves": {
                i: [
                    *svg.curve_paths(node.curve if any(known) else node.curve._replace(prior=[])),
                    node.curve.lines,
                ]
                for i, node in enumerate(self._nodes)
                if node.curve
            },
            "selected": self.names.index(self.selected),
            "variable": self.selected,
            "value": self._value_control(),
        }

    def _value_control(self) -> dict[str, Any] | None:
        """Evidence for a variable that has no states to click."""
        variable = self.model.variable(self.selected)
        now = {**self.evidence, **self.interventions}.get(self.selected)
        if not variable.discrete:
            found = self._remember(
                "span", (self.selected,), lambda: self._prior.get(self.selected) or self.posterior[variable]
            )
            low, high = (
                found.span
                if found.sd > 1e-14 * abs(found.mean)
                else (found.mean - 1 - abs(found.mean), found.mean + 1 + abs(found.mean))
            )
            step = 10 ** math.floor(math.log10((high - low) / 10))
            return {"range": [math.floor(low / step) * step, math.ceil(high / step) * step], "value": now}
        if variable.size <= networks.MOST_BARS:
            return None
        marginal = self.posterior[variable]
        options = [f"{state} ({show(p, 2)})" for state, p in marginal.items()]
        return {"options": options, "value": variable.states.index(now) if now in variable.states else None}

    def _slopes(self) -> list[str] | None:
        if self.focus is None:
            return None
        found = self.posterior.sensitivity(dict([self.focus]))
        steepest = {name: (state, slope) for name, state, slope in found.ranked(len(found))}
        pairs = (steepest.get(name, (None, 0.0)) for name in self.ranked)
        return [
            f"slope {slope:+.3g}".replace("-", "−") + f" in {state}" * (state is not None)
            for state, slope in pairs
        ]

    def sliders(self) -> tuple[str, str, Collection[str]]:
        if self.focus:
            return f"What moves {describe(dict([self.focus]))} most", "", self.ranked
        if self.only and any(self.model.owner(name)[0].child.name == self.selected for name in self.only):
            return "Parameters", "", self.only
        cpd = self.model[self.selected]
        return f"{cpd.label}, {networks.kind(cpd)}", f"{self.selected}.", cpd.parameters

    def act(self, event: dict[str, Any]) -> Self:
        if event["type"] == "select":
            return self.selecting(self.model.variable(event["name"]).name)
        if event["type"] == "click" and event["state"] is None:
            return self.selecting(self.names[event["node"]])
        if event["type"] == "click":
            name = self.names[event["node"]]
            state = self.model.variable(name).states[event["state"]]
            if self.mode == "What matters":
                return self.focusing(name, state)
            again = (self.evidence if self.mode == "Observe" else self.interventions).get(name) == state
            return self._knowing(name, None if again else state)
        if event["type"] == "value":
            value = event["value"]
            return self._knowing(
                self.selected, None if value is None else self.model.variable(self.selected).value(value)
            )
        return super().act(event)

    def focusing(self, name: str, state: State) -> Self:
        ranked = self.posterior.sensitivity({name: state}).ranked(8)
        return replace(
            self.selecting(name), focus=(name, state), ranked=tuple(parameter for parameter, *_ in ranked)
        )

    def selecting(self, name: str) -> Self:
        names = (
            self.names
            if name in self.names
            else tuple(networks.neighbourhood(self.model, [name], _MOST_NODES))
        )
        return replace(self, selected=name, names=names, focus=None)

    def _knowing(self, name: str, value: State) -> Self:
        evidence, interventions = (
            {k: v for k, v in old.items() if k != name} for old in (self.evidence, self.interventions)
        )
        if value is not None:
            (interventions if self.mode == "Intervene" else evidence)[name] = value
        unchanged = (
            interventions == self.interventions
        )  # the same object keeps the intervened network's plans
        if not unchanged:
            return replace(self, evidence=evidence, interventions=interventions, focus=None)
        return replace(self, evidence=evidence)
