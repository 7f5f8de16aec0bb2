"""Context-specific CPDs, with the numbers of Koller and Friedman's chapter 5."""

from pgmnb.core.variables import binary
from pgmnb.cpds.branching import split
from pgmnb.cpds.rules import Rules
from pgmnb.cpds.table import Table
from pgmnb.cpds.tree import Tree
from pgmnb.network import Network


def job_tree() -> Tree:
    """A job offer depends on the SAT score only for applicants, and on the letter only if the score is low."""
    applied, job = binary("Applied", "no", "yes"), binary("Job", "no", "yes")
    sat, letter = binary("SAT", "low", "high"), binary("Letter", "weak", "strong")
    by_letter = split(letter, {"weak": 0.1, "strong": 0.6})
    return Tree(job, split(applied, {"no": 0.2, "yes": split(sat, {"low": by_letter, "high": 0.9})}))


def hiring() -> Network:
    """The job tree, under independent priors of our own."""
    job = job_tree()
    return Network([*(Table(parent, p) for parent, p in zip(job.parents, [0.5, 0.4, 0.7])), job])


def five_rules() -> Rules:
    """Five rules that no tree with five leaves can express."""
    a, b, c, x = map(binary, "ABCX")
    contexts = [{a: 1, b: 1}, {a: 0, c: 1}, {b: 0, c: 0}, {a: 1, b: 0, c: 1}, {a: 0, b: 1, c: 0}]
    return Rules(x, zip(contexts, [0.9, 0.8, 0.7, 0.6, 0.5]))
