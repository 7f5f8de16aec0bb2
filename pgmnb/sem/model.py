"""X = α + ΛᵀX + ε, with Cov(ε) = Ω, so that Σ = (I − Λ)⁻ᵀ Ω (I − Λ)⁻¹."""

import itertools
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd

from pgmnb.core import limits
from pgmnb.core.errors import ModelError, TooLarge, count, listing, not_found
from pgmnb.core.numbers import Array, Seed, generator, is_symbolic, number, show, whole
from pgmnb.core.objects import Drawable, Frozen
from pgmnb.core.parameters import Interval, Parameter, Parameters
from pgmnb.core.variables import Names, several
from pgmnb.core.verdict import Verdict
from pgmnb.cpds.gaussian import LinearGaussian
from pgmnb.graphs.arrows import edges_in
from pgmnb.graphs.mixed import MixedGraph
from pgmnb.network import Network
from pgmnb.sem import lavaan

if TYPE_CHECKING:
    from pgmnb.algebra.answers import Dimension, Membership
    from pgmnb.algebra.ideal import Ideal
    from pgmnb.sem.estimation import SEMFit
    from pgmnb.sem.identification import Identification
    from pgmnb.sem.treks import Treks, TrekSeparation

MOST_NODES, _MOST_SYMBOLIC = 500, 14


class Entry(NamedTuple):
    """A place in Λ, if `directed`, or in Ω."""

    directed: bool
    i: int
    j: int


