"""Independence of causal influence: noise on each cause, one symmetric operation, and a final step."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from pgmnb.core.distributions import read_row
from pgmnb.core.errors import ModelError, TooLarge, listing
from pgmnb.core.numbers import Array, as_array
from pgmnb.core.variables import Discrete, Variable
from pgmnb.cpds import operations
from pgmnb.cpds.base import CPD, Columns
from pgmnb.cpds.deterministic import Deterministic
from pgmnb.cpds.encapsulated import Encapsulated
from pgmnb.cpds.noisy import NoisyGate, NoisyMax
from pgmnb.cpds.operations import Fold
from pgmnb.cpds.scores import Logistic
from pgmnb.cpds.table import Table

MOST_RESULTS = 4096
OWN = "⊕"  # the name of a user's own operation


class ICI(Encapsulated):
    """Each cause has its own effect, the effects are combined, and the child depends on the result.

    `noise` has one CPD for each cause, from it to its effect, and may have parentless ones, such as
    a leak. `combine` is a named operation or a function of two effects, which must be commutative
    and associative. `final` gives the child's distribution from the result: a mapping (a table of
    parameters), a function (fixed), or None if the child is the result itself.

    >>> import pgmnb as pg
    >>> A, B, ZA, ZB, Y = map(pg.binary, ["A", "B", "ZA", "ZB", "Y"])
    >>> noise = [pg.NoisyOr(ZA, {A: 0.5}), pg.NoisyOr(ZB, {B: 0.5})]
    >>> pg.ICI(Y, noise, "sum", final={0: 0.0, 1: 0.2, 2: 1.0}).given(A=1, B=1)
    Y: {0: 0.65, 1: 0.35}
    """

    def __init__(
        self,
        child: Variable,
        noise: Iterable[CPD],
        combine: str | Callable[[Any, Any], Any],
        final: Mapping[Any, Any] | Callable[[Any], Any] | None = None,
    ) -> None:
        noise = list(noise)
        if not noise or not all(isinstance(cpd, CPD) and len(cpd.parents) <= 1 for cpd in noise):
            raise ModelError(
                f"The noise for {child} is a list of CPDs, each from one cause (or none) to its effect."
            )
        effects = [cpd.child for cpd in noise]
        causes = list(dict.fromkeys(parent for cpd in noise for parent in cpd.parents))
        if final is None and isinstance(combine, str):
            steps: list[CPD] = [Deterministic(child, effects, combine)]
        else:
            name, operation, operands = _operation(combine, effects)
            results = _results(operation, operands, child)
            states = list(dict.fromkeys(map(operations.plain, results)))
            total = (
                child
                if final is None
                else Discrete(_fresh("Z", [child, *effects, *causes]), _in_order(states))
            )
            codes = {result: total.code(operations.plain(result)) for result in results}
            steps = [Deterministic(total, effects, Fold(name, operation, operands, codes))]
            if final is not None:
                steps.append(Link(child, total, final) if callable(final) else Table(child, final, [total]))
        super().__init__(child, causes, [*noise, *steps])


class Link(CPD):
    """A final step with no parameters, such as the sigmoid."""

    def __init__(self, child: Variable, total: Variable, function: Callable[[Any], Any]) -> None:
        super().__init__(child, [total])
        self._rows = as_array(
            [read_row(child, function(state), self.row_label([state])) for state in total.states]
        )

    def probabilities(self, columns: Columns) -> Array:
        return self._rows[columns[0]]


def _operation(combine: Any, effects: Sequence[Variable]) -> tuple[str, Callable[[Any, Any], Any], Any]:
    if not callable(combine):
        if combine not in operations.OPERATIONS:
            raise ModelError(
                f"combine is a function or one of {listing(operations.OPERATIONS)}, not {combine!r}."
            )
        return combine, operations.OPERATIONS[combine], operations.operands(combine, effects)
    operands = tuple(tuple(map(operations.decimal, effect.states)) for effect in effects)

    def operation(a: Any, b: Any) -> Any:
        return operations.decimal(combine(a, b))

    return OWN, Tabulated(operation, _check_symmetry(operation, operands)), operands


def _check_symmetry(op: Callable[[Any, Any], Any], operands: Sequence[Sequence[Any]]) -> list[Any]:
    """Check the laws on every partial result, whatever the order of the causes, and return those results."""
    single = list(dict.fromkeys(itertools.chain(*operands)))

    def shown(*values: Any) -> list[Any]:
        return [operations.plain(value) for value in values]

    for a, b in itertools.combinations(single, 2):
        if op(a, b) != op(b, a):
            a, b, one, other = shown(a, b, op(a, b), op(b, a))
            raise ModelError(
                f"combine is not commutative: it gives {one!r} for ({a!r}, {b!r}) and {other!r} for ({b!r}, {a!r})."
            )
    partial: dict[Any, None] = {}
    for values in operands:
        partial.update(dict.fromkeys([*values, *(op(a, b) for a in partial for b in values)]))
        if len(partial) * max(len(partial), len(single) ** 2) > 5 * 10**5:
            raise TooLarge(
                "combine has too many results to be checked. Use a named operation, or fewer states."
            )
    for a, b, c in itertools.product(partial, single, single):
        if op(op(a, b), c) != op(a, op(b, c)):
            a, b, c, one, other = shown(a, b, c, op(op(a, b), c), op(a, op(b, c)))
            raise ModelError(
                f"combine is not associative: ({a!r}, {b!r}, {c!r}) gives {one!r} from the left and "
                f"{other!r} from the right."
            )
    return list(partial)


class Tabulated(dict[tuple[Any, Any], Any]):
    """An operation kept as its values, so that the CPD can be compared and pickled."""

    def __init__(self, op: Callable[[Any, Any], Any], values: Sequence[Any]) -> None:
        for a, b in itertools.product(values, repeat=2):
            # Two partial results that share a cause never meet, so the function may fail on them.
            with contextlib.suppress(Exception):
                self[a, b] = op(a, b)

    def __call__(self, a: Any, b: Any) -> Any:
        return self[a, b]


def _results(op: Callable[[Any, Any], Any], operands: Sequence[Sequence[Any]], child: Variable) -> list[Any]:
    results = list(dict.fromkeys(operands[0]))
    for values in operands[1:]:
        results = list(dict.fromkeys(op(a, b) for a in results for b in values))
        if len(results) > MOST_RESULTS:
            raise TooLarge(f"The combined effect on {child} has over {MOST_RESULTS:,} possible values.")
    return results


def _in_order(states: list[Any]) -> list[Any]:
    return sorted(states) if all(isinstance(state, int | float) for state in states) else states


def _fresh(name: str, taken: Iterable[Variable]) -> str:
    names = set(map(str, taken))
    return next(new for primes in itertools.count() if (new := name + "′" * primes) not in names)


def noisy_gate(gate: NoisyGate) -> ICI:
    child, taken = gate.child, [gate.child, *gate.parents]
    effects = []
    for name in (*(f"{parent}′" for parent in gate.parents), "leak"):
        effects.append(child.renamed(_fresh(name, taken)))
        taken.append(effects[-1])
    noise = [Table.from_array(z, [x], rows) for z, x, rows in zip(effects, gate.parents, gate.noise())]
    noise.append(Table.from_array(effects[-1], [], gate.rows[-1]))
    if not isinstance(gate, NoisyMax):
        return ICI(child, noise, "or" if gate.acts_when_on else "and")
    ranked = [child.states[code] for code in gate.levels]
    if ranked == _in_order(list(child.states)):
        return ICI(child, noise, "max")
    return ICI(child, noise, lambda a, b: max(a, b, key=list(map(operations.decimal, ranked)).index))


def linear_model(cpd: Logistic) -> ICI:
    if cpd.weights.dtype == object or not all(parent.discrete for parent in cpd.parents):
        raise ModelError(
            f"Only a logistic CPD with discrete parents and numeric weights has an ICI form, unlike {cpd.label}."
        )
    on, taken = cpd.child.on_code("Logistic"), [cpd.child, *cpd.parents]
    noise: list[CPD] = []
    for i, parent in enumerate(cpd.parents):
        weights = dict.fromkeys(parent.states, 0.0)
        weights.update(
            {parent.value(c): cpd.weights.item(row, on) for row, (j, c) in enumerate(cpd.features) if j == i}
        )
        taken.append(Discrete(_fresh(f"w·{parent}", taken), sorted(set(weights.values()))))
        noise.append(Deterministic(taken[-1], [parent], weights))
    bias = cpd.weights.item(-1, on)
    noise.append(Deterministic(Discrete(_fresh("bias", taken), [bias]), [], {(): bias}))
    return ICI(cpd.child, noise, "sum", lambda score: math.exp(-np.logaddexp(0, -score)))
