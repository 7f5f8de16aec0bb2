"""The part of lavaan's model syntax that describes one linear SEM, with the defaults of its `sem()`."""

import itertools
import re
from typing import Any

from pgmnb.core.errors import ModelError

_NAME = r"[^\W\d][\w.]*"
_STATEMENT = re.compile(rf"({_NAME}(?:\s*\+\s*{_NAME})*)\s*(=~|~~|~)(.*)", re.DOTALL)
_TERM = re.compile(rf"\s*(?:(-?(?:\d+\.?\d*|\.\d+)(?:[eE]-?\d+)?|{_NAME})\s*\*\s*)?({_NAME}|1)\s*")


def _statements(text: str) -> list[tuple[int, str]]:
    found: list[tuple[int, str]] = []
    for number, line in enumerate(text.splitlines(), 1):
        for part in filter(None, map(str.strip, re.split("[#!]", line)[0].split(";"))):
            if found and (part[0] == "+" or found[-1][1][-1] in "+~"):
                found[-1] = found[-1][0], f"{found[-1][1]} {part}"
            else:
                found.append((number, part))
    return found


def read(text: str) -> dict[str, Any]:
    """The arguments of `SEM`."""
    nodes: dict[str, None] = {}
    edges: dict[tuple[str, str, str], list[str]] = {}  # (from, arrow, to) and its modifiers
    factors: dict[str, list[str]] = {}
    for number, statement in _statements(text):
        match = _STATEMENT.fullmatch(statement)
        terms = [_TERM.fullmatch(term) for term in match[3].split("+")] if match else []
        if not match or not all(
            term and (term[2] != "1" or (match[2] == "~" and not term[1])) for term in terms
        ):
            raise ModelError(
                f"Line {number} is not supported: {statement[:80]!r}. The operators are ~, =~ and ~~, and a term may "
                "have one number, label or NA before a *. Intercepts are always free."
            )
        for left, term in itertools.product(re.findall(_NAME, match[1]), filter(None, terms)):
            nodes[left] = None
            if (right := term[2]) == "1":
                continue
            nodes[right] = None
            key = {
                "=~": (left, "->", right),
                "~": (right, "->", left),
                "~~": (min(left, right), "<->", max(left, right)),
            }[match[2]]
            edges.setdefault(key, []).extend(filter(None, [term[1]]))
            if match[2] == "=~" and right not in factors.setdefault(left, []):
                factors[left].append(right)
    if not nodes:
        raise ModelError("The model has no statement.")

    indicators = set(itertools.chain(*factors.values()))
    regressions = [(a, b) for a, arrow, b in edges if arrow == "->" and b not in factors.get(a, ())]
    causes, effects = {a for a, _ in regressions}, {b for _, b in regressions}
    explicit = {end for a, arrow, b in edges if arrow == "<->" for end in (a, b)}
    for block in (
        [v for v in factors if v not in effects | indicators],
        [v for v in nodes if v in causes - effects - indicators - explicit and v not in factors],
        [v for v in nodes if v in effects - causes - indicators],
    ):
        for a, b in itertools.combinations(block, 2):
            edges.setdefault((min(a, b), "<->", max(a, b)), [])

    fixed, tied = dict[str, float](), dict[str, list[str]]()
    for factor, (first, *others) in factors.items():
        if "NA" not in edges[factor, "->", first]:
            fixed[f"{factor} -> {first}"] = 1.0
        if not others and first not in factors and (first, "<->", first) not in edges:
            fixed[f"{first} <-> {first}"] = 0.0
    for key, modifiers in edges.items():
        for modifier in (m for m in modifiers if m != "NA"):
            if re.fullmatch(_NAME, modifier):
                tied.setdefault(modifier, []).append(" ".join(key))
            else:
                fixed[" ".join(key)] = float(modifier)
    for names in tied.values():  # a label shared with a fixed coefficient fixes them all
        if known := [fixed[name] for name in names if name in fixed]:
            fixed.update(dict.fromkeys(names, known[0]))
    return {
        "graph": [(a, b) for a, arrow, b in edges if arrow == "->"],
        "bidirected": [(a, b) for a, arrow, b in edges if arrow == "<->" and a != b],
        "nodes": list(nodes),
        "hidden": list(factors),
        "fixed": fixed,
        "tied": [names for names in tied.values() if names[0] not in fixed],
    }
