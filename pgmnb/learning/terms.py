"""What each CPD adds to the E-step: factors over a chunk of rows, and then its share of the statistics.

Rows of probabilities get expected counts. Gaussians get expected moments. Any other CPD gets the
completed rows themselves, each with its posterior weight.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pgmnb.core import limits
from pgmnb.core.errors import ModelError
from pgmnb.core.numbers import Array
from pgmnb.core.variables import Variable
from pgmnb.cpds.base import CPD, Context
from pgmnb.cpds.gaussian import Gaussian
from pgmnb.cpds.rows import RowCPD
from pgmnb.factors.factor import ROW, Factor
from pgmnb.learning.data import distinct_rows

Statistics = dict[str, Any]  # by child


class NotBatched(ModelError):
    """These rows have no closed form in common, although each may have an answer of its own."""


class Chunk(NamedTuple):
    columns: Mapping[str, Array]
    n: int
    key: int  # the same for the same rows in each pass


class Examples(NamedTuple):
    """Distinct complete rows of one family, the child last, and their weights."""

    columns: list[Array]
    weights: Array

    @classmethod
    def of(cls, columns: Sequence[Array], weights: Array, earlier: "Examples | None" = None) -> "Examples":
        columns = [np.broadcast_to(column, weights.shape)[weights > 0] for column in columns]
        weights = weights[weights > 0]
        if earlier:
            columns, weights = (
                list(map(np.append, earlier.columns, columns)),
                np.append(earlier.weights, weights),
            )
        if any(column.dtype.kind == "f" for column in columns):
            return cls(columns, weights)
        first, inverse = distinct_rows(columns, len(weights))
        return cls([column[first] for column in columns], np.bincount(inverse, weights, len(first)))


class Term:
    names: list[str]  # of the children of its CPDs
    width = 0  # working entries for each row, beyond its factors

    def bind(self, cpds: Mapping[str, CPD]) -> None:
        """Take the parameters for the next pass."""
        self.cpds = [cpds[name] for name in self.names]

    def factors(self, chunk: Chunk) -> tuple[list[Factor], Any]:
        """The factors, and the log of what was taken out of each row."""
        raise NotImplementedError

    def absorb(self, chunk: Chunk, flows: list[Array], statistics: Statistics) -> None:
        """Add the statistics of the latest chunk, from each factor's expected counts."""
        raise NotImplementedError


class Shared(Term):
    """A CPD whose own factors serve every row. Only the variables to `cut` are looked up row by row."""

    def __init__(self, cpd: CPD, rank: Mapping[str, int], cut: frozenset[str]) -> None:
        self.names, self._context, self._cut = (
            [cpd.child.name],
            Context({}, rank, sources=True),
            cut.intersection(cpd.scope),
        )

    def bind(self, cpds: Mapping[str, CPD]) -> None:
        super().bind(cpds)
        if isinstance(cpd := self.cpds[0], RowCPD) and cpd.holds_objects:
            self.cpds = [cpd.with_rows(cpd.rows.astype(float))]
        self._own = self.cpds[0].factors(self._context)

    def factors(self, chunk: Chunk) -> tuple[list[Factor], Any]:
        columns = {name: chunk.columns[name] for name in self._cut}
        return [factor.by_row(columns) for factor in self._own], 0.0

    def absorb(self, chunk: Chunk, flows: list[Array], statistics: Statistics) -> None:
        if not isinstance(cpd := self.cpds[0], RowCPD):
            return
        derivatives = []
        for factor, flow in zip(self._own, flows):
            if factor.source and not self._cut.isdisjoint(factor.scope):
                cells = Factor(factor.scope, np.arange(factor.values.size).reshape(factor.values.shape))
                cells = cells.by_row({name: chunk.columns[name] for name in self._cut})
                flow = np.bincount(cells.values.ravel(), flow.ravel(), factor.values.size).reshape(
                    factor.values.shape
                )
            derivatives.append(flow / np.maximum(factor.values, 1e-300) if factor.source else flow)
        counts = cpd.pulled_back(self._own, derivatives) * cpd.rows
        statistics[self.names[0]] = statistics.get(self.names[0], 0) + counts


