"""Fit a family with the networks' own EM, and say what the result can and cannot mean."""

import math
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pgmnb.algebra import tables
from pgmnb.core.errors import ModelError, TooLarge
from pgmnb.core.numbers import Array, Seed, show
from pgmnb.core.parameters import Simplex
from pgmnb.core.plots import Plot
from pgmnb.core.verdict import Verdict
from pgmnb.learning.data import Data, as_frame, read
from pgmnb.learning.information import standard_errors
from pgmnb.learning.result import Fit
from pgmnb.learning.scoring import posteriors
from pgmnb.mixtures.base import Family
from pgmnb.mixtures.cells import CELL
from pgmnb.mixtures.mixture import Mixture
from pgmnb.network import Network


def observations(family: Family, data: Any, weights: Any) -> Data:
    variables = {variable.name: variable for variable in family.variables}
    if isinstance(data, pd.Series):
        raise ModelError(
            "A Series could hold rows or counts. Pass series.to_frame() for rows, or a list of "
            "counts in the states' order."
        )
    if hasattr(data, "items"):
        frame = as_frame(data)
        others = [label for label in frame.columns if not isinstance(weights, str) or label != weights]
        if len(variables) == len(others) == 1:
            frame = frame.rename(columns={others[0]: family.variables[0].name})
        elif frame.shape == family.shape and not variables.keys() & set(map(str, frame.columns)):
            raise ModelError(
                "This DataFrame looks like a table of counts. Pass its to_numpy(), with the states "
                "in the family's order."
            )
        return read(frame, variables, (), weights)
    if weights is not None:
        raise ModelError("Weights go with a DataFrame of rows. An array is already counts.")
    counts = tables.nonnegative(data, family.shape, "the array of counts").astype(float)
    if not counts.any() or (abs(counts.sum() - 1) < 1e-6 and (counts % 1).any()):
        raise ModelError(
            "These are probabilities or zeros, and a fit needs counts. Multiply by the sample size, or use contains()."
        )
    cells = np.nonzero(counts)
    return Data(dict(zip(variables, cells)), counts[cells], pd.RangeIndex(len(cells[0])))


def _for_network(family: Family, network: Network, data: Data) -> pd.DataFrame:
    if CELL not in network or CELL in map(str, family.variables):
        empty = np.full(len(data), -1)
        frame = {
            v.name: pd.Categorical.from_codes(data.columns.get(v.name, empty), v.states)
            for v in family.variables
        }
        return pd.DataFrame(frame, index=data.labels)
    if len(family.variables) > 1 and len(data.full) < len(family.variables):
        raise ModelError(
            f"{family.name} is fitted to complete rows. Only networks and independence models take missing values."
        )
    codes = [data.columns[variable.name] for variable in family.variables]
    cells = codes[0] if len(codes) == 1 else np.ravel_multi_index(codes, family.shape)
    return pd.DataFrame(
        {CELL: pd.Categorical.from_codes(cells, network.variables[CELL].states)}, index=data.labels
    )


class Effort(NamedTuple):
    restarts: int | None
    max_iter: int
    tolerance: float


def fit(family: Family, table: Any, weights: Any, seed: Seed, effort: Effort) -> "FamilyFit":
    data = table if isinstance(table, Data) else observations(family, table, weights)
    network, names = family.stand_in()
    if (restarts := effort.restarts) is None:  # local maxima multiply with the components
        restarts = (
            1
            if family.uniqueness() and getattr(family, "k", 1) == 1 and not network.hidden - {"Class"}
            else 10 * max(getattr(family, "k", 2) - 1, 1)
        )
    found = network.fit(
        _for_network(family, network, data),
        weights=data.weights,
        restarts=restarts,
        max_iter=effort.max_iter,
        tolerance=effort.tolerance,
        seed=seed,
    )
    values = {}
    for name, own in names.items():
        cpd, row = found.model.owner(own)
        as_row = isinstance(family.domains[name], Simplex) and not isinstance(
            cpd.parameters[row].domain, Simplex
        )
        values[name] = cpd.rows[cpd.row_index[row]] if as_row else cpd.parameters[row].value
    model = family.with_parameters(values)
    own_names = {own: name for name, own in names.items()}
    shared = {field.name: getattr(found, field.name) for field in fields(Fit)}
    shared["model"] = model.in_order() if isinstance(model, Mixture) else model
    shared["uninformed"] = (
        tuple(own_names[name] for name in found.uninformed if family.domains[own_names[name]].dimension)
        if own_names.keys() >= set(found.uninformed)
        else ()
    )
    try:
        shared["n_parameters"] = int(family.dimension())
    except (TooLarge, ModelError):
        shared["n_parameters"] = family.n_parameters
    return FamilyFit(**shared, data=data, effort=effort)


