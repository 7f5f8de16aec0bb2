"""What the covariance matrix determines, before there are any data."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from pgmnb.core.errors import TooLarge, listing
from pgmnb.core.numbers import Array
from pgmnb.core.verdict import Verdict
from pgmnb.graphs import halftrek
from pgmnb.graphs.halftrek import Solution
from pgmnb.graphs.mixed import MixedGraph
from pgmnb.sem.model import SEM


def recover(graph: MixedGraph, solution: Solution, sigma: Array, solve: Callable[[Any, Any], Any]) -> Array:
    """I − Λ from Σ, in the columns of the solved nodes. It works on numbers and on symbols."""
    index, system = (
        {node: i for i, node in enumerate(graph.nodes)},
        np.eye(len(graph.nodes), dtype=int).astype(sigma.dtype),
    )
    for v, sources in solution.items():
        if parents := [index[p] for p in graph.parents(v)]:
            rows = np.array(
                [system[:, index[y]] @ sigma if reached else sigma[index[y]] for y, reached in sources]
            )
            system[parents, index[v]] = -np.ravel(
                np.array(solve(rows[:, parents], rows[:, index[v]]), dtype=sigma.dtype)
            )
    return system


def _needed(solution: Solution, nodes: set[str]) -> Solution:
    for v in reversed(solution):
        nodes |= {y for y, reached in solution[v] if reached and v in nodes}
    return {v: sources for v, sources in solution.items() if v in nodes}


def _entry(model: SEM, graph: MixedGraph, solution: Solution, name: str, sigma: Array, solve: Any) -> Any:
    directed, *ends = model.entries[name]
    a, b = (model.nodes[end] for end in ends)
    system = recover(graph, _needed(solution, {b} if directed else {a, b}), sigma, solve)
    i, j = graph.nodes.index(a), graph.nodes.index(b)
    return -system[i, j] if directed else system[:, i] @ sigma @ system[:, j]


class Identification(Verdict):
    """Identified, not identified, "finitely many" or undecided. `parameters` has the answer for each."""

    def __init__(
        self, model: SEM, edge: str | None, answers: dict[str, str], reason: str, solution: Solution
    ) -> None:
        worst = next(
            a
            for a in ("not identified", "undecided", "finitely many", "identified")
            if a in (*answers.values(), "identified")
        )
        super().__init__(
            {"identified": True, "not identified": False}.get(worst), edge or "The whole model", worst, reason
        )
        self.model, self.edge, self.parameters, self._solution = model, edge, answers, solution

    @cached_property
    def formula(self) -> Any:
        """For one identified parameter, its value in terms of Σ."""
        import sympy

        model, graph = self.model, self.model.graph.projected(self.model.hidden)
        if not self.holds or self.edge is None:
            return None
        if self.edge in model.fixed:
            return sympy.nsimplify(model.fixed[self.edge])
        sigma = np.array(
            [
                [model.symbol("sigma", *sorted((a, b), key=model.index.__getitem__)) for b in graph.nodes]
                for a in graph.nodes
            ]
        )

        def solve(left: Array, right: Array) -> Any:
            if len(left) > 5:
                raise TooLarge(
                    f"The formula for {self.edge} solves {len(left)} equations, too many to write out."
                )
            return list(sympy.Matrix(left).LUsolve(sympy.Matrix(right)))

        found = sympy.sympify(_entry(model, graph, self._solution, self.edge, sigma, solve))
        return sympy.factor(found) if len(found.free_symbols) <= 10 else found


def identify(model: SEM, edge: str | None) -> Identification:
    graph = model.graph.projected(model.hidden) if model.hidden else model.graph
    solution = halftrek.solve(graph)
    special = bool(model.hidden or model.fixed or len(model.free) < len(model.leader))
    planted = model._replace(_values={}).at_random(0) if special else None
    sigma = planted.covariance().to_numpy() if planted else None

    def by_half_treks(name: str) -> bool:
        directed, *ends = model.entries[name]
        a, b = (model.nodes[end] for end in ends)
        if a in model.hidden or b not in solution or (not directed and a not in solution):
            return False
        try:  # the criterion is about the plain graph, so check that its formula survives the constraints
            return (
                sigma is None
                or planted is None
                or bool(
                    abs(_entry(model, graph, solution, name, sigma, np.linalg.solve) - planted.value(name))
                    < 1e-8
                )
            )
        except np.linalg.LinAlgError:
            return False

    names = [edge] if edge else list(model.leader)
    answers = {name: "identified" for name in names if name in model.fixed or by_half_treks(name)}
    if len(answers) == len(names):
        reason = "The half-trek criterion solves every node."
        if edge and edge in model.fixed:
            reason = "It is fixed."
        elif edge:
            directed, _, j = model.entries[edge]
            sources = listing(y for y, _ in solution[model.nodes[j]])
            reason = f"The half-trek criterion solves {model.nodes[j]} from its covariances with {sources}."
            reason = (
                reason
                if directed
                else "The half-trek criterion solves both ends, and Ω = (I − Λ)ᵀ Σ (I − Λ)."
            )
        return Identification(model, edge, answers, reason, solution)

    from pgmnb.sem.algebra import loose

    rest = [name for name in names if name not in answers]
    try:
        moves = dict(zip(model.free, np.count_nonzero(loose(model), axis=0)))
        answers |= {name: "not identified" if moves[model.leader[name]] else "finitely many" for name in rest}
    except TooLarge as error:
        return Identification(
            model,
            edge,
            answers | dict.fromkeys(rest, "undecided"),
            f"The half-trek criterion does not settle it. {error}",
            solution,
        )
    reason = (
        f"The half-trek criterion gives no formula for {listing(rest, 4)}, but the Jacobian leaves "
        "finitely many values, perhaps just one."
    )
    if lost := [name for name in rest if answers[name] == "not identified"]:
        reason = f"By the Jacobian, {listing(lost, 6)} can change while Σ stays the same."
        if not special and len(model.nodes) <= 12 and halftrek.is_infinite_to_one(graph):
            reason += " The half-trek criterion also finds too few equations."
    return Identification(model, edge, answers, reason, solution)
