"""A fixed network on many rows: their likelihood, and their posteriors."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pgmnb.core.errors import ImpossibleEvidence, TooLarge
from pgmnb.core.numbers import Array
from pgmnb.core.progress import progress
from pgmnb.core.variables import Names
from pgmnb.cpds.collection import CPDSet
from pgmnb.factors.gaussian import without_point_masses
from pgmnb.inference.hybrid import engine_for
from pgmnb.inference.posterior import Posterior
from pgmnb.learning.batches import Batches, independent_groups
from pgmnb.learning.data import Data, gaps, read
from pgmnb.learning.em import refuse_impossible
from pgmnb.learning.terms import NotBatched


def log_likelihood(model: CPDSet, table: Any, weights: Any) -> float:
    model.require_numbers("A log-likelihood")
    data = read(table, model.variables, model.hidden | model.inner, weights)
    data = data.take(~data.empty_rows() & (data.weights > 0))
    return float(data.weights @ _score(model, data, [])[0]) if len(data) else 0.0


def posteriors(model: CPDSet, table: Any, variables: Names | None, weights: Any = None) -> pd.DataFrame:
    """A row of weight 0 was never seen, so it may be impossible. It then gets NaN."""
    model.require_numbers("A table of posteriors")
    data = read(table, model.variables, model.hidden | model.inner, weights, optional=True)
    targets = (
        [name for name in model.variables if name not in data.full]
        if variables is None
        else model.names(variables)
    )
    logs, found = _score(model, data, [name for name in targets if name not in data.full])
    refuse_impossible(np.where(data.weights > 0, logs, 0), data, model.cpds)
    blocks, labels = [np.empty((len(data), 0))], list[tuple[str, Any]]()
    for name in targets:
        variable = model.variables[name]
        if name in data.full:
            column = data.columns[name]
            found[name] = (
                np.eye(variable.size)[column] if variable.discrete else np.column_stack([column, 0 * column])
            )
        blocks.append(found[name])
        labels += [(name, key) for key in variable.states or ("mean", "sd")]
    columns = pd.MultiIndex.from_tuples(labels, names=["variable", "state"])
    values = np.hstack(blocks)
    values[logs == -np.inf] = np.nan
    return pd.DataFrame(values, index=data.labels, columns=columns, copy=False)


def _score(model: CPDSet, data: Data, targets: Sequence[str]) -> tuple[Array, dict[str, Array]]:
    flat, total, found = model.flattened()[0], np.zeros(len(data)), {}
    try:
        for group in independent_groups(flat, data, targets):
            cpds = {cpd.child.name: cpd for cpd in group}
            if data.full.issuperset(group[0].scope) and len(group) == 1:
                *parents, child = (data.columns[name] for name in group[0].scope)
                total += without_point_masses(group[0].log_likelihoods(parents, child))
                continue
            batch = Batches(group, data, flat.rank, own := [name for name in targets if name in cpds])
            logs, tables = batch.posteriors(cpds, own) if own else (batch.log_likelihoods(cpds), {})
            total += logs[batch.inverse]
            found.update({name: table[batch.inverse] for name, table in tables.items()})
    except (NotBatched, TooLarge):  # each row's own evidence may still make it tractable
        distinct, inverse = data.collapsed()
        logs, *tables_ = map(np.array, zip(*_one_by_one(model, distinct, targets)))
        return logs[inverse], {name: table[inverse] for name, table in zip(targets, tables_)}
    return total, found


def _one_by_one(model: CPDSet, data: Data, targets: Sequence[str]) -> Iterator[list[Any]]:
    engine = engine_for(model)
    variables, lacking = model.variables, {name: gaps(column) for name, column in data.columns.items()}
    with progress("Rows", len(data)) as tick:
        for row in range(len(data)):
            posterior = Posterior(
                engine,
                {n: variables[n].value(c[row]) for n, c in data.columns.items() if not lacking[n][row]},
            )
            try:
                found = posterior.marginals(targets).values() if targets else ()
                yield [
                    posterior.log_evidence,
                    *(
                        d.probabilities.astype(float) if d.variable.discrete else [d.mean, d.sd]
                        for d in found
                    ),
                ]
            except ImpossibleEvidence:
                yield [-np.inf, *(np.zeros(variables[name].size or 2) for name in targets)]
            tick()