class Items(Term):
    """Childless tables with the same parents, such as the items under a latent class.

    Their product is one matrix product of logarithms, and so are their counts. A missing answer adds nothing.
    """

    def __init__(self, cpds: Sequence[CPD], keep: bool) -> None:
        self.names, self._parents = [cpd.child.name for cpd in cpds], cpds[0].parents
        self._ends = np.cumsum([cpd.child.size for cpd in cpds]).tolist()
        self._keep, self._kept = keep, dict[int, Array]()
        self.width = self._ends[-1]

    def _answers(self, chunk: Chunk) -> Array:
        if (found := self._kept.get(chunk.key)) is None:
            sizes = np.diff([0, *self._ends])
            found = np.vstack(
                [np.arange(size)[:, None] == chunk.columns[name] for name, size in zip(self.names, sizes)]
            ).astype(float)
            if self._keep:
                self._kept[chunk.key] = found
        return found

    def factors(self, chunk: Chunk) -> tuple[list[Factor], Any]:
        rows = np.concatenate([cpd.rows for cpd in self.cpds if isinstance(cpd, RowCPD)], axis=1).astype(
            float
        )
        self._latest = self._answers(chunk)
        logs = np.log(np.where(rows > 0, rows, 1)) @ self._latest
        if not rows.all():
            logs[(rows == 0) @ self._latest > 0] = -np.inf
        return _scaled(self._parents, logs)

    def absorb(self, chunk: Chunk, flows: list[Array], statistics: Statistics) -> None:
        counts = flows[0].reshape(-1, chunk.n) @ self._latest.T
        for name, start, end in zip(self.names, [0, *self._ends], self._ends):
            statistics[name] = (
                statistics[name] + counts[:, start:end] if name in statistics else counts[:, start:end]
            )


def _cases(variables: Sequence[Variable], work: str) -> dict[str, Array]:
    """Each configuration of some variables, down a first axis."""
    shape = [variable.size for variable in variables]
    limits.require(
        64 * 8 * math.prod(shape) * (len(shape) + 1),
        f"Summing {work} over its {len(shape)} incomplete variables",
    )
    return dict(zip(map(str, variables), np.indices(shape).reshape(len(shape), math.prod(shape), 1)))


def _scaled(variables: Sequence[Variable], logs: Array) -> tuple[list[Factor], Any]:
    shift = np.maximum(logs.max(axis=0), -1e300)
    logs = (logs - shift).reshape(*[variable.size for variable in variables], -1)
    return [Factor((*map(str, variables), ROW), np.exp(logs), logs=logs)], shift


class Rowwise(Term):
    """A discrete CPD that is evaluated anew for each row, at each state of its incomplete variables."""

    def __init__(self, cpd: CPD, full: frozenset[str]) -> None:
        self.names = [cpd.child.name]
        self._open = [v for v in (*cpd.parents, cpd.child) if v.name not in full]
        if lacking := [variable for variable in self._open if not variable.discrete]:
            raise NotBatched(
                f"{cpd.child} is a discrete child of {lacking[0]}, which is continuous and missing from some rows. "
                "EM has no exact step for that. Fill in those values, or leave those rows out."
            )
        self._cases = _cases(self._open, cpd.label)
        self.width = math.prod(v.size for v in self._open) * (cpd.child.size + len(cpd.scope))

    def _columns(self, chunk: Chunk) -> list[Array]:
        return [
            self._cases[name] if name in self._cases else chunk.columns[name][None]
            for name in self.cpds[0].scope
        ]

    def factors(self, chunk: Chunk) -> tuple[list[Factor], Any]:
        *parents, child = self._columns(chunk)
        logs = self.cpds[0].log_likelihoods(parents, child)
        return _scaled(self._open, np.broadcast_to(logs, (len(logs), chunk.n)))

    def absorb(self, chunk: Chunk, flows: list[Array], statistics: Statistics) -> None:
        name = self.names[0]
        statistics[name] = Examples.of(
            self._columns(chunk), flows[0].reshape(-1, chunk.n), statistics.get(name)
        )


