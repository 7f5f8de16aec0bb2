"""Independences that hold for every value of the parameters.

Each rule only adds to what is known or takes an edge away, and d-separation then decides. The rules
are tried from the weakest up, so that a verdict names the simplest one that suffices. All are sound.
None is complete, since particular numbers or functions can always hide further independences.
"""

import itertools
import math
from collections import ChainMap, deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from pgmnb.core.errors import ImpossibleEvidence, ModelError, listing
from pgmnb.core.variables import Assignment, Names, State, describe
from pgmnb.core.verdict import Verdict
from pgmnb.cpds.base import CPD
from pgmnb.cpds.collection import CPDSet
from pgmnb.graphs.trails import active_trail

_MOST_CASES = 64


@dataclass(frozen=True)
class Query:
    model: CPDSet
    x: list[str]
    y: list[str]
    given: list[str]
    context: dict[str, State]

    @classmethod
    def of(cls, model: CPDSet, x: Names, y: Names, given: Names, context: Assignment) -> "Query":
        if hasattr(given, "items"):
            raise ModelError(
                "`given` lists variables, whatever their values. Put particular values in `context`."
            )
        if not hasattr(context, "items"):
            raise ModelError(f"A context maps variables to states, as in {{'A': 1}}, not {context!r}.")
        values = {model.variable(key).name: value for key, value in context.items()}
        for name, value in values.items():
            model.variable(name).code(value)
        query = cls(model, model.names(x), model.names(y), model.names(given), values)
        if not query.x or not query.y:
            raise ModelError("Independence is between two sets of at least one variable each.")
        if both := [name for name in query.x if name in query.y]:
            raise ModelError(f"{listing(both)} is on both sides of the question.")
        return query

    def __str__(self) -> str:
        known = [*self.given, *(f"{name}={value}" for name, value in self.context.items())]
        return f"{listing(self.x)} ⊥ {listing(self.y)}" + f" | {listing(known)}" * bool(known)


@dataclass(frozen=True)
class Findings:
    """What the rules have drawn from a query so far."""

    rule: str
    determined: dict[str, str] = field(default_factory=dict)  # by variable, what fixes it
    forced: dict[str, State] = field(default_factory=dict)
    spurious: frozenset[tuple[str, str]] = frozenset()
    factored: frozenset[str] = frozenset()  # observed children that do not tie their parents together
    narrowed: frozenset[str] = frozenset()  # unknown, but there is evidence about them


class Separation(Verdict):
    """A verdict on independence, with the `rule` that decided it or an active `trail`."""

    def __init__(
        self, query: Query, findings: Findings, trail: list[str] | None, answer: str, reason: str
    ) -> None:
        super().__init__(trail is None, str(query), answer, reason)
        self.query, self.findings, self.trail = query, findings, trail
        self.rule = findings.rule if trail is None else None


def d_separated(model: CPDSet, x: Names, y: Names, given: Names) -> Separation:
    query, findings = Query.of(model, x, y, given, {}), Findings("d-separation")
    if trail := _trail(query, findings):
        return Separation(query, findings, trail, "not d-separated", _active(query, trail))
    return Separation(query, findings, None, "d-separated", _blocked(query, findings))


def independent(model: CPDSet, x: Names, y: Names, given: Names, context: Assignment) -> Separation:
    query = Query.of(model, x, y, given, context)
    findings, trail = _decide(query)
    if trail and (cases := _by_cases(query)):
        reason = f"By cases: for each value of {listing(cases)}, the context leaves no active trail."
        return Separation(query, Findings("cases"), None, "independent", reason)
    if trail:
        reason = f"{_active(query, trail)} Particular numbers could still make it hold."
        return Separation(query, findings, trail, "not implied by the structure", reason)
    return Separation(query, findings, None, "independent", _blocked(query, findings))


def _decide(query: Query) -> tuple[Findings, list[str] | None]:
    previous, trail = Findings(""), None
    for findings in _rules(query):
        if replace(findings, rule="") != previous or trail is None:
            if (trail := _trail(query, findings)) is None:
                break
            previous = replace(findings, rule="")
    return findings, trail


def _by_cases(query: Query) -> list[str]:
    """The given variables, if each of their values gives the independence as a context of its own."""
    model = query.model
    tested = {name for cpd in model if has_contexts(cpd) for name in cpd.scope}
    names = [n for n in query.given if n in tested and n not in query.context and model.variables[n].discrete]
    if not names or math.prod(model.variables[name].size for name in names) > _MOST_CASES:
        return []
    for states in itertools.product(*(model.variables[name].states for name in names)):
        try:
            if _decide(replace(query, context={**query.context, **dict(zip(names, states))}))[1]:
                return []
        except ImpossibleEvidence:
            pass  # a case that cannot arise asks nothing
    return names


def has_contexts(cpd: CPD) -> bool:
    return (
        type(cpd).relevant_parents is not CPD.relevant_parents
        or type(cpd).separates_parents is not CPD.separates_parents
    )


