"""The UAI competitions' format, and its evidence files. Variables and states are only numbered."""

import re

from pgmnb.core.errors import FormatError, count
from pgmnb.core.variables import Discrete, State
from pgmnb.formats import assembly
from pgmnb.network import Network


class _Words:
    def __init__(self, text: str) -> None:
        self.words, self.at = (re.sub(r"#.*", "", text) if "#" in text else text).split(), 0

    def take(self, n: int, what: str) -> list[str]:
        if self.at + n > len(self.words):
            raise FormatError(f"it ends inside {what}.")
        self.at += n
        return self.words[self.at - n : self.at]

    def whole(self, what: str, below: int | None = None) -> int:
        """By default, a count: which cannot pass the number of words that the file has."""
        (word,), limit = self.take(1, what), len(self.words) if below is None else below
        if not re.fullmatch("[0-9]{1,9}", word) or int(word) >= limit:
            raise FormatError(f"{what} cannot be {word[:20]!r}.")
        return int(word)


def read(text: str, fastest: str | None) -> Network:
    words, model = _Words(text), assembly.Assembly()
    if words.take(1, "its first line")[0].upper() != "BAYES":
        raise FormatError("it is a Markov network, and pgmnb reads only Bayesian networks.")
    sizes = [words.whole(f"the size of variable {i}") for i in range(words.whole("the number of variables"))]
    if sum(sizes) > len(words.words):
        raise FormatError("it is too short for the sizes that it declares.")
    scopes = [
        [
            words.whole(f"a variable of table {i}", len(sizes))
            for _ in range(words.whole(f"the scope of table {i}"))
        ]
        for i in range(words.whole("the number of tables"))
    ]
    if not all(scopes):
        raise FormatError(f"table {scopes.index([])} has no variables.")
    # aGrUM alone ends each scope's line with the child's name, and it reverses the standard order.
    comments = (
        re.findall(r"^[ \t]*+\d++[ \t]++\d[\d \t]*+#[ \t]*+(.*\S)", text, re.MULTILINE) if "#" in text else []
    )
    named = (
        dict(zip((scope[-1] for scope in scopes), comments))
        if len(set(comments)) == len(comments) == len(scopes)
        else {}
    )
    if named and fastest is None and any(len(scope) > 2 for scope in scopes):
        raise FormatError(
            "its comments suggest that aGrUM wrote it, and aGrUM orders tables against the standard. Say which "
            'parent varies fastest: pg.load(path, fastest="first") for aGrUM, or fastest="last" for the standard.'
        )
    for i, size in enumerate(sizes):
        model.declare(Discrete(named.get(i, f"X{i}"), range(size)))
    variables = list(model.variables.values())
    for scope in scopes:
        *parents, child = (variables[i] for i in scope)
        numbers = words.take(words.whole(f"the size of the table of {child}", 10**9), f"the table of {child}")
        table = assembly.table(child, parents[:: -1 if fastest == "first" else 1], numbers)
        model.add(assembly.reversed_parents(table) if fastest == "first" else table)
    if left := len(words.words) - words.at:
        raise FormatError(f"it has {count(left, 'word')} after its last table.")
    return model.network()


def read_evidence(text: str, network: Network) -> dict[str, State]:
    words, variables, found = _Words(text), list(network.variables.values()), {}
    if len(words.words) % 2 == 0 and words.words[:1] == ["1"]:  # an older form counts its cases first
        words.at = 1
    if 2 * words.whole("the number of findings") != len(words.words) - words.at:
        raise FormatError("it should hold one count, and then that many pairs of a variable and a state.")
    while words.at < len(words.words):
        variable = variables[words.whole("a variable's number", len(variables))]
        if variable.name in found:
            raise FormatError(f"{variable} is observed twice.")
        found[variable.name] = variable.states[words.whole(f"the state of {variable}", variable.size)]
    return found
