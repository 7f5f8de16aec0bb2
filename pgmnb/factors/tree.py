"""From an elimination order to a tree of pairwise contractions, with its cost."""

import math
from collections.abc import Sequence

# A cost model in seconds. It only ranks alternatives, so rough figures serve.
STEP_TIME = 1.5e-5
ENTRY_TIME = 4e-9  # moving one entry of an intermediate table, over both passes
PRODUCT_TIME = 3e-10  # one multiply-add in a matrix product, likewise


class ContractionTree:
    """Tables 0 to n-1 are the leaves; step i joins two tables into table n+i.

    A variable is summed out by the step that meets its last occurrence, so each variable that is
    not kept must be in at least two leaves.
    """

    def __init__(
        self,
        leaves: Sequence[Sequence[int]],
        sizes: Sequence[int],
        order: Sequence[int],
        kept: frozenset[int],
    ) -> None:
        self.order, self.sizes, self.n_leaves = order, sizes, len(leaves)
        self._size, self._kept = sizes.__getitem__, kept
        self.scopes = [frozenset(scope) for scope in leaves]
        self.entries = [math.prod(map(self._size, scope)) for scope in leaves]
        self.steps: list[tuple[int, int]] = []
        self.products = 0
        self._holders: list[set[int]] = [set() for _ in sizes]
        for table, scope in enumerate(leaves):
            for v in scope:
                self._holders[v].add(table)
        self._loose = set(range(len(leaves)))
        for v in order:
            if self._holders[v]:
                self._join_all(sorted(self._holders[v]))
        self._join_all(sorted(self._loose))
        self.measure()

    def measure(self) -> None:
        self.stored = sum(self.entries)
        self.largest = max(self.entries)
        self.time = (
            len(self.steps) * STEP_TIME
            + min(self.stored, 10**99) * ENTRY_TIME
            + min(self.products, 10**99) * PRODUCT_TIME
        )

    def _join(self, a: int, b: int) -> int:
        table, holders = len(self.scopes), self._holders
        left, right = self.scopes[a], self.scopes[b]
        scope = []
        entries = summed = 1
        for v in left | right:
            holding = holders[v]
            holding.discard(a)
            holding.discard(b)
            if holding or v in self._kept:
                holding.add(table)
                scope.append(v)
                entries *= self._size(v)
            else:
                summed *= self._size(v)
        self.scopes.append(frozenset(scope))
        self.entries.append(entries)
        self.products += entries * summed
        self.steps.append((a, b))
        self._loose -= {a, b}
        self._loose.add(table)
        return table

    def _join_all(self, tables: list[int]) -> None:
        while len(tables) > 6:  # too many to compare in pairs: join neighbours, equal scopes first
            tables.sort(key=lambda t: (self.entries[t], sorted(self.scopes[t])))
            tables = self._halve(tables)
        while len(tables) > 2:
            _, a, b = min((self._growth(a, b), a, b) for i, a in enumerate(tables) for b in tables[:i])
            tables = [t for t in tables if t != a and t != b]
            tables.append(self._join(a, b))
        if len(tables) == 2:
            self._join(*tables)

    def _halve(self, tables: list[int]) -> list[int]:
        result: list[int] = []
        waiting = None
        for table in tables:
            if waiting is not None and self.scopes[waiting] <= self.scopes[table]:
                result.append(self._join(waiting, table))
                waiting = None
            else:
                result += [] if waiting is None else [waiting]
                waiting = table
        result += [] if waiting is None else [waiting]
        return result if len(result) < len(tables) else [self._join(*tables[:2]), *tables[2:]]

    def _growth(self, a: int, b: int) -> int:
        entries = self.entries[a] * self.entries[b]
        for v in self.scopes[a] & self.scopes[b]:
            last = len(self._holders[v]) == 2 and v not in self._kept
            entries //= self._size(v) ** (1 + last)
        return entries