def _rules(query: Query) -> Iterator[Findings]:
    model = query.model
    possible = _propagate(query)
    everything = {name: frozenset(range(variable.size)) for name, variable in model.variables.items()}
    yield (findings := Findings("d-separation"))
    yield _close(query, replace(findings, rule="determinism"), everything, inverses=False)
    yield _close(query, replace(findings, rule="inverse"), everything, inverses=True)

    fixed = {name for name, codes in possible.items() if len(codes) == 1}
    spurious, factored, narrowed = set[tuple[str, str]](), set[str](), set[str]()
    for name, cpd in model.cpds.items():
        relevant = cpd.relevant_parents(possible)
        spurious.update((p, name) for p in cpd.scope[:-1] if p not in relevant and p not in fixed)
        if name in fixed and len(relevant - fixed) > 1 and cpd.separates_parents(min(possible[name])):
            factored.add(name)
            narrowed.update(relevant - fixed)
        elif name not in fixed and possible[name] != everything[name]:
            # Where the parents do not explain the narrowing, it is evidence from below.
            explained = cpd.support(ChainMap({name: everything[name]}, possible)).get(name)
            narrowed.update([name] * (possible[name] != explained))
    forced = {
        n: model.variables[n].states[min(possible[n])]
        for n in model.cpds
        if n in fixed and n not in query.context
    }
    findings = Findings("context", {}, forced, frozenset(spurious), frozenset(factored), frozenset(narrowed))
    yield _close(query, findings, possible, inverses=True)


def _propagate(query: Query) -> dict[str, frozenset[int]]:
    """The codes that each variable can still take in the context, passed both ways through the functions."""
    model = query.model
    possible = {name: frozenset(range(variable.size)) for name, variable in model.variables.items()}
    for name, value in query.context.items():
        if model.variables[name].discrete:
            possible[name] = frozenset([model.variables[name].code(value)])
    touching: dict[str, list[CPD]] = {name: [] for name in possible}
    for cpd in model:
        for name in cpd.scope:
            touching[name].append(cpd)
    queue = deque(model.ancestral(model.cpds))
    queued = set(model.cpds)
    while queue:
        queued.remove((cpd := queue.popleft()).child.name)
        for name, codes in cpd.support(possible).items():
            if codes != possible[name]:
                if not codes:
                    raise ImpossibleEvidence(
                        f"The context {describe(query.context)} is impossible: {cpd.label} rules it out."
                    )
                possible[name] = codes
                fresh = [other for other in touching[name] if other.child.name not in queued]
                queue += fresh
                queued.update(other.child.name for other in fresh)
    return possible


def _close(query: Query, findings: Findings, possible: dict[str, frozenset[int]], inverses: bool) -> Findings:
    """Add the variables that are functions of the known ones."""
    known, determined = {*query.given, *query.context, *findings.forced}, {}
    functions = [cpd for cpd in query.model.ancestral(query.model.cpds) if cpd.deterministic]
    while True:
        before = len(known)
        for cpd in (*functions, *reversed(functions)):
            name = cpd.child.name
            parents = [p for p in cpd.scope[:-1] if (p, name) not in findings.spurious]
            unknown = [p for p in cpd.scope[:-1] if p not in known]
            if name not in known and known.issuperset(parents):
                determined[name] = f"is determined by {listing(parents, 5)}" if parents else "is a constant"
                known.add(name)
            elif inverses and name in known and unknown:
                others = [name, *(p for p in parents if p in known)]
                for parent in sorted(cpd.recovers(unknown, possible)):
                    determined[parent] = f"can be worked out from {listing(others, 5)}"
                    known.add(parent)
        if len(known) == before:
            return replace(findings, determined=determined)


def _trail(query: Query, findings: Findings) -> list[str] | None:
    known = {*query.given, *query.context, *findings.forced, *findings.determined}
    x, y = ([name for name in side if name not in known] for side in (query.x, query.y))
    if not x or not y:
        return None
    graph = query.model.to_networkx()
    graph.remove_edges_from([e for e in graph.edges if e in findings.spurious or e[1] in findings.factored])
    signs = {name: (name,) for name in sorted(findings.narrowed)}  # an observed child stands for the evidence
    graph.add_edges_from(signs.items())
    return active_trail(graph, x, y, dict.fromkeys([*sorted(known), *signs.values()]))


def _active(query: Query, trail: list[str]) -> str:
    arrows = (" → " if a in query.model[b].named_parents else " ← " for a, b in itertools.pairwise(trail))
    steps = [arrow + name for arrow, name in zip(arrows, trail[1:])]
    return f"The trail {trail[0]}{''.join(steps if len(steps) < 14 else [*steps[:6], ' …', *steps[-6:]])} is active."


def _blocked(query: Query, findings: Findings) -> str:
    facts = [f"{name} must be {state}" for name, state in findings.forced.items()]
    facts += [f"{parent} → {child} is spurious" for parent, child in sorted(findings.spurious)]
    facts += [f"{name} in this state does not tie its causes together" for name in sorted(findings.factored)]
    facts += [f"{name} {why}" for name, why in findings.determined.items()]
    known = {*query.given, *query.context, *findings.forced, *findings.determined}
    settled = next((side for side in (query.x, query.y) if known.issuperset(side)), None)
    end = (
        f"{listing(settled)} is known, so nothing can tell more about it"
        if settled
        else "every trail is blocked"
    )
    rule = {
        "inverse": "inverting a function",
        "context": "the context" if query.context else "spurious edges",
    }
    steps = "; ".join(facts[:6]) + "; …" * (len(facts) > 6) + ". Then " * bool(facts)
    return f"By {rule.get(findings.rule, findings.rule)}: {steps}{end}."
