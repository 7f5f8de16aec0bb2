"""The continuous part of a query, in connected regions.

A region is a set of unobserved continuous variables that touch one another, with the CPDs that
mention them. Once its few discrete `switches` are fixed it is a linear Gaussian system. To the rest
of the network it is one factor over those switches, so no other discrete variable multiplies its cost.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from pgmnb.core.densities import Density, mix
from pgmnb.core.errors import TooLarge, listing, magnitude
from pgmnb.core.limits import SAMPLE
from pgmnb.core.numbers import Array
from pgmnb.core.variables import Code, Variable
from pgmnb.cpds.base import CPD
from pgmnb.cpds.gaussian import Gaussian
from pgmnb.factors import gaussian
from pgmnb.factors.factor import Factor
from pgmnb.inference.tilted import Tilt

MOST_CASES = 2**16


def divide(
    cpds: Iterable[CPD], known: Collection[str], together: Sequence[str] = ()
) -> tuple[list[CPD], list[list[CPD]]]:
    """The CPDs that are plain discrete factors, and the CPDs of each region, in their given order."""
    leader: dict[str, str] = {}

    def find(name: str) -> str:
        while (up := leader.setdefault(name, name)) != name:
            leader[name] = name = leader[up]
        return name

    plain, members = [], []
    for cpd in cpds:
        open_ = [v.name for v in cpd.parents if not v.discrete and v.name not in known]
        if cpd.discrete and not open_:
            plain.append(cpd)
            continue
        members.append(cpd)
        own = find(cpd.child.name)
        for name in open_:
            leader[find(name)] = own = find(own)
    for name in together:
        leader[find(name)] = find(together[0])
    regions: dict[str, list[CPD]] = {}
    for cpd in members:
        regions.setdefault(find(cpd.child.name), []).append(cpd)
    return plain, list(regions.values())


def switches_of(cpds: Iterable[CPD], known: Collection[str]) -> list[Variable]:
    found = {
        v.name: v for cpd in cpds for v in (*cpd.parents, cpd.child) if v.discrete and v.name not in known
    }
    if (cases := math.prod([variable.size for variable in found.values()])) > MOST_CASES:
        raise TooLarge(
            f"The exact answer mixes {magnitude(cases)} Gaussians, one for each state of {listing(found, 6)}; "
            f"the limit is {MOST_CASES:,}. {SAMPLE}"
        )
    return list(found.values())


class Region:
    """A region, solved for every configuration of its switches. `keep` asks for a joint covariance."""

    def __init__(
        self, cpds: list[CPD], hard: Mapping[str, Code], targets: Collection[str], keep: Sequence[str] = ()
    ) -> None:
        self.switches = switches_of(cpds, hard)
        self.shape = [variable.size for variable in self.switches]
        batch = math.prod(self.shape)
        values: Mapping[str, Any] = hard
        if self.switches:
            values = {**hard, **dict(zip(map(str, self.switches), np.indices(self.shape).reshape(-1, batch)))}
        normals = _narrow_order([cpd for cpd in cpds if isinstance(cpd, Gaussian)])
        self.variables = {cpd.child.name: cpd.child for cpd in normals if cpd.child.name not in hard}
        self.place = {cpd.child.name: i for i, cpd in enumerate(normals)}
        readers = [cpd for cpd in cpds if cpd.discrete]
        if readers:
            read = [name for cpd in readers for name in cpd.scope]
            keep = [name for name in dict.fromkeys([*read, *targets]) if name in self.variables]
        equations = [self._equation(cpd, values) for cpd in normals]
        self.solution = gaussian.solve(equations, batch, [self.place[name] for name in keep])
        self.tilt = None
        if readers:
            means = self.solution.means[:, [self.place[name] for name in keep]]
            try:
                self.tilt = Tilt(readers, values, keep, means, self.solution.root)
            except TooLarge as error:
                children = listing(cpd.child for cpd in readers)
                raise TooLarge(f"There is no exact answer through {children}: {error}. {SAMPLE}") from None

    def _equation(self, cpd: Gaussian, values: Mapping[str, Any]) -> gaussian.Equation:
        intercept, weights, sd = cpd.linear_form
        inputs = cpd.scope[len(cpd.switches) : -1]
        if cpd.switches:
            case = np.atleast_1d(cpd.case_of([values[name] for name in cpd.scope[: len(cpd.switches)]]))
            intercept, weights, sd = intercept[case], weights[case], sd[case]
        parents = [self.place[name] for name in inputs if name not in values]
        if len(parents) < len(inputs):
            intercept = intercept + weights @ [values.get(name, 0.0) for name in inputs]
            weights = weights[:, [name not in values for name in inputs]]
        return gaussian.Equation(parents, weights, intercept, sd, values.get(cpd.child.name))

    def factor(self) -> Factor:
        """The density of the region's evidence. A point mass that it hits outweighs any density."""
        logs, points = self.solution.log_density, self.solution.points
        if self.tilt:
            logs = logs + self.tilt.log_total
        if self.switches and points.any():
            logs = logs + gaussian.POINT_MASS * (points - points.max())
        shift = max(float(logs.max()), -1e300)
        logs = (logs - shift).reshape(self.shape)
        return Factor(tuple(map(str, self.switches)), np.asarray(np.exp(logs)), logs=logs, shift=shift)

    def marginals(self, names: Iterable[str], weights: Array) -> dict[str, Density]:
        """The posteriors of some variables, from that of the switches."""
        if self.tilt:
            return {name: self.tilt.marginal(self.variables[name], weights) for name in names}
        means, variances = self.solution.means, self.solution.variances
        if self.switches:
            return {
                n: mix(self.variables[n], weights, means[:, self.place[n]], variances[:, self.place[n]])
                for n in names
            }
        mean, var = means[0].tolist(), variances[0].tolist()
        return {
            name: Density(self.variables[name], mean[self.place[name]], var[self.place[name]])
            for name in names
        }


def _narrow_order(cpds: list[Gaussian]) -> list[Gaussian]:
    """Parents first, with each variable as near to its children as it can be, so that few are live at once."""
    if len(cpds) < 100:
        return cpds
    level: dict[str, int] = {}
    for cpd in cpds:
        level[cpd.child.name] = 1 + max([level.get(name, 0) for name in cpd.scope[:-1]], default=0)
    latest: dict[str, int] = {}
    for cpd in reversed(cpds):
        own = latest.setdefault(cpd.child.name, level[cpd.child.name])
        for name in cpd.scope[:-1]:
            latest[name] = min(latest.get(name, own), own - 1)
    return sorted(cpds, key=lambda cpd: latest[cpd.child.name])
