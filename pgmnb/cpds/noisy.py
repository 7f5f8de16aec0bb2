"""Noisy-OR, noisy-AND and noisy-MAX: each cause acts alone, and the strongest effect wins.

The three are one model. The child's states are ranked into levels, each active cause and the leak
draw a level independently, and the child takes the highest. Cost is linear in the parents.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from pgmnb.core.distributions import read_row
from pgmnb.core.errors import ModelError, listing
from pgmnb.core.numbers import Array, Number, as_array, is_number, tidy
from pgmnb.core.parameters import UNIT
from pgmnb.core.variables import State, Variable
from pgmnb.cpds.base import Columns, Context
from pgmnb.cpds.chain import CERTAIN, Link, chain, in_shared_order
from pgmnb.cpds.rows import RowCPD
from pgmnb.factors.factor import Factor

if TYPE_CHECKING:
    from pgmnb.cpds.ici import ICI

_LEAK, _CHILD = "leak", "child"


class NoisyGate(RowCPD):
    """`levels` lists the child's codes from lowest to highest, and `active` each parent's active codes.

    There is a row for each active state of each parent, and a last one for the leak.
    """

    acts_when_on = True

    def __init__(self, child: Variable, strengths: Mapping[Any, Any], leak: Any, order: Any = None) -> None:
        if not hasattr(strengths, "items"):
            raise ModelError(
                f"{type(self).__name__} maps each cause to its strength, as in {{A: 0.8, B: 0.9}}."
            )
        super().__init__(child, list(strengths))
        self.levels = self._levels(order)
        active, rows = [], []
        for parent, strength in strengths.items():
            if not hasattr(strength, "items"):
                on = parent.on_code(f"A single strength for {parent}")
                strength = {parent.states[on if self.acts_when_on else 1 - on]: strength}
            by_code = {parent.code(state): value for state, value in strength.items()}
            active.append(tuple(sorted(by_code)))
            rows += [self._read(by_code[code], f"The strength of {parent} on {child}") for code in active[-1]]
        self.active = tuple(active)
        quiet = [int(code == self.levels[0]) for code in range(child.size)]
        self.rows = as_array([*rows, quiet if leak is None else self._read(leak, f"The leak of {child}")])

    def _levels(self, order: Any) -> tuple[int, ...]:
        on = self.child.on_code(type(self).__name__)
        return (1 - on, on) if self.acts_when_on else (on, 1 - on)

    @cached_property
    def scalar(self) -> int | None:
        return self.levels[1] if self.child.size == 2 else None

    def _read(self, value: Any, what: str) -> tuple[Any, ...]:
        if self.scalar is None or not is_number(value):
            return read_row(self.child, value, what)
        p = UNIT.check(value, what)
        return (tidy(1 - p), p) if self.scalar else (p, tidy(1 - p))

    def causes(self) -> Iterator[tuple[Variable, State]]:
        """The parent and state of each row but the leak's."""
        return ((p, p.states[code]) for p, codes in zip(self.parents, self.active) for code in codes)

    def cause_label(self, parent: Variable, state: State) -> str:
        usual = parent.on is not None and (state == parent.on) == self.acts_when_on
        return parent.name if usual else f"{parent}={state}"

    def _row_names(self) -> Iterable[str]:
        return [*(f"strength[{self.cause_label(*cause)}]" for cause in self.causes()), "leak"]

    def noise(self) -> Iterator[Array]:
        """For each parent, the distribution of its own effect in each of its states."""
        start = 0
        for parent, codes in zip(self.parents, self.active):
            table = np.zeros((parent.size, self.child.size), self.rows.dtype)
            table[:, self.levels[0]] = 1
            table[list(codes)] = self.rows[start : start + len(codes)]
            start += len(codes)
            yield table

    def probabilities(self, columns: Columns) -> Array:
        levels = list(self.levels)
        p = list(self.rows[-1, levels])
        for table, column in zip(self.noise(), columns):
            # No subtraction, so that a probability of 1e-12 keeps all its digits.
            q = table.T[levels][:, column]
            lower_p: Number = 0
            up_to_q: Number = 0
            for level, (old, new) in enumerate(zip(p, q)):
                up_to_q = up_to_q + new
                p[level] = old * up_to_q + lower_p * new
                lower_p = lower_p + old
        return np.stack(
            [np.asarray(p[levels.index(code)], self.rows.dtype) for code in range(len(p))], axis=-1
        )

    def factors(self, context: Context) -> list[Factor]:
        links, offset, width = [], 0, self.child.size
        for parent, codes in zip(self.parents, self.active):
            links.append(Link(parent, (parent.size, codes), offset))
            offset += width * len(codes)
        links = [Link(None, _LEAK, offset), *in_shared_order(links, context), Link(self.child, _CHILD)]
        return chain(self.child.name, links, self._moves, self.rows.ravel(), context, determined=False)

    def _moves(self, kind: Any, level: Any) -> Iterator[tuple[int, Any, int]]:
        if kind == _CHILD:
            yield self.levels[level], None, CERTAIN
            return
        size, active = (1, (0,)) if kind == _LEAK else kind
        for code in range(size):
            if code not in active:
                yield code, level, CERTAIN
                continue
            for drawn, column in enumerate(self.levels):
                yield code, max(level or 0, drawn), active.index(code) * self.child.size + column

    def to_ici(self) -> "ICI":
        """The same CPD as its conditional network: a noisy copy of each cause, and their maximum."""
        from pgmnb.cpds.ici import noisy_gate

        return noisy_gate(self)

    def separates_parents(self, code: int) -> bool:
        return code == self.levels[0]


