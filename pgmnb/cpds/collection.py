"""A checked set of CPDs: what a network and a conditional network share."""

import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from operator import attrgetter
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

from pgmnb.core.errors import ModelError, did_you_mean, listing, not_found
from pgmnb.core.numbers import Arithmetic
from pgmnb.core.objects import Drawable, Frozen
from pgmnb.core.parameters import Parameter, Parameters
from pgmnb.core.variables import Name, Names, Variable, lookup, several
from pgmnb.cpds.base import CPD

if TYPE_CHECKING:
    import networkx as nx


Groups = Mapping[str, tuple[str, ...]]


class CPDSet(Frozen, Drawable):
    """One CPD for each variable but the `inputs`, with no cycle. The edges follow from the CPDs."""

    title = "The network"
    hidden: frozenset[str] = frozenset()

    def __init__(
        self, cpds: Iterable["CPD | CPDSet"], inputs: Iterable[Variable] = (), groups: Groups | None = None
    ) -> None:
        self.groups = dict(groups or {})  # the nested components that hold each variable, if any do
        self.inputs = tuple(inputs)
        self._variables = {variable.name: variable for variable in self.inputs}
        self._cpds: dict[str, CPD] = {}
        for cpd in self._unpacked(cpds):
            if not isinstance(cpd, CPD):
                raise ModelError(f"{self.title} is made of CPDs, such as pg.Table(A, 0.5), not of {cpd!r}.")
            name = cpd.child.name
            if name in self._variables:
                self._same_variable(cpd.child)
                raise ModelError(
                    f"{name} has two CPDs." if name in self._cpds else f"The input {name} cannot have a CPD."
                )
            self._variables[name], self._cpds[name] = cpd.child, cpd
        for cpd in self._cpds.values():
            for parent in cpd.parents:
                if parent.name not in self._variables:
                    hint = did_you_mean(parent, self._variables.keys() - {cpd.child.name})
                    raise ModelError(f"{parent} is a parent of {cpd.child}, but has no CPD.{hint}")
                self._same_variable(parent)
        self.rank = self._sort()
        self.has_continuous = not all(variable.discrete for variable in self._variables.values())

    def _unpacked(self, items: Iterable["CPD | CPDSet"]) -> Iterator[CPD]:
        for item in items:
            if isinstance(item, CPDSet):
                cpds, groups = item.as_component()
                self.groups.update(groups)
                yield from cpds
            else:
                yield item

    def as_component(self) -> tuple[list[CPD], Groups]:
        """The CPDs that this set adds to a larger one, and the groups of their variables."""
        return list(self), self.groups

    @cached_property
    def inner(self) -> frozenset[str]:
        """The encapsulated variables of the components, which are named `component/variable`."""
        return frozenset(name for name, group in self.groups.items() if name.startswith(f"{group[0]}/"))

    def unfolded(self, levels: bool | int = True) -> tuple[list[CPD], Groups]:
        """The CPDs, with encapsulated ones replaced by their insides: all levels deep, or so many."""
        cpds, groups = list(self), dict(self.groups)
        for _ in itertools.count() if levels is True else range(levels):
            if not any(cpd.inside for cpd in cpds):
                break
            closed, cpds = cpds, []
            for cpd in closed:
                if cpd.inside is None:
                    cpds.append(cpd)
                    continue
                name, outer = cpd.child.name, groups.get(cpd.child.name, ())
                prefix = (
                    name if name.startswith("".join(f"{g}/" for g in outer)) else "/".join([*outer, name])
                )
                parts, within = cpd.inside.prefixed(prefix)
                groups.update(
                    {n: (*outer, prefix.split("/", len(outer))[-1], *g[1:]) for n, g in within.items()}
                )
                cpds += parts
        return cpds, groups

    def leaves(self) -> Iterator[tuple[str, CPD]]:
        """The CPDs at the bottom of all encapsulation, each with the prefix of its parameters' names.

        They are in the order of `unfolded()`, whose CPDs are these under other names.
        """
        for name, cpd in self._cpds.items():
            if cpd.inside is None:
                yield name, cpd
            else:
                yield from ((f"{name}.{prefix}", inner) for prefix, inner in cpd.inside.leaves())

    def flattened(self) -> tuple["CPDSet", dict[str, tuple[str, CPD]]]:
        """The set with no encapsulated CPD left, and by each child's name, its entry of `leaves`."""
        cpds = self.unfolded()[0]
        flat = CPDSet(cpds, self.inputs) if any(cpd.inside for cpd in self) else self
        return flat, {cpd.child.name: leaf for cpd, leaf in zip(cpds, self.leaves())}

    def _same_variable(self, variable: Variable) -> None:
        if (first := self._variables[variable.name]) != variable:
            raise ModelError(f"Two variables are named {variable}: {first!r} and {variable!r}.")

    def _sort(self) -> dict[str, int]:
        """Parents before children, and otherwise as declared. Chains of factors follow this order."""
        rank = {variable.name: i for i, variable in enumerate(self.inputs)}
        for start in self._cpds:
            path = {} if start in rank else {start: iter(self._cpds[start].parents)}
            while path:
                name = next(reversed(path))
                parent = next((p.name for p in path[name] if p.name not in rank), None)
                if parent is None:
                    rank[path.popitem()[0]] = len(rank)
                elif parent in path:
                    cycle = [parent, *reversed(list(path)[list(path).index(parent) :])]
                    raise ModelError(f"{self.title} has a cycle: {' → '.join(cycle)}.")
                else:
                    path[parent] = iter(self._cpds[parent].parents)
        return rank

    @cached_property
    def variables(self) -> Mapping[str, Variable]:
        """The variables by name, as declared."""
        return _Variables(self._variables, self.title)

    @cached_property
    def cpds(self) -> Mapping[str, CPD]:
        """The CPDs by their child's name, as declared."""
        return MappingProxyType(self._cpds)

    def variable(self, key: Name) -> Variable:
        return lookup(self._variables, key, self.title)

    def names(self, keys: Names) -> list[str]:
        """The distinct names of one variable or several, each checked."""
        return list(dict.fromkeys([self.variable(key).name for key in several(keys)]))

    def __getitem__(self, key: Name) -> CPD:
        if (name := self.variable(key).name) not in self._cpds:
            raise ModelError(f"{name} is an input, so it has no CPD.")
        return self._cpds[name]

    def __contains__(self, key: object) -> bool:
        return str(key) in self._variables

    def __iter__(self) -> Iterator[CPD]:
        return iter(self._cpds.values())

    def __len__(self) -> int:
        return len(self._cpds)

    @property
    def edges(self) -> list[tuple[str, str]]:
        """The pairs (parent, child), by name."""
        return [(parent, name) for name, cpd in self._cpds.items() for parent in cpd.scope[:-1]]

    def to_networkx(self) -> "nx.DiGraph":
        """The graph, whose nodes have the attributes `cpd` and `hidden`."""
        import networkx as nx

        graph = nx.DiGraph()
        for name in self._variables:
            graph.add_node(name, cpd=self._cpds.get(name), hidden=name in self.hidden)
        graph.add_edges_from(self.edges)
        return graph

    def ancestral(self, names: Iterable[str]) -> list[CPD]:
        """The CPDs of these variables and their ancestors, parents first. All others sum to 1."""
        found = set(names)
        stack = list(found)
        while stack:
            if (cpd := self._cpds.get(stack.pop())) is not None:
                for parent in cpd.scope:
                    if parent not in found:
                        found.add(parent)
                        stack.append(parent)
        return [self._cpds[name] for name in sorted(found, key=self.rank.__getitem__) if name in self._cpds]

    @cached_property
    def arithmetic(self) -> Arithmetic:
        return max((cpd.arithmetic for cpd in self._cpds.values()), default=Arithmetic.WHOLE)

    @property
    def exact(self) -> bool:
        """Whether answers are fractions or formulas: there is a symbol, or a fraction and no float."""
        return (
            any(map(attrgetter("holds_objects"), self._cpds.values()))
            and self.arithmetic is not Arithmetic.FLOAT
        )

    def require_numbers(self, work: str) -> None:
        if self.exact and self.arithmetic is Arithmetic.SYMBOLIC:
            raise ModelError(f"{work} needs numbers. Give the symbols values with with_parameters().")

    @cached_property
    def parameters(self) -> Parameters:
        """Every parameter, named `child.parameter`."""

        def find(name: str) -> Parameter:
            cpd, own = self.owner(name)
            return cpd.parameters[own]

        return Parameters(self.title, _ParameterNames(self), find)

    def owner(self, parameter: str) -> tuple[CPD, str]:
        """The CPD that has a parameter, and its own name for it."""
        if found := self._owner(parameter):
            return found
        cpd = self._cpds.get(str(parameter).partition(".")[0])
        known = [f"{cpd.child}.{own}" for own in cpd.parameters] if cpd else self.parameters
        raise not_found(cpd.label if cpd else self.title, "parameter", parameter, known)

    def _owner(self, parameter: object) -> tuple[CPD, str] | None:
        parts = parameter.split(".") if isinstance(parameter, str) else []
        for i in range(1, len(parts)):  # a variable's name may hold dots of its own
            cpd, own = self._cpds.get(".".join(parts[:i])), ".".join(parts[i:])
            if cpd and own in cpd.parameters:
                return cpd, own
        return None

    def with_parameters(self, values: Mapping[str, Any], /) -> Self:
        """A copy with new values for some parameters."""
        changes: dict[str, dict[str, Any]] = {}
        for name, value in values.items():
            cpd, own = self.owner(name)
            changes.setdefault(cpd.child.name, {})[own] = value
        return self.with_numbers(self._cpds[name].with_parameters(own) for name, own in changes.items())

    def with_numbers(self, cpds: Iterable[CPD]) -> Self:
        """A copy with CPDs that differ from the present ones in their numbers alone."""
        return self._replace(_cpds={**self._cpds, **{cpd.child.name: cpd for cpd in cpds}})

    @property
    def n_parameters(self) -> int:
        """The number of free parameters."""
        return sum(cpd.n_parameters for cpd in self._cpds.values())

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, CPDSet) and type(self) is type(other) and self._identity() == other._identity()
        )

    def _identity(self) -> tuple[Any, ...]:
        return self.inputs, self._cpds

    def __hash__(self) -> int:
        return hash(frozenset(self._variables))

    def outline(self) -> list[str]:
        lines = [f"{type(cpd).__name__} {cpd.label}" for cpd, _ in zip(self._cpds.values(), range(12))]
        return lines + [f"and {len(self) - 12:,} more"] * (len(self) > 12)


class _Variables(Mapping[str, Variable]):
    def __init__(self, variables: dict[str, Variable], owner: str) -> None:
        self._variables, self._owner = variables, owner

    def __getitem__(self, key: Name) -> Variable:
        return lookup(self._variables, key, self._owner)

    def __contains__(self, key: object) -> bool:
        return str(key) in self._variables

    def __iter__(self) -> Iterator[str]:
        return iter(self._variables)

    def __len__(self) -> int:
        return len(self._variables)

    def __repr__(self) -> str:
        return listing(map(repr, self._variables.values()), 50).replace("), ", ")\n")


class _ParameterNames(Collection[str]):
    def __init__(self, cpds: CPDSet) -> None:
        self._set = cpds

    def __contains__(self, name: object) -> bool:
        return self._set._owner(name) is not None

    def __iter__(self) -> Iterator[str]:
        return (f"{cpd.child}.{own}" for cpd in self._set for own in cpd.parameters)

    def __len__(self) -> int:
        return sum(len(cpd.parameters) for cpd in self._set)
