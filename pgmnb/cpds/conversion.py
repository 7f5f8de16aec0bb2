"""Between tables, trees, rules, diagrams and partitions.

A table's rows are first grouped into labels, and the structure is then found for the labels. Trees,
rules and diagrams convert directly, so they may have more parents than any table could.
"""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from pgmnb.core.errors import ModelError, TooLarge, magnitude
from pgmnb.core.numbers import Array
from pgmnb.core.parameters import UNIT
from pgmnb.core.variables import Variable
from pgmnb.cpds.base import CPD
from pgmnb.cpds.branching import Leaf, Split
from pgmnb.cpds.contexts import Box, Contextual
from pgmnb.cpds.diagram import Diagram
from pgmnb.cpds.partition import Partition
from pgmnb.cpds.rules import Rules
from pgmnb.cpds.tree import MOST_LEAVES, Tree

_SEARCHED = 3**7  # sub-tables; up to here the search for the smallest tree is exhaustive
Branches = list[tuple[frozenset[int], Any]]


def group_rows(rows: Array, tolerance: float) -> tuple[Array, list[Array]]:
    """A label for each row, and for each label a distribution within `tolerance` of its rows."""
    tolerance = UNIT.check(tolerance, "The tolerance")
    if rows.dtype == object and not tolerance:
        index: dict[tuple[Any, ...], int] = {}
        labels = [index.setdefault(tuple(row), len(index)) for row in rows]
        return np.array(labels), [np.array(row, dtype=object) for row in index]
    distinct, inverse = np.unique(rows.astype(float), axis=0, return_inverse=True)
    of_distinct, centres = np.zeros(len(distinct), int), list[Array]()
    stack = [np.arange(len(distinct))]
    while stack:
        members = distinct[group := stack.pop()]
        low, high = members.min(axis=0), members.max(axis=0)
        centre = members[0] if (high - low).max() <= 1e-14 else (low + high) / (low + high).sum()
        if abs(members - centre).max() <= tolerance + 1e-14:  # rounding alone should not part two rows
            of_distinct[group] = len(centres)
            centres.append(centre)
            continue
        # Cut at the widest gap, which keeps clusters whole. Among near equals, the middle one is quickest.
        order = np.argsort(values := members[:, (high - low).argmax()])
        gaps = np.diff(values[order])
        wide = np.flatnonzero(gaps >= gaps.max() / 2)
        stack += np.split(group[order], [wide[len(wide) // 2] + 1])[::-1]
    return of_distinct[inverse.ravel()], centres


def _labelled(cpd: CPD, tolerance: float) -> tuple[Array, list[Array]]:
    if not cpd.discrete:
        raise ModelError(f"{cpd.child} is continuous, so {cpd.label} has no rows to group.")
    labels, centres = group_rows(cpd.table.reshape(-1, cpd.child.size), tolerance)
    return labels.reshape(cpd.table.shape[:-1]), centres


def _is_wide(cpd: CPD) -> bool:
    return isinstance(cpd, Tree | Rules | Diagram) and cpd.n_configurations > 4096


def to_tree(cpd: CPD, tolerance: float) -> Tree:
    if isinstance(cpd, Tree) and not tolerance:
        return cpd
    if isinstance(cpd, Tree | Rules | Diagram) and (not tolerance or _is_wide(cpd)):
        root = _unfold(cpd) if isinstance(cpd, Diagram | Tree) else _split_rules(cpd)
        return Tree(
            cpd.child, _reduce(root, cpd, tolerance) if tolerance else _with_rows(root, cpd), cpd.parents
        )
    labels, centres = _labelled(cpd, tolerance)
    return Tree(cpd.child, _smallest_tree(labels, cpd.parents, centres), cpd.parents)


def to_rules(cpd: CPD, tolerance: float) -> Rules:
    if isinstance(cpd, Rules) and not tolerance:
        return cpd
    tree = to_tree(cpd, tolerance)
    rules = list(zip(tree.boxes, group_rows(tree.rows, 0)[0].tolist(), tree.rows))
    if not isinstance(cpd, Tree) or tolerance:  # a tree's leaves are separate parameters, even if equal now
        rules = _join(rules, tree.parents)
    contexts = (
        {tree.parents[i]: {tree.parents[i].states[c] for c in codes} for i, codes in box.items()}
        for box, *_ in rules
    )
    return Rules(cpd.child, zip(contexts, (row for *_, row in rules)), cpd.parents)


def to_diagram(cpd: CPD, tolerance: float) -> Diagram:
    if isinstance(cpd, Tree | Rules | Diagram):
        root = _split_rules(cpd) if isinstance(cpd, Rules) else _as_splits(cpd)
        own = Diagram(cpd.child, _reduce(root, cpd, tolerance), cpd.parents)
        if _is_wide(cpd):
            return own
    labels, centres = _labelled(cpd, tolerance)
    ordered = Diagram(cpd.child, _ordered_diagram(labels, cpd.parents, centres), cpd.parents)
    return (
        own if isinstance(cpd, Tree | Rules | Diagram) and len(own.nodes) <= len(ordered.nodes) else ordered
    )


def to_partition(cpd: CPD, tolerance: float) -> Partition:
    labels, centres = _labelled(cpd, tolerance)
    block = {label: i + 1 for i, label in enumerate(dict.fromkeys(labels.ravel().tolist()))}
    keys = itertools.product(*(parent.states for parent in cpd.parents))
    rows = {number: centres[label] for label, number in block.items()}
    return Partition(cpd.child, cpd.parents, dict(zip(keys, map(block.get, labels.ravel().tolist()))), rows)


def _grouped(variable: Variable, branches: Iterable[tuple[Iterable[int], Any]]) -> Any:
    """A split in which answers with the same outcome share a branch; or that outcome, if all do."""
    codes: dict[Any, frozenset[int]] = {}
    for own, outcome in branches:
        codes[outcome] = codes.get(outcome, frozenset()).union(own)
    return (
        next(iter(codes))
        if len(codes) == 1
        else Split(variable, tuple((c, outcome) for outcome, c in codes.items()))
    )


# From structure to structure. Leaves are row numbers until `_rebuild` gives them their rows.


def _as_splits(cpd: Tree | Diagram) -> Any:
    built: dict[int, Any] = {}
    for i in reversed(range(len(cpd.nodes))):
        parent, targets = cpd.nodes[i]
        built[i] = _grouped(
            cpd.parents[parent], (([c], ~t if t < 0 else built[t]) for c, t in enumerate(targets))
        )
    return built.get(0, 0)


def _grow(start: Any, expand: Callable[[Any], tuple[Variable, Branches] | int]) -> Any:
    """Build a tree from the root down, without recursion."""
    top: Branches = [(frozenset(), start)]
    stack, leaves = [(top, 0)], 0
    while stack:
        holder, i = stack.pop()
        found = expand(holder[i][1])
        if isinstance(found, int):
            holder[i], leaves = (holder[i][0], found), leaves + 1
            if leaves > MOST_LEAVES:
                raise TooLarge(f"As a tree, this CPD has over {MOST_LEAVES:,} leaves.")
        else:
            holder[i] = (holder[i][0], Split(*found))  # type: ignore[arg-type]
            stack += [(found[1], k) for k in range(len(found[1]))]
    return top[0][1]


def _unfold(cpd: Tree | Diagram) -> Any:
    def expand(state: tuple[int, Box]) -> tuple[Variable, Branches] | int:
        at, box = state
        while at >= 0:
            i, branches = cpd.nodes[at].parent, cpd.nodes[at].branches()
            everything = frozenset(range(cpd.parents[i].size))
            open_ = {
                t: codes for t, own in branches.items() if (codes := box.get(i, everything).intersection(own))
            }
            if len(open_) > 1:
                return cpd.parents[i], _covering(
                    everything, [(c, (t, {**box, i: c})) for t, c in open_.items()]
                )
            (at,) = open_
        return ~at

    paths: dict[int, int] = {}
    for i in reversed(range(len(cpd.nodes))):
        paths[i] = sum(paths.get(target, 1) for target in set(cpd.nodes[i].targets))
    if paths.get(0, 1) > 100 * MOST_LEAVES:
        raise TooLarge(
            f"This diagram has {magnitude(paths[0])} paths, and a tree may have {MOST_LEAVES:,} leaves."
        )
    return _grow((0 if cpd.nodes else ~0, {}), expand)


def _covering(everything: frozenset[int], branches: Branches) -> Branches:
    """Answers that an earlier question ruled out still need a branch; the first takes them."""
    return [(everything.difference(*(codes for codes, _ in branches[1:])), branches[0][1]), *branches[1:]]


def _split_rules(cpd: Rules) -> Any:
    def expand(state: tuple[list[int], frozenset[int]]) -> tuple[Variable, Branches] | int:
        alive, asked = state
        if len(alive) == 1:
            return alive[0]
        # Ask about the parent that most rules test, as each rule that does not is copied.
        tests = Counter(i for rule in alive for i in cpd.boxes[rule] if i not in asked)
        i = next(i for i, _ in tests.most_common() if not cpd.masks[i][alive].all())
        answers: dict[tuple[int, ...], set[int]] = {}
        for code in range(cpd.parents[i].size):
            answers.setdefault(tuple(rule for rule in alive if cpd.masks[i][rule, code]), set()).add(code)
        return cpd.parents[i], [
            (frozenset(codes), (list(rules), asked | {i})) for rules, codes in answers.items()
        ]

    return _grow((list(range(len(cpd.boxes))), frozenset()), expand)


def _rebuild(root: Any, leaf: Callable[[int], Any], node: Callable[[Variable, Branches], Any]) -> Any:
    """Fold a structure from its leaves up, visiting each shared part once."""
    done: dict[Any, Any] = {}
    stack = [root]
    while stack:
        if not isinstance(item := stack[-1], Split):
            done[stack.pop()] = leaf(item)
        elif waiting := [branch for _, branch in item.branches if branch not in done]:
            stack += waiting
        else:
            done[stack.pop()] = node(
                item.variable, [(codes, done[branch]) for codes, branch in item.branches]
            )
    return done[root]


def _with_rows(root: Any, cpd: Contextual) -> Any:
    return _rebuild(
        root, lambda row: cpd.rows[row], lambda variable, branches: Split(variable, tuple(branches))
    )


def _reduce(root: Any, cpd: Contextual, tolerance: float) -> Any:
    """Join equal leaves and equal questions, and drop the questions that decide nothing."""
    labels, centres = group_rows(cpd.rows, tolerance)
    leaves, known = [Leaf(centre) for centre in centres], dict[Any, Any]()

    def node(variable: Variable, branches: Branches) -> Any:
        found = _grouped(variable, branches)
        return (
            known.setdefault((found.variable, frozenset(found.branches)), found)
            if isinstance(found, Split)
            else found
        )

    return _rebuild(root, lambda row: leaves[labels[row]], node)


def _join(rules: list[tuple[Box, int, Array]], parents: Sequence[Variable]) -> list[tuple[Box, int, Array]]:
    """Merge rules with one label whose contexts differ in just one parent, until none do."""
    while True:
        before = len(rules)
        for i, parent in enumerate(parents):
            merged: dict[Any, tuple[Box, int, Array]] = {}
            for box, label, row in rules:
                key = (label, frozenset(item for item in box.items() if item[0] != i))
                if key in merged:
                    box = {**box, i: box[i] | merged[key][0][i]}
                merged[key] = ({j: c for j, c in box.items() if j != i or len(c) < parent.size}, label, row)
            rules = list(merged.values())
        if len(rules) == before:
            return rules


# From a table of labels


def _smallest_tree(labels: Array, parents: Sequence[Variable], centres: list[Array]) -> Any:
    leaves = [Leaf(centre) for centre in centres]
    solved: dict[Any, tuple[int, Any]] = {}

    def solve(block: Array, axes: tuple[int, ...]) -> tuple[int, Any]:
        if (block == block.flat[0]).all():
            return 1, leaves[block.flat[0]]
        key = (axes, block.tobytes())
        if key not in solved:
            choices = [k for k in range(len(axes)) if np.diff(block, axis=k).any()]
            if math.prod(block.shape[k] + 1 for k in choices) > (_SEARCHED if exhaustive else 27):
                choices = [
                    min(choices, key=lambda k: sum(_entropy(part) for part in np.moveaxis(block, k, 0)))
                ]
            solved[key] = min((ask(block, axes, k) for k in choices), key=lambda found: found[0])
        return solved[key]

    def ask(block: Array, axes: tuple[int, ...], k: int) -> tuple[int, Any]:
        parts = [solve(np.asarray(part), axes[:k] + axes[k + 1 :]) for part in np.moveaxis(block, k, 0)]
        question = _grouped(parents[axes[k]], (([code], outcome) for code, (_, outcome) in enumerate(parts)))
        return sum({outcome: n for n, outcome in parts}.values()), question

    exhaustive = labels.size <= 1024
    return solve(labels, tuple(range(labels.ndim)))[1]


def _entropy(labels: Array) -> float:
    counts = np.unique(labels, return_counts=True)[1]
    return float(-(counts * np.log(counts / labels.size)).sum())


def _ordered_diagram(labels: Array, parents: Sequence[Variable], centres: list[Array]) -> Any:
    """A reduced ordered diagram. The order is chosen from the bottom up, keeping the best few at each level."""
    leaves: list[Any] = [Leaf(centre) for centre in centres]
    beam = [(0, labels, tuple(range(labels.ndim)), tuple[tuple[int, Array], ...]())]
    for _ in range(labels.ndim):
        options: dict[tuple[int, ...], Any] = {}
        for size, block, axes, levels in beam:
            for k, axis in reversed(list(enumerate(axes))):  # ties keep the declared order
                moved = np.moveaxis(block, k, -1)
                distinct, inverse = np.unique(moved.reshape(-1, moved.shape[-1]), axis=0, return_inverse=True)
                grown = size + int(np.diff(distinct).any(axis=1).sum())
                rest = axes[:k] + axes[k + 1 :]
                if rest not in options or grown < options[rest][0]:
                    options[rest] = (
                        grown,
                        inverse.reshape(moved.shape[:-1]),
                        rest,
                        (*levels, (axis, distinct)),
                    )
        beam = sorted(options.values(), key=lambda option: option[0] + option[1].max())[
            : max(1, 8192 // labels.size)
        ]
    _, top, _, levels = beam[0]
    for axis, distinct in levels:
        leaves = [
            _grouped(parents[axis], (([code], leaves[t]) for code, t in enumerate(row))) for row in distinct
        ]
    return leaves[int(top)]
