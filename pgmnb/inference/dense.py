"""A small, well-conditioned Gaussian network as one covariance matrix, which new evidence can reuse."""

from collections.abc import Mapping

import numpy as np

from pgmnb.core.densities import Density
from pgmnb.core.numbers import Array
from pgmnb.core.variables import Variable
from pgmnb.cpds.collection import CPDSet
from pgmnb.cpds.gaussian import Gaussian

_MOST_VARIABLES = 200
_MOST_SHRINKAGE = 1e5  # of a variance by evidence; subtracting covariances loses that many parts in 1e16


class Dense:
    def __init__(self, variables: list[Variable], mean: Array, covariance: Array) -> None:
        self._variables, self._mean, self._covariance = variables, mean, covariance
        self._place = {variable.name: i for i, variable in enumerate(variables)}

    @classmethod
    def of(cls, model: CPDSet) -> "Dense | None":
        """None unless the network is all Gaussian, and safe to treat this way whatever the evidence."""
        cpds = [cpd for cpd in model.ancestral(model.cpds) if isinstance(cpd, Gaussian)]
        if len(cpds) != len(model) or len(cpds) > _MOST_VARIABLES:
            return None
        intercepts, weights, sds = zip(*(cpd.linear_form for cpd in cpds))
        if not (sd := np.concatenate(sds)).all():
            return None
        system, total = np.eye(len(cpds)), np.eye(len(cpds))
        for i, cpd in enumerate(cpds):
            parents = [model.rank[name] for name in cpd.scope[:-1]]
            system[i, parents] = -weights[i][0]
            total[i] += weights[i][0] @ total[parents]
        covariance = (total * sd**2) @ total.T
        # No posterior variance is below the inverse of the precision's diagonal.
        if not (np.diag(covariance) * ((system.T / sd) ** 2).sum(axis=1)).max() < _MOST_SHRINKAGE:
            return None
        return cls([cpd.child for cpd in cpds], total @ np.concatenate(intercepts), covariance)

    def marginals(self, hard: Mapping[str, float]) -> dict[str, Density]:
        seen, values = np.array([self._place[name] for name in hard]), np.array(list(hard.values()))
        across = self._covariance.take(seen, axis=0)
        gains = np.linalg.solve(across.take(seen, axis=1), across)
        mean = self._mean + (values - self._mean[seen]) @ gains
        var = self._covariance.diagonal() - np.vecdot(across.T, gains.T)
        mean[seen], var[seen] = values, 0
        return dict(zip(self._place, map(Density, self._variables, mean.tolist(), var.tolist())))
