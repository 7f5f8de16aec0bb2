"""The E-step: many rows through one plan, with the row as one more axis."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from pgmnb.core import limits
from pgmnb.core.numbers import Array
from pgmnb.cpds.base import CPD
from pgmnb.cpds.collection import CPDSet
from pgmnb.cpds.contexts import Contextual
from pgmnb.cpds.deterministic import Deterministic
from pgmnb.cpds.rows import RowCPD
from pgmnb.cpds.table import Table
from pgmnb.factors import semirings
from pgmnb.factors.factor import ROW, Factor
from pgmnb.factors.plan import Plan
from pgmnb.factors.product import PlanCache
from pgmnb.factors.semirings import LOG, TRUSTED
from pgmnb.inference.discrete import positions
from pgmnb.inference.regions import divide
from pgmnb.learning.data import Data
from pgmnb.learning.terms import Chunk, Items, Normal, Rowwise, Shared, Statistics, Term

_CHUNK_ENTRIES = 2**21  # of working memory; small enough for the processor's cache


def independent_groups(model: CPDSet, data: Data, also: Sequence[str] = ()) -> list[list[CPD]]:
    """The CPDs that bear on the data, in groups that share no incomplete variable. Each can be fitted alone."""
    group: dict[str, list[CPD]] = {}
    groups: dict[int, list[CPD]] = {}
    for cpd in model.ancestral([*data.columns, *also]):
        joined = sorted({id(g): g for name in cpd.scope[:-1] if (g := group.get(name))}.values(), key=len)
        own = joined.pop() if joined else []
        for other in joined:
            own += groups.pop(id(other))
            group.update((member.child.name, own) for member in other if member.child.name in group)
        own.append(cpd)
        groups[id(own)] = own
        if cpd.child.name not in data.full:
            group[cpd.child.name] = own
    return [sorted(own, key=lambda cpd: model.rank[cpd.child.name]) for own in groups.values()]


def is_lookup(cpds: Sequence[CPD], data: Data) -> bool:
    """Whether each row of data simply picks one of a CPD's rows."""
    return len(cpds) == 1 and isinstance(cpds[0], Table | Contextual) and data.full.issuperset(cpds[0].scope)


def count(cpd: CPD, data: Data) -> Array:
    assert isinstance(cpd, Table | Contextual)
    *parents, child = (data.columns[name] for name in cpd.scope)
    rows = cpd.row_of(parents)
    cells, weights = rows * rows.dtype.type(cpd.child.size) + child, None if data.unweighted else data.weights
    return np.bincount(cells, weights, cpd.rows.size).reshape(cpd.rows.shape).astype(float)


