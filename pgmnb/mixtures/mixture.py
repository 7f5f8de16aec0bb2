"""The k-th mixture of a family: choose one of k members at random, and draw from it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import sympy

from pgmnb.algebra.ideal import Ideal
from pgmnb.algebra.polynomials import Polynomial, from_sympy, ring, symbolic_rank
from pgmnb.core.errors import ModelError
from pgmnb.core.limits import SEARCH_SECONDS
from pgmnb.core.numbers import Array, whole
from pgmnb.core.parameters import Simplex
from pgmnb.core.variables import Discrete, Name
from pgmnb.cpds.table import Table
from pgmnb.mixtures import criteria
from pgmnb.mixtures.base import Domain, Family
from pgmnb.mixtures.basic import Binomial, Independence
from pgmnb.network import Network


class Mixture(Family):
    """Its parameters are `weights`, and those of each component, as in `1.theta`.

    >>> import pgmnb as pg
    >>> coins = pg.Mixture(pg.Binomial(2), 2)
    >>> coins.with_parameters({"weights": [0.5, 0.5], "1.theta": 0.2, "2.theta": 0.8}).probabilities.round(2)
    array([0.34, 0.32, 0.34])
    """

    def __init__(self, base: Family, k: int) -> None:
        if not isinstance(base, Family):
            raise ModelError(
                f"A mixture needs a family, such as pg.Binomial(2) or pg.family(network), not a {type(base).__name__}."
            )
        self.base, self.k = base._replace(_values={}), whole(k, 1, "The number of components")
        self.variables, self.name = base.variables, f"Mixture({base.name}, {k})"
        self._values = {"weights": (1.0,)} if k == 1 else {}

    @classmethod
    def of(cls, components: Sequence[Family], weights: Any) -> "Mixture":
        """The mixture of these members of one family."""
        if not components or len({component.name for component in components}) > 1:
            raise ModelError("The components must be one or more members of one family.")
        values = {f"{h}.{name}": v for h, own in enumerate(components, 1) for name, v in own._values.items()}
        return cls(components[0], len(components)).with_parameters({"weights": weights, **values})

    @classmethod
    def from_network(cls, network: Network, hidden: Name) -> "Mixture":
        """A claw tree, whose other variables have just the hidden parent, as a mixture of independence models."""
        root = network[hidden]
        leaves = [cpd for cpd in network if cpd is not root]
        if (
            root.parents
            or not leaves
            or network.has_continuous
            or any(cpd.parents != (root.child,) for cpd in leaves)
        ):
            raise ModelError(
                f"In a claw tree, {root.child} has no parent and is the only parent of every other "
                "variable, all discrete."
            )
        base = Independence(*(cpd.child for cpd in leaves))
        members = [
            base.with_parameters({cpd.child.name: cpd.table[h] for cpd in leaves})
            for h in range(root.child.size)
        ]
        return cls.of(members, root.table)

    def to_network(self, hidden: str = "Class") -> Network:
        """A mixture of independence models as a claw tree, whose hidden root has the states 1 to k."""
        if not isinstance(self.base, Independence):
            raise ModelError(f"Only a mixture of independence models is a claw tree, unlike {self.name}.")
        return self._claw(hidden, {name: parameter.value for name, parameter in self.parameters.items()})

    def posteriors(self, data: Any) -> pd.DataFrame:
        """For each row of the data, the probability of each component."""
        from pgmnb.mixtures.fitting import classes, observations

        self._require_values("Classifying rows")
        return classes(self, observations(self, data, None))

    def _claw(self, hidden: str, values: Mapping[str, Any]) -> Network:
        root = Discrete(hidden, range(1, self.k + 1))
        rows = (
            {h: values.get(f"{h}.{v}", [1 / v.size] * v.size) for h in root.states} for v in self.variables
        )
        return Network(
            [
                Table(root, values.get("weights")),
                *(Table(v, r, [root]) for v, r in zip(self.variables, rows)),
            ],
            hidden,
        )

    def stand_in(self) -> tuple[Network, dict[str, str]]:
        from pgmnb.mixtures.cells import cell_network

        numbers = {name: value for name, value in self._values.items() if name not in self.unset}
        if not isinstance(self.base, Independence):
            return cell_network(self.components, numbers.get("weights", [1 / self.k] * self.k))
        root = "Class" + "′" * max(
            str(v).count("′") + (str(v).rstrip("′") == "Class") for v in self.variables
        )
        names = {f"{h}.{v}": f"{v}.p[{root}={h}]" for h in range(1, self.k + 1) for v in self.variables}
        return self._claw(root, numbers), {"weights": f"{root}.p", **names}

    @cached_property
    def domains(self) -> dict[str, Domain]:
        own = {
            f"{h}.{name}": domain for h in range(1, self.k + 1) for name, domain in self.base.domains.items()
        }
        return {"weights": Simplex(tuple(range(1, self.k + 1))), **own}

    def _letter(self, name: str) -> str:
        return "pi"

    def symbols_for(self, name: str, tag: str = "") -> Any:
        h, _, own = name.partition(".")
        return self.base.symbols_for(own, tag + h) if own else super().symbols_for(name, tag)

    @property
    def weights(self) -> tuple[Any, ...]:
        """The probability of each component."""
        return tuple(self.parameters["weights"].value)

    @property
    def components(self) -> list[Family]:
        """The models that are mixed."""
        return [
            self.base._replace(_values=self._of(h, {n: p.value for n, p in self.parameters.items()}))
            for h in range(self.k)
        ]

    def _of(self, h: int, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: values[f"{h + 1}.{name}"] for name in self.base.domains}

    def in_order(self) -> "Mixture":
        """The same distribution with the heaviest component first, so that fits can be compared."""

        def key(h: int) -> tuple[float, ...]:
            numbers = np.hstack([parameter.value for parameter in members[h].parameters.values()]).astype(
                float
            )
            return -round(float(self.weights[h]), 4), *numbers.round(3)

        members = self.components
        order = sorted(range(self.k), key=key)
        return Mixture.of([members[h] for h in order], [self.weights[h] for h in order])

    def table(self, values: Mapping[str, Any]) -> Array:
        return np.asarray(
            sum(self.base.table(self._of(h, values)) * weight for h, weight in enumerate(values["weights"]))
        )

    def cone_images(self, fresh: Iterator[Polynomial]) -> Array:
        return np.asarray(sum(self.base.cone_images(fresh) for _ in range(self.k)))

    def criterion(self, p: Array, slack: float) -> tuple[bool | None, str]:
        if isinstance(self.base, Binomial):
            return criteria.binomial_mixture(p, self.k, slack)
        return (
            criteria.independence_mixture(p, self.k, slack)
            if isinstance(self.base, Independence)
            else (None, "")
        )

    def guesses(self, p: Array) -> Iterator[dict[str, Any]]:
        parts: list[list[tuple[Any, dict[str, Any]]]] = [[(1, own)] for own in self.base.guesses(p)]
        if isinstance(self.base, Binomial):
            parts += (_prony(p, size) for size in range(3, min(2 * self.k, len(p)) + 1))
        elif isinstance(self.base, Independence):
            parts += (
                [(t.sum(), self.base.estimate(t)) for t in pieces if t.any()]
                for pieces in _rank_one_pieces(p)
            )
        for part in (part for part in parts if 0 < len(part) <= self.k):
            weights, members = zip(*part, *[(0, part[0][1])] * (self.k - len(part)))
            yield {
                "weights": weights,
                **{f"{h}.{n}": v for h, own in enumerate(members, 1) for n, v in own.items()},
            }

    def uniqueness(self) -> str | None:
        if self.k == 1:
            return self.base.uniqueness()
        if isinstance(self.base, Binomial) and self.base.n >= 2 * self.k - 1:
            return (
                f"{self.base.n} trials give {self.base.n} moments, and {2 * self.k - 1} fix {self.k} "
                "components, up to their order."
            )
        if isinstance(self.base, Independence):
            groups = [1, 1, 1]  # variables can be merged into three, each with the product of their sizes
            for size in sorted(self.shape, reverse=True):
                groups[groups.index(min(groups))] *= size
            for sizes in (groups, [size for size in self.shape if size > 1]):
                if (
                    len(sizes) > 2
                    and (total := sum(min(size, self.k) for size in sizes)) >= 2 * self.k + len(sizes) - 1
                ):
                    return (
                        f"Kruskal's condition holds ({total} ≥ {2 * self.k + len(sizes) - 1}), so "
                        "generic parameters are unique up to the components' order."
                    )
        return None

    def ideal(self, degree: int | None = None, seconds: float = SEARCH_SECONDS, *, hint: Any = None) -> Ideal:
        """As for any family. An equation too large to search for can be given as a `hint`.

        The hint is a square SymPy matrix, linear in the coordinates, whose rank on one component is so
        low that k of them cannot fill it. Its determinant then vanishes on the mixture.
        """
        if hint is None:
            return super().ideal(degree, seconds)
        gens = ring(len(self.coordinates)).gens()
        rows = [
            [from_sympy(entry, self.coordinates, gens) for entry in row]
            for row in sympy.Matrix(hint).tolist()
        ]
        if len(rows) != len(rows[0]) or any(
            sum(m) != 1 for row in rows for entry in row for m in entry.monoms()
        ):
            raise ModelError("The hint must be a square matrix whose entries are linear in the coordinates.")
        on_one = symbolic_rank([[entry.compose(*self.base.cone.images) for entry in row] for row in rows])[0]
        rank, determinant = symbolic_rank(rows)
        if self.k * on_one >= len(rows) or rank < len(rows):
            raise ModelError(
                f"The hint proves nothing: it has size {len(rows)}, rank {rank}, and rank {on_one} on one component."
            )
        (factor, _), *others = determinant.factor()[1]
        complete = not others and len(self.coordinates) - self.cone.dimension == 1
        reason = f"The hint has rank {on_one} on each component, so its determinant vanishes."
        reason += " That is irreducible, and the family is a hypersurface." * complete
        return Ideal(self.cone, self.coordinates, [determinant if others else factor], 0, complete, reason)


def _prony(p: Array, size: int) -> list[tuple[Any, dict[str, Any]]]:
    """Biases and weights with the first `size` moments of a binomial mixture. An odd size puts one bias at 0."""
    n, (r, odd) = len(p) - 1, divmod(size, 2)
    moments = np.array(
        [float(sum(p[i] * math.comb(i, j) for i in range(n + 1)) / math.comb(n, j)) for j in range(size)]
    )
    index = odd + np.add.outer(np.arange(r), np.arange(r))
    thetas = np.linalg.eigvals(np.linalg.lstsq(moments[index], moments[index + 1])[0]).real.clip(0, 1)
    thetas = np.sort([*thetas, *[0.0] * odd])
    weights = np.linalg.lstsq(np.vander(thetas, size, increasing=True).T, moments)[0].clip(1e-300)
    return [(w, {"theta": theta}) for w, theta in zip((weights / weights.sum()).tolist(), thetas.tolist())]


def _rank_one_pieces(p: Array) -> Iterator[list[Array]]:
    """Ways to split a table exactly: into its lines and, for a matrix of rank 2, along its two extreme rows."""
    if p.size <= 1024:
        lines = np.indices(p.shape)
        line = np.ravel_multi_index(
            tuple(lines * (np.arange(p.ndim) != np.argmax(p.shape)).reshape(-1, *[1] * p.ndim)), p.shape
        )
        yield [p * (line == i) for i in np.unique(line)]
    if p.ndim == 2:
        rows = p[used := p.any(axis=1)]
        along = criteria.line_positions(rows)
        if along.min() < along.max():
            shares = np.zeros(len(p), object)
            shares[used] = (along - along.min()) / (along.max() - along.min())
            low, high = (rows[i] / rows[i].sum() for i in (along.argmin(), along.argmax()))
            yield [np.outer(p.sum(axis=1) * (1 - shares), low), np.outer(p.sum(axis=1) * shares, high)]