class SEM(Frozen, Drawable):
    """A linear structural equation model on a mixed graph. A parameter with no value is a symbol.

    `graph` is arrow text, (parent, child) pairs or a networkx graph. Parameters are named by their
    edges: "a -> b", "a <-> b", and "a <-> a" for an error's variance. `fixed` gives some of them
    constant values, and each list in `tied` is one parameter. Intercepts are 0 until "1 -> a" is set.

    >>> import pgmnb as pg
    >>> pg.SEM("x -> y").covariance()[0, 1]
    lambda_xy*omega_xx
    """

    def __init__(
        self,
        graph: Any,
        hidden: Names = (),
        *,
        bidirected: Iterable[tuple[Any, Any]] = (),
        nodes: Iterable[Any] = (),
        fixed: Mapping[str, float] | None = None,
        tied: Iterable[Iterable[str]] = (),
    ) -> None:
        found, directed, both = edges_in(graph)
        both += [(str(a), str(b)) for a, b in bidirected]
        self.nodes = tuple(dict.fromkeys(itertools.chain(map(str, nodes), found, *both)))
        self.index = {node: i for i, node in enumerate(self.nodes)}
        if len(self.nodes) > MOST_NODES:
            raise TooLarge(f"An SEM may have {MOST_NODES} variables, and this has {len(self.nodes):,}.")
        if loops := [a for a, b in directed if a == b]:
            raise ModelError(f"{loops[0]} cannot have an arrow to itself.")
        pairs = [(a, b) if self.index[a] < self.index[b] else (b, a) for a, b in both if a != b]
        self.graph = MixedGraph(self.nodes, tuple(dict.fromkeys(directed)), tuple(dict.fromkeys(pairs)))
        marked = graph.nodes(data="hidden") if hasattr(graph, "is_directed") else ()
        self.hidden = frozenset(self.names(hidden)).union(str(node) for node, unseen in marked if unseen)
        self.observed = tuple(node for node in self.nodes if node not in self.hidden)
        if not self.observed:
            raise ModelError("An SEM needs at least one observed variable.")
        self.entries = {
            f"{a} -> {b}": Entry(True, self.index[a], self.index[b]) for a, b in self.graph.directed
        }
        for a, b in (*self.graph.bidirected, *zip(self.nodes, self.nodes)):
            self.entries[f"{a} <-> {b}"] = Entry(False, self.index[a], self.index[b])
        self.fixed = {
            self.edge(name): self._domain(self.edge(name)).check(v, name) for name, v in (fixed or {}).items()
        }
        leader = {name: name for name in self.entries if name not in self.fixed}
        for group in ([self.edge(name) for name in names] for names in tied):
            if not leader.keys() >= set(group):
                raise ModelError(f"{listing(group)} cannot be both tied and fixed.")
            joined, first = {leader[name] for name in group}, leader[group[0]]
            leader = {name: first if own in joined else own for name, own in leader.items()}
        self.leader = leader  # the free parameter that each entry holds
        self._values: dict[str, Any] = {}

    @classmethod
    def from_lavaan(cls, text: str) -> "SEM":
        """From lavaan's `~`, `=~` and `~~`, with labels and fixed values, and the defaults of its `sem()`."""
        return cls(**lavaan.read(text))

    @classmethod
    def from_network(cls, network: Network) -> "SEM":
        """From a network of `LinearGaussian` CPDs, with its numbers and its hidden variables."""
        values: dict[str, Any] = {}
        for cpd in network:
            if not isinstance(cpd, LinearGaussian):
                raise ModelError(f"{cpd.label} is not linear Gaussian, so the network is not an SEM.")
            (intercept,), (weights,), (sd,) = (part.tolist() for part in cpd.linear_form)
            values |= {f"{p} -> {cpd.child}": w for p, w in zip(cpd.parents, weights)}
            values |= {f"{cpd.child} <-> {cpd.child}": sd**2, f"1 -> {cpd.child}": intercept}
        model = cls(network.edges, network.hidden, nodes=network.variables)
        return model._replace(
            _values={name: value for name, value in values.items() if value or name in model.entries}
        )

    @property
    def name(self) -> str:
        return f"the SEM of {listing(self.observed, 6)}"

    def names(self, keys: Names) -> list[str]:
        for name in (names := list(dict.fromkeys(map(str, several(keys))))):
            if name not in self.index:
                raise not_found("The SEM", "variable", name, self.nodes)
        return names

    def edge(self, text: str) -> str:
        """A parameter's name, however its arrow is spaced or turned."""
        if text in self.entries:
            return text
        if match := re.fullmatch(r'\s*"?(.*?)"?\s*(<->|↔|->|→|<-|←)\s*"?(.*?)"?\s*', str(text)):
            a, arrow, b = match.groups()
            forms = (
                [f"{a} <-> {b}", f"{b} <-> {a}"]
                if arrow in ("<->", "↔")
                else [f"{a} -> {b}" if arrow in ("->", "→") else f"{b} -> {a}"]
            )
            if found := [form for form in forms if form in self.entries]:
                return found[0]
        raise not_found("The SEM", "parameter", text, self.entries)

    # Parameters

    def _domain(self, name: str) -> Interval:
        entry = self.entries.get(name)
        return Interval(0) if entry and not entry.directed and entry.i == entry.j else Interval()

    def symbol(self, letter: str, a: str, b: str) -> Any:
        import sympy

        return sympy.Symbol(f"{letter}_{a}{'_' * any(len(node) > 1 for node in self.nodes)}{b}")

    def value(self, name: str) -> Any:
        """The number or the symbol on an edge."""
        if name in self.fixed:
            return self.fixed[name]
        directed, i, j = self.entries[name := self.leader[name]]
        return (
            self._values[name]
            if name in self._values
            else self.symbol("lambda" if directed else "omega", self.nodes[i], self.nodes[j])
        )

    @cached_property
    def free(self) -> list[str]:
        return list(dict.fromkeys(self.leader.values()))

    @cached_property
    def parameters(self) -> Parameters:
        """Each coefficient and (co)variance by name. One with no value is a symbol."""
        names = dict.fromkeys([*self.free, *self._values])
        return Parameters(
            "The SEM",
            names,
            lambda n: Parameter(self.value(n) if n in self.entries else self._values[n], self._domain(n)),
        )

    @property
    def unset(self) -> list[str]:
        return [name for name in self.free if name not in self._values or is_symbolic(self._values[name])]

    def with_parameters(self, values: Mapping[str, Any], /) -> Self:
        """A copy with values. Ω must stay positive definite, and I − Λ invertible."""
        new = dict(self._values)
        for key, value in values.items():
            if (
                key not in self.entries
                and (match := re.fullmatch(r"1\s*->\s*(.*)", str(key)))
                and "1" not in self.index
            ):
                new[f"1 -> {self.names(match[1])[0]}"] = float(number(value, key))
            elif (name := self.edge(key)) in self.fixed:
                raise ModelError(f"{name} is fixed at {show(self.fixed[name])}.")
            else:
                new[self.leader[name]] = self._domain(name).check(value, name)
        copy = self._replace(_values=new)
        unset = (
            {copy.entries[name].directed for name, own in copy.leader.items() if own in set(copy.unset)}
            if copy.unset
            else set()
        )
        if False not in unset:
            noisy = [i for i, v in enumerate(self.nodes) if self.fixed.get(f"{v} <-> {v}", 1)]
            if not positive_definite(copy.numbers(False)[np.ix_(noisy, noisy)]):
                raise ModelError(
                    "Ω must be positive definite: each variance above 0, and the errors' "
                    "correlations possible together."
                )
        if (
            True not in unset
            and not self.graph.acyclic
            and abs(1 - np.linalg.eigvals(copy.numbers(True))).min() < 1e-9
        ):
            raise ModelError(
                "I − Λ is singular: the feedback in a cycle has gain 1, so the equations have no single solution."
            )
        return copy

    def at_random(self, seed: Seed = None) -> Self:
        """A copy with moderate random values for the parameters that have none."""
        rng, values = generator(seed), {}
        for name in self.unset:
            directed, i, j = self.entries[name]
            crowd = max(
                len(self.graph.parents(self.nodes[j]))
                if directed
                else max(len(self.graph.siblings(self.nodes[k])) for k in (i, j)),
                1,
            )
            variance = not directed and i == j
            values[name] = (
                rng.uniform(1, 1.5) if variance else rng.choice([-1, 1]) * rng.uniform(0.4, 0.8) / crowd
            )
        return self.with_parameters(values)

    def _filled(self, directed: bool, matrix: Any) -> Any:
        for name, (own, i, j) in self.entries.items():
            if own == directed:
                matrix[i, j] = self.value(name)
                matrix[(i, j) if directed else (j, i)] = matrix[i, j]
        return matrix

    def numbers(self, directed: bool) -> Array:
        return np.asarray(self._filled(directed, np.zeros((len(self.nodes),) * 2)))

    def _matrix(self, directed: bool) -> Any:
        if not self.unset:
            return pd.DataFrame(self.numbers(directed), self.nodes, self.nodes)
        import sympy

        return sympy.nsimplify(self._filled(directed, sympy.zeros(len(self.nodes))), rational=True)

    @property
    def coefficients(self) -> Any:
        """Λ, whose entry (i, j) is the weight of i → j: a DataFrame, or a SymPy matrix while any value is unset."""
        return self._matrix(True)

    @property
    def errors(self) -> Any:
        """Ω, the errors' covariance."""
        return self._matrix(False)

    def _total(self) -> Any:
        if not self.unset:
            return np.linalg.inv(np.eye(len(self.nodes)) - self.numbers(True))
        if len(self.nodes) > _MOST_SYMBOLIC:
            raise TooLarge(
                f"Formulas are given for up to {_MOST_SYMBOLIC} variables. Set the parameters, or use "
                "treks() for one entry."
            )
        import sympy

        identity, step = sympy.eye(len(self.nodes)), self.coefficients
        if not self.graph.acyclic:
            return (identity - step).inv().applyfunc(sympy.factor)
        total = identity
        for _ in self.nodes:
            total = (identity + step * total).expand()
        return total

    def covariance(self) -> Any:
        """Σ over the observed variables: a DataFrame, or a SymPy matrix while any value is unset."""
        total = self._total()[:, [self.index[node] for node in self.observed]]
        if not self.unset:
            return pd.DataFrame(total.T @ self.numbers(False) @ total, self.observed, self.observed)
        found = total.T * self.errors * total
        return found.expand() if self.graph.acyclic else found.applyfunc(lambda entry: entry.factor())

    def effects(self, cause: Any, outcome: Any) -> dict[str, Any]:
        """The total, direct and indirect effect on the outcome of setting the cause one unit higher."""
        (a,), (b,) = self.names(cause), self.names(outcome)
        total = self._total()
        overall = (
            total[self.index[a], self.index[b]] / total[self.index[a], self.index[a]]
        )  # setting it cuts feedback into it
        direct = self.value(f"{a} -> {b}") if f"{a} -> {b}" in self.entries else 0
        found = {"total": overall, "direct": direct, "indirect": overall - direct}
        return {key: value.factor() if is_symbolic(value) else float(value) for key, value in found.items()}

    def sample(self, n: int, seed: Seed = None) -> pd.DataFrame:
        """Independent draws of the observed variables."""
        if self.unset:
            raise ModelError(
                f"Sampling needs a value for {listing(self.unset)}. Use with_parameters() or at_random()."
            )
        n = whole(n, 1, "The number of samples")
        limits.require(24 * n * len(self.nodes), f"A sample of {n:,} rows")
        omega, total = self.numbers(False), self._total()[:, [self.index[node] for node in self.observed]]
        sd = np.sqrt(np.diag(omega))
        unit = np.where(sd > 0, sd, 1)
        root = np.linalg.cholesky(omega / unit / unit[:, None] + 1e-14 * np.eye(len(sd))) * sd[:, None]
        intercepts = [
            self._values.get(f"1 -> {node}", 0.0) if "1" not in self.index else 0.0 for node in self.nodes
        ]
        return pd.DataFrame(
            (intercepts + generator(seed).standard_normal((n, len(sd))) @ root.T) @ total,
            columns=self.observed,
        )

    # The graph

    def to_networkx(self) -> Any:
        """A MultiDiGraph, in which each bidirected edge is one edge with `bidirected=True`."""
        import networkx as nx

        graph = nx.MultiDiGraph()
        graph.add_nodes_from((node, {"hidden": node in self.hidden}) for node in self.nodes)
        graph.add_edges_from(self.graph.directed, bidirected=False)
        graph.add_edges_from(self.graph.bidirected, bidirected=True)
        return graph

    def m_separated(self, x: Names, y: Names, given: Names = ()) -> Verdict:
        """Whether the graph implies that `x` and `y` are independent, given some others."""
        if hasattr(given, "items"):
            raise ModelError("`given` lists variables. In a linear model their values make no difference.")
        xs, ys, zs = map(self.names, (x, y, given))
        if not xs or not ys or len({*xs, *ys, *zs}) < len(xs + ys + zs):
            raise ModelError(
                "m-separation needs two sets of variables and a third to condition on, with none in common."
            )
        claim, path = (
            f"{listing(xs)} ⊥ {listing(ys)}" + f" | {listing(zs)}" * bool(zs),
            self.graph.connection(xs, ys, zs),
        )
        return Verdict(
            not path,
            claim,
            "not " * bool(path) + "m-separated",
            f"The path {path} is active." if path else "Every path is blocked.",
        )

    def treks(self, a: Any, b: Any) -> "Treks":
        """The treks between two variables, each with its monomial. They sum to the covariance."""
        from pgmnb.sem.treks import Treks

        return Treks(self, *self.names(a), *self.names(b))

    def trek_separation(self, rows: Names, columns: Names) -> "TrekSeparation":
        """Whether a block of Σ has less than full rank, with the separating nodes and the minors that vanish."""
        from pgmnb.sem.treks import TrekSeparation

        return TrekSeparation(self, self.names(rows), self.names(columns))

    def project(self) -> "SEM":
        """The SEM on the observed variables with the same covariance. Its values are formulas in this one's."""
        from pgmnb.sem.projection import project

        return project(self)

    # Before any data

    def identify(self, edge: str | None = None) -> "Identification":
        """Whether Σ determines one parameter, or all: by the half-trek criterion, and then by the Jacobian."""
        from pgmnb.sem.identification import identify

        return identify(self, None if edge is None else self.edge(edge))

    def instruments(self, edge: str) -> list[tuple[str, tuple[str, ...]]]:
        """Each instrument for a directed edge, with a minimal set to condition on."""
        from pgmnb.sem.separators import instruments

        return instruments(self, self.edge(edge))

    def adjustment_sets(self, cause: Any, outcome: Any) -> list[tuple[str, ...]]:
        """The minimal sets of observed variables that block every back door from the cause to the outcome."""
        from pgmnb.sem.separators import adjustment_sets

        return adjustment_sets(self, *self.names(cause), *self.names(outcome))

    def dimension(self) -> "Dimension":
        """The dimension of the set of covariance matrices."""
        from pgmnb.sem.algebra import dimension

        return dimension(self)

    def ideal(self, degree: int | None = None, seconds: float = limits.SEARCH_SECONDS) -> "Ideal":
        """The homogeneous equations that hold on Σ."""
        from pgmnb.sem.algebra import ideal

        return ideal(self, degree, seconds)

    def contains(self, covariance: Any, tolerance: float = 1e-9) -> "Membership":
        """Whether some parameters give this matrix. Floats may miss by `tolerance`, as correlations."""
        from pgmnb.sem.membership import decide

        return decide(self, covariance, tolerance)

    def fit(self, data: Any = None, *, cov: Any = None, n: float | None = None) -> "SEMFit":
        """Maximum likelihood, from a DataFrame or from a covariance matrix (with divisor n) and its sample size."""
        from pgmnb.sem.estimation import fit

        return fit(self, data, cov, n)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SEM) and self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash(self.graph)

    def __repr__(self) -> str:
        known = {**self._values, **self.fixed}
        names = [
            n for n, e in self.entries.items() if e.directed or e.i != e.j or self.leader.get(n, n) in known
        ]
        lines = [f"{n} = {show(self.value(n))}" if self.leader.get(n, n) in known else n for n in names[:30]]
        head = f"SEM of {count(len(self.nodes), 'variable')}, {count(len(self.free), 'parameter')}"
        return "\n  ".join(
            [
                head + f", with {listing(sorted(self.hidden))} hidden" * bool(self.hidden),
                *lines,
                *["..."] * (len(names) > 30),
            ]
        )


def positive_definite(matrix: Array, least: float = 1e-12) -> bool:
    """Judged on the correlations, so that units do not matter."""
    variances = np.diag(matrix)
    return bool(
        (variances > 0).all()
        and np.linalg.eigvalsh(matrix / np.sqrt(np.outer(variances, variances))).min(initial=1) > least
    )