class NoisyOr(NoisyGate):
    """P(child off) = (1 - leak) times the product of (1 - strength) over the causes that are on.

    A strength is the probability that its cause alone turns the child on, the leak aside. For a
    parent with many states, give a strength for each active one: `{Dose: {"low": 0.2, "high": 0.7}}`.

    >>> import pgmnb as pg
    >>> Q, F, L = map(pg.binary, "QFL")
    >>> pg.NoisyOr(L, {Q: 0.8, F: 0.9}, leak=0.1).given(Q=1, F=1)
    L: {0: 0.018, 1: 0.982}
    """

    def __init__(self, child: Variable, strengths: Mapping[Any, Any], leak: Number = 0) -> None:
        super().__init__(child, strengths, leak)


class NoisyAnd(NoisyGate):
    """P(child on) = (1 - leak) times the product of (1 - strength) over the conditions that are off.

    A strength is the probability that the lack of its condition blocks the child. The leak is the
    probability that the child is off even when every condition holds.

    >>> import pgmnb as pg
    >>> fuel, spark, runs = map(pg.binary, ["fuel", "spark", "runs"])
    >>> pg.NoisyAnd(runs, {fuel: 1, spark: 0.9}, leak=0.05).given(fuel=1, spark=0)
    runs: {0: 0.905, 1: 0.095}
    """

    acts_when_on = False

    def __init__(self, child: Variable, strengths: Mapping[Any, Any], leak: Number = 0) -> None:
        super().__init__(child, strengths, leak)


class NoisyMax(NoisyGate):
    """The graded noisy-OR. A strength is the child's distribution when that cause alone is active.

    Give a sequence for a binary cause, or a mapping from each active state of the cause to its
    distribution. The child's states rank from lowest to highest as declared, or as in `order`.

    >>> import pgmnb as pg
    >>> flu, fever = pg.binary("flu"), pg.Discrete("fever", ["none", "mild", "high"])
    >>> pg.NoisyMax(fever, {flu: [0.2, 0.3, 0.5]}, leak=[0.9, 0.1, 0]).given(flu=1)
    fever: {'none': 0.18, 'mild': 0.32, 'high': 0.5}
    """

    def __init__(
        self,
        child: Variable,
        strengths: Mapping[Any, Any],
        leak: Any = None,
        order: Sequence[State] | None = None,
    ) -> None:
        super().__init__(child, strengths, leak, order)

    def _levels(self, order: Any) -> tuple[int, ...]:
        if order is None and self.child.on is not None:
            return super()._levels(order)
        levels = tuple(map(self.child.code, self.child.states if order is None else order))
        if sorted(levels) != list(range(self.child.size)):
            raise ModelError(
                f"The order must list each state of {self.child} once: {listing(self.child.states)}."
            )
        return levels
