"""The CPD protocol. A new kind defines `conditional`; everything else has a default."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from pgmnb.core import limits
from pgmnb.core.distributions import Distribution, read_row
from pgmnb.core.errors import ModelError, TooLarge, count, listing, magnitude
from pgmnb.core.numbers import Arithmetic, Array, arithmetic_of, as_array, tidy, tidy_all
from pgmnb.core.objects import Drawable, Frozen
from pgmnb.core.parameters import Parameter, Parameters
from pgmnb.core.variables import Assignment, Code, State, Variable, describe, lookup, merged, new_names
from pgmnb.factors import semirings
from pgmnb.factors.factor import Factor
from pgmnb.factors.product import draw

if TYPE_CHECKING:
    import pandas as pd

    from pgmnb.cpds.diagram import Diagram
    from pgmnb.cpds.encapsulated import ConditionalNetwork
    from pgmnb.cpds.partition import Partition
    from pgmnb.cpds.rules import Rules
    from pgmnb.cpds.table import Table
    from pgmnb.cpds.tree import Tree

Columns = Sequence[Any]  # the parents' codes, in order, as arrays that broadcast together
Possible = Mapping[str, frozenset[int]]  # the codes that each variable may still take
_READ_PARAMETERS: set[type] = set()  # the kinds whose `conditional` is known to read `self.parameters`


class Context(NamedTuple):
    """What a query tells a CPD, so that its factors can be smaller."""

    observed: Mapping[str, Code] = MappingProxyType({})
    rank: Mapping[str, int] = MappingProxyType({})  # one order of the variables, shared by all CPDs
    sources: bool = False  # whether factors should say which numbers they came from


class Direction(NamedTuple):
    """A weighted sum of continuous parents that a discrete child depends on."""

    weights: dict[str, float]
    bends: list[Any]  # the sum's values at which the child's probabilities change fastest
    width: float  # over how far they do; 0 for a step


class CPD(Frozen, Drawable):
    """The distribution of one child given its parents.

    To add a kind, pass its parameters to this constructor and define `conditional`:

    >>> import pgmnb as pg
    >>> class Majority(pg.CPD):
    ...     def __init__(self, child, parents, slip):
    ...         super().__init__(child, parents, slip=pg.Parameter(slip, pg.Interval(0, 1)))
    ...     def conditional(self, *votes):
    ...         slip = self.parameters["slip"].value
    ...         return 1 - slip if 2 * sum(votes) > len(votes) else slip
    >>> Majority(pg.binary("Y"), [pg.binary(v) for v in "ABC"], slip=0.1).given(A=1, B=0, C=1)
    Y: {0: 0.1, 1: 0.9}
    """

    deterministic = False  # whether the parents fix the child, for all parameter values
    discrete = True  # whether the child is
    continuous_parents = False  # whether they are allowed
    inside: "ConditionalNetwork | None" = None  # the network that it encapsulates

    def __init__(self, child: Variable, parents: Iterable[Variable] = (), **parameters: Parameter) -> None:
        kind = type(self).__name__
        self.child = child
        self.parents = (parents,) if isinstance(parents, Variable | str) else tuple(parents)
        for variable in (child, *self.parents):
            if not isinstance(variable, Variable):
                raise ModelError(
                    f"{kind} needs variables, such as pg.binary({str(variable)!r}), not {variable!r}."
                )
            if not variable.discrete and variable is not child and not self.continuous_parents:
                raise ModelError(f"{kind} needs discrete parents, and {variable} is continuous.")
        if child.discrete != self.discrete:
            raise ModelError(
                f"{kind} needs a {'discrete' if self.discrete else 'continuous'} child, and {child} is not."
            )
        if isinstance(parents, set | frozenset):
            raise ModelError(f"List the parents of {child} in order. A set has none.")
        self.scope = (*[parent.name for parent in self.parents], child.name)
        if len(set(self.scope)) < len(self.scope):
            twice = Counter(self.scope).most_common(1)[0][0]
            raise ModelError(
                f"{child} cannot be its own parent."
                if twice == child.name
                else f"{child} has the parent {twice} twice."
            )
        self._parameters = {
            name: self._checked(name, p, getattr(p, "value", p)) for name, p in parameters.items()
        }

    # What it means

    def conditional(self, *states: State) -> Any:
        """The child's distribution for these parent states: P(on), a sequence or a mapping."""
        raise NotImplementedError(f"{type(self).__name__} must define conditional(self, *parent_states).")

    def given(self, values: Assignment | None = None, /, **keywords: State) -> Any:
        """The child's distribution when the parents have these values.

        A parent may be left out where the others make it spurious.
        """
        return Distribution(self.child, tidy_all(self.probabilities(self._row(merged(values, keywords)))))

    def probabilities(self, columns: Columns) -> Array:
        """`given` for many rows at once. The child's states are on a new last axis."""
        shape = np.broadcast_shapes(*map(np.shape, columns))
        rows: dict[tuple[Code, ...], int] = {}
        keys = (
            zip(*(np.broadcast_to(column, shape).ravel().tolist() for column in columns)) if columns else [()]
        )
        index = [rows.setdefault(key, len(rows)) for key in keys]
        values = []
        for key in rows:
            states = [parent.value(code) for parent, code in zip(self.parents, key)]
            values.append(read_row(self.child, self.conditional(*states), self.row_label(states)))
        return as_array(values).reshape(-1, self.child.size)[index].reshape(*shape, self.child.size)

    def log_probabilities(self, columns: Columns) -> Array:
        return semirings.log(self.probabilities(columns).astype(float))

    def log_likelihoods(self, columns: Columns, child: Any) -> Array:
        """The log probability, or log density, of the child's code in each row."""
        logs = self.log_probabilities(columns)
        shape = np.broadcast_shapes(logs.shape[:-1], np.shape(child))
        index = np.broadcast_to(child, shape)[..., None].astype(np.intp)
        return np.take_along_axis(np.broadcast_to(logs, (*shape, self.child.size)), index, axis=-1)[..., 0]

    def sample(self, columns: Columns, n: int, rng: np.random.Generator) -> Array:
        """One code of the child for each of n rows."""
        width = max(1, 2**22 // self.child.size)
        parts = (
            draw(self.probabilities([c[start : start + width] for c in columns]), min(width, n - start), rng)
            for start in range(0, n, width)
        )
        return np.concatenate(list(parts)).astype(self.child.code_type)

    def directions(self, columns: Columns) -> list[Direction]:
        """How it depends on its continuous parents, near these rows. By default, on each in its own way."""
        return [
            Direction({p.name: 1.0}, [column], math.inf)
            for p, column in zip(self.parents, columns)
            if not p.discrete
        ]

    def _row(self, values: Assignment) -> list[Code]:
        codes = self.codes(values)
        if missing := [p for p in self.parents if p.name not in codes]:
            spurious = self.spurious_parents(
                {name: self.named_parents[name].value(c) for name, c in codes.items()}
            )
            if needed := [p for p in missing if p.name not in spurious]:
                raise ModelError(f"{self.label} needs a value for {listing(needed)}.")
        return [codes.get(parent.name, 0) for parent in self.parents]

    def codes(self, values: Assignment) -> dict[str, Code]:
        found = {lookup(self.named_parents, key, self.child.name, "parent"): v for key, v in values.items()}
        return {parent.name: parent.code(value) for parent, value in found.items()}

    # Structure: true for every parameter value

    def spurious_parents(self, context: Assignment) -> frozenset[str]:
        """The other parents that make no difference once those in `context` have their values."""
        codes = self.codes(context)
        possible = {
            p.name: frozenset([codes[p.name]] if p.name in codes else range(p.size)) for p in self.parents
        }
        return frozenset(self.named_parents.keys() - codes.keys() - self.relevant_parents(possible))

    def relevant_parents(self, possible: Possible) -> set[str]:
        """The parents that can matter while each stays among its possible codes."""
        return set(self.named_parents)

    def support(self, possible: Possible) -> dict[str, frozenset[int]]:
        """Narrow the possible codes of the child and parents to those that can occur together."""
        return {}

    def recovers(self, unknown: list[str], possible: Possible) -> set[str]:
        """Those `unknown` parents that the child and the other parents determine, as for XOR."""
        return set()

    def separates_parents(self, code: int) -> bool:
        """Whether the probability of this child state is a product of one term for each parent."""
        return False

    # Inference

    def factors(self, context: Context) -> list[Factor]:
        """Factors whose product, summed over any auxiliary variables, is this CPD.

        They need only be right where the observed variables have their observed values.
        """
        free = [parent for parent in self.parents if parent.name not in context.observed]
        if len(free) == len(self.parents) or (not self.continuous_parents and self.n_configurations <= 256):
            return [Factor(self.scope, self.table)]
        return [Factor((*[parent.name for parent in free], self.child.name), self.tabulate(context.observed))]

    @cached_property
    def table(self) -> Array:
        """The full table, with an axis for each parent and then one for the child."""
        return as_array(self.tabulate({}))

    def tabulate(self, observed: Mapping[str, Code]) -> Array:
        columns, shape = self.grid(observed)
        return np.broadcast_to(self.probabilities(columns), (*shape, self.child.size))

    def grid(self, observed: Mapping[str, Code]) -> tuple[Columns, list[int]]:
        """Columns that run through all configurations of the unobserved parents, and their shape."""
        free = [parent for parent in self.parents if parent.name not in observed]
        check_table_size(self.child, free)
        shape = [parent.size for parent in free]
        axes = iter(np.indices(shape, sparse=True))
        return [observed[p.name] if p.name in observed else next(axes) for p in self.parents], shape

    # Other forms. Each keeps every probability to within `tolerance`.

    def to_tree(self, tolerance: float = 0) -> "Tree":
        """A small tree. For a table of up to seven binary parents, none that tests each parent once is smaller."""
        from pgmnb.cpds import conversion

        return conversion.to_tree(self, tolerance)

    def to_rules(self, tolerance: float = 0) -> "Rules":
        """The paths of a small tree, joined where they can be."""
        from pgmnb.cpds import conversion

        return conversion.to_rules(self, tolerance)

    def to_diagram(self, tolerance: float = 0) -> "Diagram":
        """A reduced decision diagram, in which equal rows are one leaf."""
        from pgmnb.cpds import conversion

        return conversion.to_diagram(self, tolerance)

    def to_partition(self, tolerance: float = 0) -> "Partition":
        """One block for each distinct row."""
        from pgmnb.cpds import conversion

        return conversion.to_partition(self, tolerance)

    def to_table(self) -> "Table":
        """The same distribution, with one row for each configuration of the parents."""
        from pgmnb.cpds.table import Table

        return Table.from_array(self.child, self.parents, self.table)

    def to_pandas(self) -> "pd.DataFrame":
        """The full table, indexed by the parents' states."""
        import pandas as pd

        rows, names = self.table.reshape(-1, self.child.size), self.scope[:-1]
        index = pd.MultiIndex.from_product([p.states for p in self.parents], names=names) if names else None
        columns = pd.Index(self.child.states, name=self.child.name, tupleize_cols=False)
        return pd.DataFrame(rows, index=index, columns=columns, copy=True)

    @property
    def holds_objects(self) -> bool:
        """Whether it holds a fraction or a symbol."""
        return self.arithmetic not in (Arithmetic.WHOLE, Arithmetic.FLOAT)

    @cached_property
    def arithmetic(self) -> Arithmetic:
        if not self.parameters and self.n_configurations <= 4096 and all(p.discrete for p in self.parents):
            return arithmetic_of(self.table.flat)
        values = (p.value if isinstance(p.value, tuple) else (p.value,) for p in self.parameters.values())
        return arithmetic_of(itertools.chain.from_iterable(values))

    # Parameters

    @cached_property
    def parameters(self) -> Parameters:
        """Each parameter's value and domain, by name."""
        return Parameters(self.label, self._parameters, self._parameters.__getitem__)

    def with_parameters(self, values: Mapping[str, Any], /) -> Self:
        """A copy with new values for some parameters."""
        changed = {name: self._checked(name, self.parameters[name], value) for name, value in values.items()}
        if changed and type(self) not in _READ_PARAMETERS:
            self._require_reading()
        return self._replace(_parameters={**self._parameters, **changed})

    def _require_reading(self) -> None:
        """A `conditional` that keeps its own copy of a number would ignore every slider and every fit."""
        small = all(parent.discrete for parent in self.parents) and self.n_configurations <= 4096
        if type(self).conditional is CPD.conditional or not small:
            return
        probe = self._replace()
        for states in itertools.product(*(parent.states for parent in self.parents)):
            probe.conditional(*states)
            if "parameters" in vars(probe):
                _READ_PARAMETERS.add(type(self))
                return
        raise ModelError(
            f"{type(self).__name__}.conditional never reads self.parameters, so a new value would change nothing. "
            f"Use self.parameters[{next(iter(self._parameters))!r}].value there, and keep no copy of it."
        )

    def _checked(self, name: str, parameter: Parameter, value: Any) -> Parameter:
        if not isinstance(parameter, Parameter):
            raise ModelError(f"Pass {name} as pg.Parameter(value, domain), not {parameter!r}.")
        return Parameter(parameter.domain.check(value, f"{self.child}.{name}"), parameter.domain)

    @property
    def n_parameters(self) -> int:
        """The number of free parameters."""
        return sum(parameter.domain.dimension for parameter in self.parameters.values())

    # Names

    @cached_property
    def named_parents(self) -> dict[str, Variable]:
        return {parent.name: parent for parent in self.parents}

    @property
    def n_configurations(self) -> int:
        """The number of joint states of the discrete parents."""
        return math.prod([parent.size for parent in self.parents if parent.discrete])

    @property
    def label(self) -> str:
        return f"P({self.child}{' | ' * bool(self.parents)}{listing(self.parents, 6)})"

    def row_label(self, states: Sequence[State]) -> str:
        return f"P({self.child}{' | ' * bool(self.parents)}{describe(dict(zip(self.parents, states)))})"

    def renamed(self, names: Mapping[Any, Any]) -> Self:
        """A copy over variables with other names. A new name may be a variable with the same states."""
        names = new_names({v.name: v for v in (*self.parents, self.child)}, names)
        *parents, child = (
            v.renamed(names[v.name]) if v.name in names else v for v in (*self.parents, self.child)
        )
        scope = tuple(v.name for v in (*parents, child))
        if len(set(scope)) < len(scope):
            raise ModelError(f"Renaming would give {self.label} two variables of one name.")
        return self._replace(child=child, parents=tuple(parents), scope=scope)

    def fitted(self, columns: Columns, child: Array, weights: Array) -> Self | None:
        """The maximum likelihood copy for some weighted rows, if there is a formula for it."""
        return None

    def relabelled(self, name: str, order: list[int]) -> Self | None:
        """A copy in which state i of one variable plays the part of state `order[i]`, if the kind allows."""
        return None

    def __eq__(self, other: object) -> bool:
        return self is other or (type(self) is type(other) and _same(self._identity(), other._identity()))

    def _identity(self) -> Any:
        return Frozen.__getstate__(self)

    def __hash__(self) -> int:
        return hash(self.scope)

    def __repr__(self) -> str:
        head = f"{type(self).__name__} {self.label}, {count(self.n_parameters, 'parameter')}"
        return "\n  ".join([head, *repr(self.parameters).splitlines()]) if self.parameters else head


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_same(a[key], b[key]) for key in a)
    if isinstance(a, np.ndarray) and a.dtype == object and a.shape == np.shape(b):
        return all(x == y or tidy(x - y) == 0 for x, y in zip(a.flat, b.flat))  # one formula has many forms
    return bool(np.array_equal(a, b) if isinstance(a, np.ndarray) else a == b)


def check_table_size(child: Variable, parents: Sequence[Variable]) -> None:
    if continuous := [parent for parent in parents if not parent.discrete]:
        raise ModelError(f"{child} has no table, because {listing(continuous)} is continuous.")
    rows = math.prod([parent.size for parent in parents])
    if rows * child.size > limits.TABLE_ENTRIES or len(parents) > 31:
        raise TooLarge(
            f"A table for {child} over {len(parents)} parents has {magnitude(rows)} rows; the limit is "
            f"{limits.TABLE_ENTRIES:,} entries and 31 parents. Structured kinds stay small: NoisyOr, NoisyMax, "
            "Tree, Rules, Diagram, or Deterministic with a named function. Logistic does once its parents are observed."
        )
