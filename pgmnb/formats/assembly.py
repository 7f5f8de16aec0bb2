"""What the readers share: from names and runs of numbers to a checked network."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from pgmnb.core.errors import FormatError, count, not_found
from pgmnb.core.numbers import Array
from pgmnb.core.variables import Variable
from pgmnb.cpds.base import CPD, check_table_size
from pgmnb.cpds.deterministic import Deterministic
from pgmnb.cpds.rounding import rounded_table
from pgmnb.cpds.table import Table
from pgmnb.network import Network

INFLUENCE = "is a {} node. This is an influence diagram, and pgmnb reads only Bayesian networks."
DYNAMIC = "is a temporal node. pgmnb does not read dynamic networks, so unroll this one first."


class Assembly:
    def __init__(self) -> None:
        self.variables: dict[str, Variable] = {}
        self.cpds: dict[str, CPD] = {}

    def declare(self, variable: Variable) -> None:
        if self.variables.setdefault(variable.name, variable) is not variable:
            raise FormatError(f"the variable {variable} is declared twice.")

    def find(self, names: Sequence[str]) -> list[Variable]:
        try:
            return [self.variables[name] for name in names]
        except KeyError as error:
            raise not_found("The file", "variable", error.args[0], self.variables) from None

    def add(self, cpd: CPD) -> None:
        if self.cpds.setdefault(cpd.child.name, cpd) is not cpd:
            raise FormatError(f"{cpd.child} has two tables.")

    def network(self) -> Network:
        if missing := [name for name in self.variables if name not in self.cpds]:
            raise FormatError(f"{missing[0]} has no table.")
        return Network([self.cpds[name] for name in self.variables])


def numbers(words: Sequence[str], expected: int, what: str) -> Array:
    if len(words) != expected:
        raise FormatError(f"{what} has {count(len(words), 'number')}, and needs {expected:,}.")
    try:
        return np.array(words, dtype=float)
    except ValueError as error:
        raise FormatError(f"{what}: {str(error)[:100]}.") from None


def unbracketed(text: str) -> list[str]:
    return text.replace("(", " ").replace(")", " ").replace(",", " ").split()


def n_rows(child: Variable, parents: Sequence[Variable]) -> int:
    """Refuses a declared size before anything of that size is made."""
    check_table_size(child, parents)
    return math.prod([parent.size for parent in parents])


def table(child: Variable, parents: Sequence[Variable], words: Sequence[str]) -> Table:
    """From numbers in the usual order: the child varies fastest, and then the last parent."""
    found = numbers(words, n_rows(child, parents) * child.size, f"the table of {child}")
    return rounded_table(child, parents, found.reshape(-1, child.size))


def function(child: Variable, parents: Sequence[Variable], results: Sequence[str]) -> Deterministic:
    if len(results) != (needed := n_rows(child, parents)):
        raise FormatError(
            f"the function of {child} has {count(len(results), 'result')}, and needs {needed:,}."
        )
    return Deterministic(child, parents, dict(zip(itertools.product(*(p.states for p in parents)), results)))


def intervals(ends: Sequence[str]) -> list[str]:
    """Names for the unnamed states of a discretised variable."""
    return [f"{low}..{high}" for low, high in itertools.pairwise(ends)]


def reversed_parents(found: Table) -> Table:
    """The same table with its parents listed backwards, for files in which the first varies fastest."""
    n = len(found.parents)
    return Table.from_array(found.child, found.parents[::-1], found.table.transpose(*reversed(range(n)), n))
