"""Variable elimination as the textbook does it, one visible step at a time."""

import math
from typing import NamedTuple

import numpy as np

from pgmnb.core.distributions import Distribution, Joint
from pgmnb.core.errors import ModelError, TooLarge, listing
from pgmnb.core.numbers import tidy_all
from pgmnb.core.objects import Displayable
from pgmnb.core.variables import Name, Names
from pgmnb.factors.factor import Factor
from pgmnb.inference.discrete import Engine, Hard, Soft

_MOST_VARIABLES, _MOST_ENTRIES = 40, 2**16
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class Step(NamedTuple):
    """`name` is the product of the `inputs`, summed over `variable`. `entries` is that product's size."""

    name: str
    variable: str | None
    inputs: list[str]
    entries: int
    table: Joint  # not normalised

    def __str__(self) -> str:
        return f"{self.name} = {f'Σ_{self.variable} ' * bool(self.variable)}{' '.join(self.inputs)}"


class Elimination(Displayable):
    """The `steps`, the `barren` variables that never entered, and the normalised `result`."""

    def __init__(self, steps: list[Step], barren: list[str], result: Distribution) -> None:
        self.steps, self.barren, self.result = steps, barren, result

    @property
    def largest(self) -> int:
        """The entries in the largest product."""
        return max(step.entries for step in self.steps)

    def __repr__(self) -> str:
        return "\n".join([*map(str, self.steps), repr(self.result)])


def eliminate(engine: Engine, hard: Hard, soft: Soft, variable: Name, order: Names | None) -> Elimination:
    model = engine.model
    target = model.variable(variable)
    cpds = model.ancestral([target.name, *hard, *soft])
    if target.name in hard or not all(cpd.discrete for cpd in cpds):
        raise ModelError(
            f"Steps are shown for an unobserved variable of a discrete network, unlike {target}."
        )
    if len(cpds) > _MOST_VARIABLES:
        raise TooLarge(
            f"Steps are shown for up to {_MOST_VARIABLES} variables, and {target} needs {len(cpds)}."
        )

    def term(name: str) -> str:
        return f"{name}={model.variables[name].states[hard[name]]}" if name in hard else name

    pool = [
        (
            f"P({term(cpd.scope[-1])}{' | ' * bool(cpd.parents)}{', '.join(map(term, cpd.scope[:-1]))})",
            Factor(cpd.scope, cpd.table).sliced(hard),
        )
        for cpd in cpds
    ] + [(f"λ({name})", Factor((name,), weights)) for name, weights in soft.items()]
    needed = [cpd.child.name for cpd in cpds if cpd.child.name not in (*hard, target.name)]
    if order is None:
        names = list(map(str, engine.product([factor for _, factor in pool], keep=[target.name]).plan.order))
    else:
        names = [name for name in model.names(order) if name in needed]
        if absent := [name for name in needed if name not in names]:
            raise ModelError(f"The order must also eliminate {listing(absent)}.")

    steps: list[Step] = []
    for i, name in enumerate([*names, None], 1):
        used = [item for item in pool if name is None or name in item[1].scope]
        if name is None and len(used) == 1 and steps:
            break
        scope = sorted({str(key) for _, factor in used for key in factor.scope}, key=model.rank.__getitem__)
        if (entries := math.prod(model.variables[key].size for key in scope)) > _MOST_ENTRIES:
            raise TooLarge(f"Eliminating {name} makes a table of {entries:,} entries, too many to show.")
        kept = [key for key in scope if key != name]
        values = engine.product([factor for _, factor in used], keep=kept).table()
        label = f"τ{str(i).translate(_SUBSCRIPTS)}" + f"({', '.join(kept)})" * bool(kept)
        table = Joint(tuple(model.variables[key] for key in kept), np.asarray(values))
        steps.append(Step(label, name, [text for text, _ in used], entries, table))
        pool = [item for item in pool if name not in item[1].scope] + [
            (label, Factor(tuple(kept), table.probabilities))
        ]
    barren = [name for name in model.variables if name not in (*needed, *hard, target.name)]
    return Elimination(steps, barren, Distribution(target, tidy_all(values / values.sum())))
