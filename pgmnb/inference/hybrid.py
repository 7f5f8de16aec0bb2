"""Exact queries on networks with continuous variables: regions for those, and the discrete engine for the rest."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pgmnb.core.densities import Density, GaussianJoint
from pgmnb.core.errors import ModelError, TooLarge, listing
from pgmnb.core.limits import SAMPLE
from pgmnb.core.numbers import Array
from pgmnb.cpds.base import CPD
from pgmnb.cpds.collection import CPDSet
from pgmnb.factors.factor import Factor
from pgmnb.factors.gaussian import POINT_MASS
from pgmnb.factors.product import Zero
from pgmnb.inference.dense import Dense
from pgmnb.inference.discrete import Engine, Hard, Plans, Soft
from pgmnb.inference.regions import Region, divide, switches_of

_TOGETHER = 512  # cases; with more, each target gets only the switches that it needs


class HybridEngine(Engine):
    def __init__(self, model: CPDSet, plans: Plans) -> None:
        super().__init__(model, plans)
        self.exact = False

    @cached_property
    def _dense(self) -> Dense | None:
        return Dense.of(self.model)

    def _solved(
        self,
        cpds: Iterable[CPD],
        hard: Hard,
        soft: Soft,
        targets: Sequence[str] = (),
        keep: Sequence[str] = (),
    ) -> tuple[list[Factor], list[Region]]:
        plain, parts = divide(cpds, hard, keep)
        regions = [
            Region(part, hard, targets, keep if any(cpd.child.name in keep for cpd in part) else ())
            for part in parts
        ]
        return super().factors(plain, hard, soft) + [region.factor() for region in regions], regions

    def factors(self, cpds: Iterable[CPD], hard: Hard, soft: Soft) -> list[Factor]:
        return self._solved(cpds, hard, soft)[0]

    def _weights(self, factors: list[Factor], region: Region) -> Array:
        """The posterior of a region's switches."""
        if not region.switches:
            return np.ones(1)
        return self.product(factors, keep=list(map(str, region.switches))).joint().ravel()

    def total(self, hard: Hard, soft: Soft) -> tuple[Any, Any]:
        """As for discrete evidence, but a density. Only its logarithm is given, as it may be of any size.

        Each point mass that the evidence hits adds `POINT_MASS`, so that ratios of totals come out right.
        """
        factors, regions = self._solved(self.model.ancestral([*hard, *soft]), hard, soft)
        log_total = self._total(factors)[1] + sum(factor.shift for factor in factors)
        return 0.0, log_total + POINT_MASS * sum(region.solution.points.max() for region in regions)

    def log_evidence(self, hard: Hard, soft: Soft) -> Any:
        """A point mass counts as its probability here."""
        factors, regions = self._solved(self.model.ancestral([*hard, *soft]), hard, soft)
        found = self._total(factors)[1] + sum(factor.shift for factor in factors)
        for region in regions:
            if np.ptp(points := region.solution.points):
                found += POINT_MASS * round(self._weights(factors, region) @ (points.max() - points))
        return found

    def marginals(self, hard: Hard, soft: Soft, targets: Sequence[str] | None) -> Mapping[str, Any]:
        variables = self.model._variables
        if hard and (targets is None or len(targets) > 8) and self._dense:
            return self._dense.marginals(hard)
        names = list(variables if targets is None else targets)
        found: dict[str, Any] = {}
        for name in hard.keys() & names:
            variable = variables[name]
            found[name] = (
                np.eye(1, variable.size, hard[name])[0]
                if variable.discrete
                else Density(variable, hard[name], 0.0)
            )
        for group in self._groups(hard, soft, [name for name in names if name not in hard]):
            factors, regions = self._solved(self.model.ancestral([*group, *hard, *soft]), hard, soft, group)
            if discrete := [name for name in group if variables[name].discrete]:
                direct = self._direct(factors, discrete)
                found.update(
                    zip(discrete, direct[1] if direct else self.product(factors).marginals(discrete))
                )
            elif any(factor.scope for factor in factors):
                self._total(factors)
            elif not all(factor.in_logs() > -np.inf for factor in factors):
                raise Zero
            wanted = set(group)
            for region in regions:
                if own := [name for name in region.variables if name in wanted]:
                    found.update(region.marginals(own, self._weights(factors, region)))
        return found

    def _groups(self, hard: Hard, soft: Soft, targets: list[str]) -> list[list[str]]:
        """Targets that can share one pass. Each threshold or logit below the evidence is an integral of its own."""
        if len(targets) < 2 or not any(cpd.discrete for cpd in self.model):
            return [targets]
        always = {cpd.child.name for cpd in self.model.ancestral([*hard, *soft])}
        integrals: dict[str, frozenset[str]] = {}
        for cpd in self.model.ancestral(targets):
            name = cpd.child.name
            reads = (
                cpd.discrete
                and name not in always
                and any(not p.discrete and p.name not in hard for p in cpd.parents)
            )
            integrals[name] = frozenset([name] * reads).union(
                *(integrals[parent] for parent in cpd.scope[:-1])
            )
        groups: dict[frozenset[str], list[str]] = {}
        for name in targets:
            groups.setdefault(integrals[name], []).append(name)
        return [part for group in groups.values() for part in self._split(hard, soft, group)]

    def _split(self, hard: Hard, soft: Soft, group: list[str]) -> list[list[str]]:
        try:
            parts = divide(self.model.ancestral([*group, *hard, *soft]), hard)[1]
            if all(math.prod(v.size for v in switches_of(part, hard)) <= _TOGETHER for part in parts):
                return [group]
        except TooLarge:
            pass
        discrete = [name for name in group if self.model.variables[name].discrete]
        return [discrete] * bool(discrete) + [[name] for name in group if name not in discrete]

    def gaussian_joint(self, hard: Hard, soft: Soft, names: Sequence[str]) -> GaussianJoint:
        variables = tuple(self.model.variables[name] for name in names)
        if any(variable.discrete or variable.name in hard for variable in variables):
            raise ModelError(
                "A joint distribution is over discrete variables, or over unobserved continuous "
                f"ones, unlike {listing(names)}."
            )
        factors, regions = self._solved(self.model.ancestral([*names, *hard, *soft]), hard, soft, keep=names)
        region = next(region for region in regions if names[0] in region.variables)
        if region.tilt:
            raise TooLarge(
                f"The joint distribution of {listing(names)} is not a mixture of Gaussians. {SAMPLE}"
            )
        self._total(factors)
        means, root = region.solution.means[:, [region.place[name] for name in names]], region.solution.root
        return GaussianJoint(variables, self._weights(factors, region), means, root @ root.mT)

    def most_probable(self, hard: Hard, soft: Soft, targets: Sequence[str]) -> dict[str, Any]:
        continuous = [name for name in targets if not self.model.variables[name].discrete]
        for part in divide(self.model.ancestral([*targets, *hard, *soft]), hard)[1]:
            mixed = switches_of(part, hard) or any(cpd.discrete for cpd in part)
            if mixed and (asked := [cpd.child for cpd in part if cpd.child.name in continuous]):
                raise ModelError(
                    f"The posterior of {asked[0]} is not normal, so its mode is not exact. Ask map() "
                    "about discrete variables."
                )
        modes = self.marginals(hard, soft, continuous)
        best = super().most_probable(hard, soft, [name for name in targets if name not in continuous])
        return best | {name: modes[name].mean for name in continuous}


def engine_for(model: CPDSet, plans: Plans | None = None) -> Engine:
    return (HybridEngine if model.has_continuous else Engine)(model, plans or Plans())
