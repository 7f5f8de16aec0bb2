"""How a probability depends on each parameter.

A posterior probability is a ratio of two sums of products, and the reverse pass differentiates each
by every factor entry. When one entry of a row moves, the others keep their proportions.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from pgmnb.core.errors import ImpossibleEvidence, ModelError, listing
from pgmnb.core.numbers import Array, show
from pgmnb.core.objects import Displayable
from pgmnb.core.parameters import Parameter, Simplex
from pgmnb.core.plots import Plot
from pgmnb.core.variables import State
from pgmnb.cpds.base import CPD, Context
from pgmnb.cpds.collection import CPDSet
from pgmnb.cpds.rows import RowCPD
from pgmnb.factors.factor import Factor
from pgmnb.inference.discrete import Engine, Hard, Plans, Soft

if TYPE_CHECKING:
    import pandas as pd

Slopes = dict[str, Any]  # by parameter: a number, or for a row an array with one for each state


class Sensitivity(Mapping[str, Any], Displayable):
    """The derivative of `probability` by each parameter. A row of probabilities has one for each state."""

    def __init__(self, model: CPDSet, label: str, query: Callable[[CPDSet], float], slopes: Slopes) -> None:
        self.model, self.label, self._query, self._slopes = model, label, query, slopes
        self.probability = float(query(model))

    def __getitem__(self, name: str) -> Any:
        domain, slope = self.model.parameters[name].domain, self._slopes.get(name, 0.0)
        if isinstance(domain, Simplex):
            return dict(zip(domain.states, np.broadcast_to(slope, len(domain.states)).tolist()))
        return float(slope)

    def __iter__(self) -> Iterator[str]:
        return iter(self.model.parameters)

    def __len__(self) -> int:
        return len(self.model.parameters)

    def ranked(self, n: int = 10) -> list[tuple[str, State, float]]:
        """The n steepest parameters, as (name, the row's steepest state or None, derivative)."""
        steepness = {
            name: round(float(np.nan_to_num(np.abs(slope), nan=np.inf).max()), 11)
            for name, slope in self._slopes.items()
        }
        found = []
        for name in sorted(filter(steepness.get, steepness), key=lambda name: -steepness[name])[:n]:
            slopes = self[name] if isinstance(self[name], dict) else {None: self[name]}
            state = max(slopes, key=lambda s: round(abs(slopes[s]), 11))
            found.append((name, state, slopes[state]))
        return found

    def curve(self, name: str, state: State = None, points: int = 51) -> Plot:
        """The probability as one parameter runs through its range. For a row, name the state that moves."""
        parameter = self.model.parameters[name]
        domain, now = parameter.domain, parameter.value
        if isinstance(domain, Simplex):
            if state not in domain.states:
                raise ModelError(
                    f"{name} is a row, so say which state moves: one of {listing(map(repr, domain.states))}."
                )
            now = now[domain.states.index(state)]
        low, high = (0.0, 1.0) if isinstance(domain, Simplex) else domain.span(float(now))
        xs, ys = (
            np.linspace(low, high, points),
            [],
        )
        for x in xs.tolist():
            value = (
                domain.moved(parameter.value, domain.states.index(state), x)
                if isinstance(domain, Simplex)
                else x
            )
            try:
                ys.append(float(self._query(self.model.with_parameters({name: value}))))
            except (ImpossibleEvidence, ModelError):  # such as a cut that passes its neighbour
                ys.append(np.nan)
        axis = name if state is None else f"{name}: {state}"
        return Plot(xs, {self.label: np.array(ys)}, axis, self.label, marks=[(float(now), self.probability)])

    def to_pandas(self) -> "pd.DataFrame":
        """The derivatives, as a table."""
        import pandas as pd

        rows = [
            (n, s, d)
            for n, own in self.items()
            for s, d in (own.items() if isinstance(own, dict) else [(None, own)])
        ]
        return pd.DataFrame(rows, columns=["parameter", "state", "derivative"])

    def __repr__(self) -> str:
        lines = [
            f"{name}{'' if state is None else f': {state}'} {show(slope)}"
            for name, state, slope in self.ranked()
        ]
        return "\n  ".join([f"{self.label} = {show(self.probability)}; its steepest derivatives:", *lines])


def by_reverse_pass(
    model: CPDSet, given: tuple[Hard, Soft], both: tuple[Hard, Soft] | None, probability: float
) -> Slopes:
    """d(N / D) = dN / D - (N / D) dD / D, where D is the evidence's probability and N that of `both`."""
    if both is None:
        return {}
    flat, names = model.flattened()
    engine = Engine(flat, Plans())
    engine.exact = False
    cpds = flat.ancestral([*both[0], *both[1]])
    log_evidence = engine.total(*given)[1]
    above, below = (_gradients(engine, cpds, *evidence, log_evidence) for evidence in (both, given))
    slopes: Slopes = {}
    for cpd, numerator, denominator in zip(cpds, above, below):
        if isinstance(cpd, RowCPD):
            rows = _covarying(cpd.rows.astype(float), numerator - probability * denominator)
            own = dict(zip(cpd.row_index, rows if cpd.scalar is None else rows[:, cpd.scalar]))
        else:
            own = {name: numerator[name] - probability * denominator[name] for name in cpd.parameters}
        prefix, original = names[cpd.child.name]
        slopes.update({f"{prefix}.{name}": slope for name, slope in zip(original.parameters, own.values())})
    return slopes


def _gradients(engine: Engine, cpds: list[CPD], hard: Hard, soft: Soft, log_scale: float) -> list[Any]:
    """For each CPD, the derivative of the total over exp(log_scale): by its rows' entries, or by its parameters."""
    context = Context(hard, engine.model.rank, sources=True)
    owned = [cpd.factors(context) for cpd in cpds]
    factors = [factor.sliced(hard) for own in owned for factor in own]
    product = engine.product(factors + engine.factors((), hard, soft))
    product.exactly = False
    found = iter(product.derivatives(len(factors), log_scale))
    result: list[Any] = []
    for cpd, own in zip(cpds, owned):
        derivatives = [np.zeros(factor.values.shape) for factor in own]
        for factor, derivative in zip(own, derivatives):
            Factor(factor.scope, derivative).sliced(hard).values[...] = next(found)
        if isinstance(cpd, RowCPD):
            result.append(cpd.pulled_back(own, derivatives))
            continue

        def total(changed: CPD, derivatives: list[Array] = derivatives) -> float:
            return sum(
                float(np.vdot(f.values.astype(float), d))
                for f, d in zip(changed.factors(context), derivatives)
            )

        result.append(by_differences(cpd, total))
    return result


def _covarying(rows: Array, gradient: Array) -> Array:
    """From the derivative by each entry alone, that when the rest of its row makes room in proportion."""
    others = 1 - np.eye(rows.shape[1])
    weight = rows @ others
    mean = np.where(
        weight > 0,
        (rows * gradient) @ others / np.maximum(weight, 1e-300),
        gradient @ others / max(len(others) - 1, 1),
    )
    return np.asarray(np.asarray(gradient - mean) * (len(others) > 1))


def by_differences(model: Any, value: Callable[[Any], float]) -> Slopes:
    """Second-order finite differences, for the parameters that do not enter a plan linearly."""
    centre = value(model)

    def slope(name: str, parameter: Parameter, position: int) -> float:
        domain = parameter.domain
        x = float(parameter.value[position] if isinstance(domain, Simplex) else parameter.value)
        low, high = (0, 1) if isinstance(domain, Simplex) else (domain.low, domain.high)

        def at(to: float) -> float:
            moved = domain.moved(parameter.value, position, to) if isinstance(domain, Simplex) else to
            return value(model.with_parameters({name: moved}))

        # A parameter's size says little of the scale on which it acts, so shrink the step until the effect is slight.
        h = 1e-5 * max(abs(x), 1)
        while x + h / 100 != x and h > 1e-200:
            inward = h if x + 2 * h <= high else -h
            offsets, weights = (
                ((h, -h), (1, -1)) if low <= x - h and x + h <= high else ((inward, 2 * inward), (4, -1))
            )
            changes = [at(x + offset) - centre for offset in offsets] if low <= x + offsets[1] else [np.inf]
            if max(map(abs, changes)) <= 1e-3 * abs(centre) + 1e-9:
                return float(np.dot(weights, changes)) / (2 * offsets[0])
            h /= 10
        return np.nan  # a jump, as when an observed value sits on a cut

    return {
        name: np.array([slope(name, p, i) for i in range(len(p.value))])
        if isinstance(p.domain, Simplex)
        else slope(name, p, 0)
        for name, p in model.parameters.items()
    }