class Batches:
    """One group of CPDs with the distinct rows of its columns. `inverse` leads back to the original rows."""

    def __init__(
        self, cpds: Sequence[CPD], data: Data, rank: Mapping[str, int], targets: Sequence[str] = ()
    ) -> None:
        variables = {variable.name: variable for cpd in cpds for variable in (*cpd.parents, cpd.child)}
        own = data.only(variables)
        self.inverse: Array
        self.data, self.inverse = (
            own.collapsed() if all(v.discrete for v in variables.values()) else (own, np.arange(len(own)))
        )
        full, self._plans = data.full, PlanCache()
        self.centres = {name: data.scale(name)[0] for name, v in variables.items() if not v.discrete}

        # Observed leaves under the same incomplete parents go together, and need no variable in the plan.
        uses, siblings = (
            Counter(name for cpd in cpds for name in cpd.scope),
            dict[tuple[str, ...], list[CPD]](),
        )
        for cpd in cpds:
            name = cpd.child.name
            leaf = (
                uses[name] == 1
                and name in data.columns
                and name not in targets
                and full.isdisjoint(cpd.scope[:-1])
            )
            if leaf and isinstance(cpd, Table) and cpd.child.size <= 16 and len(cpd.rows) <= 64:
                siblings.setdefault(cpd.scope[:-1], []).append(cpd)
        siblings = {parents: own for parents, own in siblings.items() if len(own) > 2}
        items = {cpd.child.name for own in siblings.values() for cpd in own}
        self._keeps = len(self.data) * sum(variable.size for variable in variables.values()) < 2**22
        self.terms: list[Term] = [Items(own, self._keeps) for own in siblings.values()]
        self.terms += [
            Shared(c, rank, full) for c in cpds if _has_shared_factors(c, full) and c.child.name not in items
        ]
        self.terms += [
            Rowwise(cpd, full) for cpd in cpds if cpd.discrete and not _has_shared_factors(cpd, full)
        ]
        self.terms += [
            Normal(part, full, self.centres)
            for part in divide([cpd for cpd in cpds if not cpd.discrete], full)[1]
        ]
        self._indicators = {
            name: np.hstack([np.eye(v.size), np.ones((v.size, 1))])  # the code -1 picks the column of ones
            for name, v in variables.items()
            if v.discrete
            and name not in items
            and name not in full
            and (name in data.columns or name in targets)
        }
        self._cached: dict[int, list[Factor]] = {}

        self._bind({cpd.child.name: cpd for cpd in cpds})
        trial = self._factors(self._chunk(slice(0, 1), -1))[0]
        sizes = {key: size for factor in trial for key, size in zip(factor.scope, factor.values.shape)} | {
            ROW: 256
        }
        plan = Plan(
            [f.scope for f in trial], sizes, keep=[ROW], batch=ROW, positions=positions(trial, rank), runs=20
        )
        self._order = plan.order
        entries = plan.peak_bytes / 8 / 256 + sum(term.width for term in self.terms)
        limits.require(8 * entries, "Summing over the missing values of one row")
        # Enough rows to spread the cost of each NumPy call, and no more than memory allows.
        rows = max(
            _CHUNK_ENTRIES / entries,
            min(512, limits.memory_limit() / 32 / entries) if entries > 4096 else 1,
            1,
        )
        self._slices = list(
            map(
                slice,
                edges := np.linspace(0, len(self.data), math.ceil(len(self.data) / rows) + 1).astype(int),
                edges[1:],
            )
        )

    def _bind(self, cpds: Mapping[str, CPD]) -> None:
        for term in self.terms:
            term.bind(cpds)

    def _chunk(self, rows: slice, key: int) -> Chunk:
        return Chunk(
            {name: column[rows] for name, column in self.data.columns.items()},
            int(rows.stop - rows.start),
            key,
        )

    def _factors(self, chunk: Chunk) -> tuple[list[Factor], list[slice], Array]:
        """The indicators, a vector of ones and each term's factors; where each term's are; and the rows' shifts."""
        if (factors := self._cached.get(chunk.key)) is None:
            factors = [
                Factor((name, ROW), table.take(chunk.columns.get(name, np.full(chunk.n, -1)), axis=1))
                for name, table in self._indicators.items()
            ] + [Factor((ROW,), np.ones(chunk.n))]
            if self._keeps:
                self._cached[chunk.key] = factors
        factors, places, shift = list(factors), [], np.zeros(chunk.n)
        for term in self.terms:
            own, taken = term.factors(chunk)
            places.append(slice(len(factors), len(factors) + len(own)))
            factors += own
            shift += taken
        return factors, places, shift

    def _passes(
        self, cpds: Mapping[str, CPD], reverse: bool, indicators: bool = False
    ) -> Iterator[tuple[slice, Chunk, Array, list[Array], list[slice]]]:
        """By chunk: the rows' log-likelihoods and the factors' flows, weighted unless for `indicators`."""
        self._bind(cpds)
        for key, rows in enumerate(self._slices):
            factors, places, shift = self._factors(chunk := self._chunk(rows, key))
            plan = self._plans.get(factors, keep=[ROW], batch=ROW, known=self._order, runs=0)
            run = plan.forward(
                [factor.values.astype(float, copy=False) for factor in factors], record=reverse
            )
            weights = np.ones(chunk.n) if indicators else self.data.weights[rows]
            if run.total.min() > TRUSTED:
                logs, seed = np.log(run.total), weights / run.total
            else:
                run = plan.forward([factor.in_logs() for factor in factors], LOG, record=reverse)
                logs = run.total
                seed = semirings.log(weights) - np.where(logs > -np.inf, logs, np.inf)
            wanted = range(0 if indicators else places[0].start, len(factors)) if reverse else range(0)
            found = run.backward(seed, wanted) if reverse else {}
            flows = [np.empty(0)] * len(factors)
            for i in wanted:
                flows[i] = run.flow(i, found[i])
            yield rows, chunk, np.where(logs > -np.inf, logs + shift, logs), flows, places

    def log_likelihoods(self, cpds: Mapping[str, CPD]) -> Array:
        return np.concatenate([logs for _, _, logs, _, _ in self._passes(cpds, reverse=False)])

    def expect(self, cpds: Mapping[str, CPD]) -> tuple[Array, Statistics]:
        """Each distinct row's log-likelihood, and the expected statistics of each CPD."""
        found, statistics = [], Statistics()
        for _, chunk, logs, flows, places in self._passes(cpds, reverse=True):
            found.append(logs)
            for term, place in zip(self.terms, places):
                term.absorb(chunk, flows[place], statistics)
        return np.concatenate(found), statistics

    def posteriors(self, cpds: Mapping[str, CPD], targets: Sequence[str]) -> tuple[Array, dict[str, Array]]:
        """Each distinct row's log-likelihood; and for each target its probabilities, or its mean and sd."""
        found, parts = [], {name: list[Array]() for name in targets}
        for _, chunk, logs, flows, places in self._passes(cpds, reverse=True, indicators=True):
            found.append(logs)
            for name, flow in zip(self._indicators, flows):
                if name in parts:
                    parts[name].append(flow.T)
            for term, place in zip(self.terms, places):
                for i, name in enumerate(term.open) if isinstance(term, Normal) else ():
                    if name in parts and isinstance(term, Normal):
                        shares, means = flows[place][0].reshape(-1, chunk.n), term.means[..., i]
                        mean = means[0] + (shares * (means - means[0])).sum(axis=0)
                        var = (shares * (term.covariances[..., i, i] + (means - mean) ** 2)).sum(axis=0)
                        parts[name].append(np.column_stack([mean, np.sqrt(var)]))
        return np.concatenate(found), {name: np.concatenate(own) for name, own in parts.items()}


def _has_shared_factors(cpd: CPD, full: frozenset[str]) -> bool:
    if isinstance(cpd, Deterministic):
        return cpd.operation is not None and not full.issuperset(cpd.scope[:-1])
    return isinstance(cpd, RowCPD)
