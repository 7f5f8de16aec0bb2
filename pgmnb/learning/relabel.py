"""A fixed order for the states of hidden variables, which the likelihood cannot tell apart."""

from collections.abc import Collection, Mapping

import numpy as np

from pgmnb.core.numbers import Array
from pgmnb.cpds.base import CPD
from pgmnb.cpds.collection import CPDSet
from pgmnb.cpds.gaussian import Gaussian
from pgmnb.inference.hybrid import engine_for


def canonical(
    fitted: CPDSet, start: Mapping[str, CPD], hidden: Collection[str], movable: Collection[str]
) -> CPDSet:
    """Where the starting numbers tell the states apart, keep their meaning. Otherwise the commonest comes first."""
    for name in sorted(hidden, key=fitted.rank.__getitem__):
        variable, family = fitted.variables[name], [cpd for cpd in fitted if name in cpd.scope]
        same = list(range(variable.size))
        if not same or not all(
            cpd.child.name in movable and cpd.relabelled(name, same) is not None for cpd in family
        ):
            continue
        children = [cpd for cpd in family if cpd.child.name != name]
        now, before = (
            np.hstack([_profile(of[cpd.child.name], name) for cpd in children]) for of in (fitted.cpds, start)
        )
        if np.ptp(before, axis=0).max() > 1e-12:
            from scipy.optimize import linear_sum_assignment

            order = linear_sum_assignment(((before[:, None] - now) ** 2).sum(axis=2))[1].tolist()
        else:
            weights = engine_for(fitted).marginals({}, {}, [name])[name].astype(float)
            order = sorted(same, key=lambda i: (-round(weights[i], 4), *now[i].round(3)))
        fitted = fitted.with_numbers(filter(None, (cpd.relabelled(name, order) for cpd in family)))
    return fitted


def _profile(cpd: CPD, name: str) -> Array:
    """A row of the CPD's numbers for each state of one parent."""
    if isinstance(cpd, Gaussian):
        intercepts, weights, sds = cpd.linear_form
        table = np.column_stack([intercepts, weights, sds]).reshape(*(p.size for p in cpd.switches), -1)
    else:
        table = cpd.table.astype(float)
    return np.array([part.ravel() for part in np.moveaxis(table, cpd.scope.index(name), 0)])
