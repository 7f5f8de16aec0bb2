"""The contexts in which an edge makes no difference."""

import itertools
from collections.abc import Iterator

from pgmnb.core.objects import Displayable
from pgmnb.core.variables import Name, State, describe, lookup
from pgmnb.cpds.base import CPD
from pgmnb.cpds.contexts import Boxed
from pgmnb.cpds.diagram import Diagram

_EFFORT = 150_000  # parents looked at, over all the contexts that are tried


class Contexts(list[dict[str, State]], Displayable):
    """Contexts that make an edge spurious. `complete` says whether they cover every case that does."""

    edge: str
    complete: bool

    def __repr__(self) -> str:
        if not self:
            return f"{self.edge} is {'never spurious' if self.complete else 'not spurious in any small context'}."
        lines = [describe(context) or "every context" for context in self[:30]]
        lines += [f"and {len(self) - 30:,} more"] * (len(self) > 30)
        lines += ["and perhaps in larger contexts, which were not searched"] * (not self.complete)
        return "\n  ".join([f"{self.edge} is spurious given", *lines])


def contexts(cpd: CPD, parent: Name) -> Contexts:
    name = lookup(cpd.named_parents, parent, cpd.child.name, "parent").name
    others = [p for p in cpd.parents if p.name != name and p.discrete]
    found = Contexts()
    found.edge, found.complete = f"{name} → {cpd.child}", True
    if type(cpd).relevant_parents is CPD.relevant_parents:
        return found

    def covered(context: dict[str, State]) -> bool:
        return any(known.items() <= context.items() for known in found)

    everything = (
        dict(zip(map(str, chosen), states))
        for size in range(len(others) + 1)
        for chosen in itertools.combinations(others, size)
        for states in itertools.product(*(variable.states for variable in chosen))
    )
    tries = _EFFORT // len(cpd.parents)
    paths = isinstance(cpd, Boxed | Diagram) and len(others) > 7
    for context in itertools.islice(_paths(cpd, name) if paths else everything, tries):
        tries -= 1
        if not covered(context) and name in cpd.spurious_parents(context):
            for key in reversed(list(context)) if paths else ():
                if name in cpd.spurious_parents(fewer := {k: v for k, v in context.items() if k != key}):
                    context = fewer
            found.append(context)
    found.complete = tries > 0
    return found


def _paths(cpd: CPD, name: str) -> Iterator[dict[str, State]]:
    """With many parents, start from the CPD's own contexts and then trim them."""
    for box in (cpd if isinstance(cpd, Boxed) else cpd.to_tree()).boxes:
        tests = {cpd.scope[i]: [cpd.parents[i].states[c] for c in sorted(codes)] for i, codes in box.items()}
        tests.pop(name, None)
        yield from (dict(zip(tests, states)) for states in itertools.product(*tests.values()))
