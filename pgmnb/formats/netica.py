"""Netica's DNE, for nodes that have tables."""

import re

import numpy as np

from pgmnb.core.errors import FormatError, PgmnbError
from pgmnb.core.variables import Discrete, Variable
from pgmnb.cpds.base import CPD
from pgmnb.cpds.rounding import rounded_table
from pgmnb.formats import assembly
from pgmnb.formats.braces import SLASHES, Source
from pgmnb.network import Network

_FIELDS = (
    "kind",
    "discrete",
    "states",
    "numstates",
    "statetitles",
    "levels",
    "parents",
    "probs",
    "functable",
    "delays",
)


def read(text: str) -> Network:
    source, model, nodes = Source(text, SLASHES), assembly.Assembly(), []
    if [block.head.split()[:1] for block in source.blocks] != [["bnet"]]:
        raise FormatError("a Netica file should hold one bnet.")
    try:
        for block in source.blocks[0].blocks:
            head = block.head.split()
            if re.fullmatch(r"(visual|param|NodeSet)\s+\w+|\w+\s*=\s*\w*", block.head):
                continue
            if len(head) != 2 or head[0] != "node":
                raise FormatError(f"{block.head[:40]!r} is not a plain node, and is not supported.")
            fields = block.attributes(*_FIELDS)
            if variable := _variable(source, head[1], fields):
                model.declare(variable)
                nodes.append((block, variable, fields))
        for block, variable, fields in nodes:  # noqa: B007
            model.add(_cpd(source, variable, model.find(source.words(fields.get("parents", ""))), fields))
    except PgmnbError as error:
        raise source.error(block, error) from None
    return model.network()


def _variable(source: Source, name: str, fields: dict[str, str]) -> Variable | None:
    kind, states = fields.get("kind", "NATURE").strip(), _states(source, fields)
    if kind in ("DECISION", "UTILITY"):
        raise FormatError(f"{name} {assembly.INFLUENCE.format(kind.lower())}")
    if kind in ("CONSTANT", "ASSUME") and not states and not source.words(fields.get("parents", "")):
        return None  # this is how Netica stores a title or a note on the drawing
    if kind != "NATURE":
        raise FormatError(f"{name} is a {kind[:20].lower()} node, and only nature nodes are supported.")
    if set(source.words(fields.get("delays", ""))) - {"0"}:
        raise FormatError(f"{name} {assembly.DYNAMIC}")
    if not states:
        raise FormatError(
            f"{name} has no states. In Netica, discretise it and convert its equation to a table."
        )
    return Discrete(name, states)


def _states(source: Source, fields: dict[str, str]) -> list[str]:
    for key in ("states", "statetitles"):
        if (names := source.words(fields.get(key, ""))) and all(names):
            return names
    if levels := source.words(fields.get("levels", "")):
        return assembly.intervals(levels) if fields.get("discrete", "").strip() == "FALSE" else levels
    size = re.fullmatch(r"\s*(\d{1,4})\s*", fields.get("numstates", ""))
    return list(map(str, range(int(size[1])))) if size else []


def _cpd(source: Source, child: Variable, parents: list[Variable], fields: dict[str, str]) -> CPD:
    if "probs" in fields:
        words, width = assembly.unbracketed(fields["probs"]), child.size - 1
        rows = (
            re.findall(r"\(([^()]*+)\)", fields["probs"])
            if len(words) == assembly.n_rows(child, parents) * width
            else []
        )
        if not (width and rows and all(len(assembly.unbracketed(row)) == width for row in rows)):
            return assembly.table(child, parents, words)
        # Old files leave out each row's last number.
        given = assembly.numbers(words, len(words), f"the table of {child}").clip(-2, 2).reshape(-1, width)
        return rounded_table(child, parents, np.column_stack([given, (1 - given.sum(axis=1)).clip(0)]))
    if "functable" not in fields:
        raise FormatError(f"{child} has no table. If it has an equation, convert that to a table in Netica.")
    # A result is a state, its position as in #2, or its level.
    levels = source.words(fields.get("levels", "")) if fields.get("discrete", "").strip() != "FALSE" else []
    names = {**dict(zip(levels, child.states)), **{f"#{i}": state for i, state in enumerate(child.states)}}
    return assembly.function(
        child, parents, [names.get(word, word) for word in source.words(fields["functable"])]
    )
