"""The shape of a tree CPD from data: grow it greedily, and then prune it by BIC.

Growing past questions that gain nothing, and pruning afterwards, finds pairs that only matter together.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import xlogy

from pgmnb.core.errors import ModelError
from pgmnb.core.numbers import Array
from pgmnb.core.variables import Variable
from pgmnb.cpds.branching import Split, splits
from pgmnb.cpds.table import Table
from pgmnb.cpds.tree import Tree
from pgmnb.learning.data import Data, gaps

_DEEPEST = 60


def learn_tree(child: Variable, parents: Sequence[Variable], data: Data) -> Tree:
    """Uses the rows in which the whole family is present. The leaves are left uniform, to be fitted."""
    Tree(child, Table(child).rows[0], parents)  # checks the variables
    names = [variable.name for variable in (*parents, child)]
    complete = [
        ~gaps(data.columns[name]) if name in data.columns else np.zeros(len(data), bool) for name in names
    ]
    if not (present := np.all(complete, axis=0) & (data.weights > 0)).any():
        raise ModelError(
            f"The shape of the tree for {child} needs some rows in which it and all its parents are present."
        )
    rows = data.only(names).take(present).collapsed()[0]
    *columns, outcome = (rows.columns[name].astype(int) for name in names)
    price = (child.size - 1) * math.log(max(rows.weights.sum(), 2)) / 2  # of one leaf
    uniform = [1 / child.size] * child.size

    def fit(counts: Array) -> float:
        totals = counts.sum(axis=-1)
        return float(xlogy(counts, counts).sum() - xlogy(totals, totals).sum())

    def score(tree: Any, here: Array) -> float:
        if not isinstance(tree, Split):
            return fit(np.bincount(outcome[here], rows.weights[here], child.size)) - price
        answers = columns[parents.index(tree.variable)][here]
        return sum(score(branch, here[np.isin(answers, list(codes))]) for codes, branch in tree.branches)

    def grow(here: Array, allowed: list[list[int]], depth: int) -> tuple[float, Any]:
        weights = rows.weights[here]
        as_leaf = score(uniform, here)
        if as_leaf > -2 * price or depth == _DEEPEST:  # not even a perfect split would pay for its extra leaf
            return as_leaf, uniform
        questions = []
        for i, codes in enumerate(allowed):
            counts = np.bincount(
                columns[i][here] * child.size + outcome[here], weights, parents[i].size * child.size
            )
            counts = counts.reshape(-1, child.size)
            if np.count_nonzero(counts.any(axis=1)) > 1:
                one_or_rest = [
                    [[c], [d for d in codes if d != c]] for c in codes if counts[c].any() and len(codes) > 2
                ]
                for groups in [[[c] for c in codes], *one_or_rest]:
                    questions.append(
                        (
                            fit(np.array([counts[g].sum(axis=0) for g in groups])) - price * len(groups),
                            -i,
                            groups,
                        )
                    )
        if not questions:
            return as_leaf, uniform
        _, i, groups = max(questions)
        i = -i
        grown = [
            grow(here[np.isin(columns[i][here], g)], [*allowed[:i], g, *allowed[i + 1 :]], depth + 1)
            for g in groups
        ]
        groups[0] = [c for c in range(parents[i].size) if not any(c in g for g in groups[1:])]
        asked = Split(parents[i], tuple((frozenset(g), branch) for g, (_, branch) in zip(groups, grown)))
        # A question that was asked in vain has the same subtree under each answer, which can take its place.
        raised = [
            (score(b, here), b) for _, b in grown if all(s.variable is not parents[i] for s in splits(b))
        ]
        return max(
            [(as_leaf, uniform), *raised, (sum(own for own, _ in grown), asked)], key=lambda option: option[0]
        )

    return Tree(
        child, grow(np.arange(len(rows)), [list(range(parent.size)) for parent in parents], 0)[1], parents
    )