class Normal(Term):
    """Gaussian CPDs that share missing variables. Each row's missing values solve a least-squares problem."""

    def __init__(self, cpds: Sequence[CPD], full: frozenset[str], centres: Mapping[str, float]) -> None:
        self.names, self._centres = [cpd.child.name for cpd in cpds], centres
        self.open = [name for name in self.names if name not in full]
        self._switches = list(
            {p.name: p for cpd in cpds for p in cpd.parents if p.discrete and p.name not in full}.values()
        )
        self._cases = _cases(self._switches, cpds[0].label)
        self._n_cases = math.prod(variable.size for variable in self._switches)
        widest = max(len(cpd.scope) for cpd in cpds) + 1
        self.width = self._n_cases * (2 * (len(cpds) + 2) * (len(self.open) + 2) + 2 * widest**2)

    def factors(self, chunk: Chunk) -> tuple[list[Factor], Any]:
        """Sets `means` and `covariances` too: (case, row, ...) over the open variables."""
        n, m, place = chunk.n, len(self.open), {name: i for i, name in enumerate(self.open)}
        given = np.array([chunk.columns.get(name, np.full(n, np.nan)) for name in self.open]).reshape(m, n).T
        missing = np.isnan(given)
        start = np.where(missing, [self._centres[name] for name in self.open], given)
        values = {**chunk.columns, **self._cases, **dict(zip(self.open, start.T))}
        shape = (self._n_cases, n)
        residuals, slopes = np.empty((*shape, len(self.cpds))), np.zeros((*shape, len(self.cpds), m))
        logs = np.zeros(shape) - 0.5 * math.log(2 * math.pi) * (len(self.cpds) - missing.sum(axis=1))
        for j, cpd in enumerate(self.cpds):
            assert isinstance(cpd, Gaussian)
            columns = [values[name] for name in cpd.scope[:-1]]
            mean, sd = cpd.mean_and_sd(columns)
            if not np.all(sd):
                raise NotBatched(
                    f"{cpd.child} has a fixed variance of zero, so the data cannot be weighed against it."
                )
            residuals[..., j] = (values[cpd.child.name] - mean) / sd
            logs -= np.log(sd)
            weights = [*np.moveaxis(-cpd.linear_form.weights[cpd.case_of(columns)], -1, 0), 1.0]
            for name, weight in zip(cpd.scope[len(cpd.switches) :], weights):
                if name in place:
                    slopes[..., j, place[name]] = weight / sd
        self.means, self.covariances = np.broadcast_to(start, (*shape, m)).copy(), np.zeros((*shape, m, m))
        if k := int(missing.sum(axis=1).max(initial=0)):
            # Rows lack different numbers of values, so each is padded with unknowns that nothing involves.
            index = np.argsort(~missing, axis=1, kind="stable")[:, :k]
            real, rows = np.take_along_axis(missing, index, axis=1), np.arange(n)[:, None]
            design = np.take_along_axis(slopes, index[None, :, None], axis=-1) * real[:, None]
            precision = design.mT @ design + np.eye(k) * ~real[:, None]
            covariance = np.linalg.inv(precision)
            step = -(covariance @ (design.mT @ residuals[..., None]))
            residuals += (design @ step)[..., 0]
            logs -= 0.5 * np.linalg.slogdet(precision)[1]
            self.means[:, rows, index] += step[..., 0]
            self.covariances[:, rows[..., None], index[..., None], index[:, None]] = (
                covariance * real[:, None]
            )
        return _scaled(self._switches, logs - 0.5 * np.vecdot(residuals, residuals))

    def absorb(self, chunk: Chunk, flows: list[Array], statistics: Statistics) -> None:
        weights, place = flows[0].reshape(-1, chunk.n), {name: i for i, name in enumerate(self.open)}
        values = {**chunk.columns, **self._cases, **dict(zip(self.open, np.moveaxis(self.means, -1, 0)))}
        for cpd in self.cpds:
            assert isinstance(cpd, Gaussian)
            names = cpd.scope[len(cpd.switches) :]
            centred = np.stack(
                np.broadcast_arrays(weights * 0 + 1, *(values[n] - self._centres[n] for n in names)), axis=-1
            )
            case = np.broadcast_to(cpd.case_of([values[name] for name in cpd.scope[:-1]]), weights.shape)
            own, there = (
                [i + 1 for i, n in enumerate(names) if n in place],
                [place[n] for n in names if n in place],
            )
            spread = self.covariances[..., there, :][..., there]
            found = statistics.setdefault(
                cpd.child.name, np.zeros((cpd.n_configurations, len(names) + 1, len(names) + 1))
            )
            for c in np.flatnonzero(np.bincount(case.ravel())):
                rows, w = centred[case == c], weights[case == c]
                found[c] += (rows.T * w) @ rows
                found[c][np.ix_(own, own)] += np.tensordot(w, spread[case == c], 1)