def classes(mixture: Mixture, rows: Data) -> pd.DataFrame:
    network = mixture.stand_in()[0]
    (root,) = network.hidden
    found = posteriors(network, _for_network(mixture, network, rows), root, rows.weights)
    return found[root].rename_axis(columns="class")


@dataclass(frozen=True, repr=False, eq=False)
class FamilyFit(Fit):
    """`n_parameters` is the family's true dimension, which is what AIC, BIC and `df` should count."""

    data: Data
    effort: Effort

    @cached_property
    def identifiable(self) -> Verdict:
        return self.model.identifiable()  # type: ignore[no-any-return]

    @cached_property
    def g2(self) -> float | None:
        """The likelihood-ratio statistic against the saturated model. None if values are missing."""
        rows = self.data.take(~self.data.empty_rows() & (self.data.weights > 0))
        if len(rows.full) < len(self.model.variables):
            return None
        counts = rows.collapsed()[0].weights
        return max(2 * (float(counts @ np.log(counts / counts.sum())) - self.log_likelihood), 0.0)

    @property
    def _size(self) -> str:
        return f"{self.model.name}, of dimension {self.n_parameters},"

    @property
    def df(self) -> int:
        """The degrees of freedom of `g2`."""
        return math.prod(self.model.shape) - 1 - self.n_parameters

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """Each number with its standard error. There is none on the boundary, or if the fit is not unique."""
        network, names = self.model.stand_in()
        errors = None
        if self.identifiable.holds is not False:
            frame = _for_network(self.model, network, self.data)
            errors = standard_errors(
                network, read(frame, network.variables, network.hidden | network.inner, self.data.weights)
            )
        rows = {}
        for name, parameter in self.model.parameters.items():
            states = parameter.domain.states if isinstance(parameter.domain, Simplex) else [""]
            se = np.broadcast_to((errors or {}).get(names[name], np.nan), len(states))
            rows.update(
                {(name, s): pair for s, pair in zip(states, zip(np.ravel(parameter.value).astype(float), se))}
            )
        return pd.DataFrame(rows, index=["estimate", "se"]).T.rename_axis(["parameter", "state"])

    def posteriors(self, data: Any = None) -> pd.DataFrame:
        """For each row, of the fitted data or of other data, the probability of each component."""
        if not isinstance(self.model, Mixture):
            raise ModelError("Only a mixture has classes.")
        return classes(self.model, self.data) if data is None else self.model.posteriors(data)

    def profile(self) -> Plot:
        """A line for each class, through the probabilities of the items' states."""
        if not isinstance(model := self.model, Mixture):
            raise ModelError("Only a mixture has classes.")
        ticks, lines = [], dict[str, list[float]]()
        for axis, variable in enumerate(model.variables):
            shown = range(variable.size) if variable.size != 2 else [1]
            ticks += [
                f"{variable}={variable.states[code]}"
                if len(model.variables) > 1
                else str(variable.states[code])
                for code in shown
            ]
            for h, (weight, member) in enumerate(zip(model.weights, model.components), 1):
                margin = (
                    member.parameters[variable.name].value
                    if variable.name in member.domains
                    else _margin(member.probabilities, axis)
                )
                lines.setdefault(f"class {h} ({weight:.0%})", []).extend(
                    float(margin[code]) for code in shown
                )
        return Plot(
            np.arange(len(ticks)),
            {name: np.array(y) for name, y in lines.items()},
            "",
            "probability",
            ticks=ticks,
        )

    def simulate(self, rng: np.random.Generator) -> Data:
        """Data like those that were fitted, gaps included, drawn from the fitted model."""
        if (self.data.weights % 1).any():
            raise ModelError("A bootstrap needs counts, and some weights are not whole numbers.")
        rows = self.data.take(np.repeat(np.arange(len(self.data)), self.data.weights.astype(int)))
        drawn = observations(self.model, self.model.sample(len(rows), rng), None)
        drawn.columns = {
            name: np.where(column < 0, -1, drawn.columns[name]) for name, column in rows.columns.items()
        }
        return drawn.collapsed()[0]

    @property
    def remarks(self) -> list[str]:
        verdict = self.identifiable
        doubt = (
            "The parameters are not unique: other values fit exactly as well."
            if verdict.holds is False
            else "Uniqueness is not proved."
        )
        return [f"{doubt} {verdict.reason}"] * (not verdict.holds) + super().remarks

    @property
    def scores(self) -> dict[str, str]:
        fit = {} if self.g2 is None else {"G²": f"{self.g2:.2f} on {show(float(self.df), 6)} df"}
        return super().scores | fit


def _margin(table: Array, axis: int) -> Array:
    return np.asarray(np.moveaxis(table, axis, 0).reshape(table.shape[axis], -1).sum(axis=1))
