"""The Bayesian Interchange Format, as bnlearn, pgmpy, pyAgrum and JavaBayes write it."""

import itertools
import math
import re

import numpy as np

from pgmnb.core.errors import FormatError, ModelError, count, not_found
from pgmnb.core.numbers import Array
from pgmnb.core.variables import Discrete, Variable
from pgmnb.cpds.base import check_table_size
from pgmnb.cpds.table import Table
from pgmnb.formats.rounding import rounded_table
from pgmnb.network import Network

_QUOTED = r'"[^"\n]*+"'
_COMMENT = re.compile(rf"({_QUOTED})|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_PLAIN = rf'(?:[^{{}}"]++|{_QUOTED})*+'
_BLOCK = re.compile(
    rf"\s*+(network|variable|probability)\b({_PLAIN})\{{({_PLAIN}(?:\{{{_PLAIN}\}}{_PLAIN})*+)\}}\s*+;?"
)
_PROPERTY = re.compile(
    rf'({_QUOTED})|(?:^|(?<=;))[ \t]*+(property\s(?:[^;"\n]++|{_QUOTED})*+;?)', re.MULTILINE
)
_TYPE = re.compile(rf"\s*type\s+discrete\s*\[\s*(\d+)\s*\]\s*\{{({_PLAIN})\}}\s*;?\s*")
_WORD = re.compile(rf'{_QUOTED}|[^\s,|"]+')
_ITEM = re.compile(rf'{_QUOTED}|[^\s,"][^,"]*')


def read(text: str) -> Network:
    if "//" in text or "/*" in text:  # keep the line breaks, for the line numbers in errors
        text = _COMMENT.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), text)
    blocks, at = [], 0
    while block := _BLOCK.match(text, at):
        blocks.append(block)
        at = block.end()
    if rest := text[at:].lstrip():
        line = text.count("\n", 0, len(text) - len(rest)) + 1
        raise FormatError(
            f"line {line}: expected a whole network, variable or probability block at {rest[:30]!r}."
        )

    variables: dict[str, Variable] = {}
    tables: dict[str, Table] = {}
    for block in sorted(blocks, key=lambda block: block[1] == "probability"):
        try:
            if block[1] == "variable":
                variable = _variable(block[2], _without_properties(block[3]))
                if variables.setdefault(variable.name, variable) is not variable:
                    raise FormatError(f"the variable {variable} is declared twice.")
            elif block[1] == "probability":
                table = _table(block[2], _without_properties(block[3]), variables)
                if tables.setdefault(table.child.name, table) is not table:
                    raise FormatError(f"{table.child} has two probability blocks.")
        except (FormatError, ModelError) as error:
            line = text.count("\n", 0, block.start(1)) + 1
            raise FormatError(f"line {line}: {error}") from None
    if missing := [name for name in variables if name not in tables]:
        raise FormatError(f"{missing[0]} has no probability block.")
    return Network(tables[name] for name in variables)


def _without_properties(body: str) -> str:
    def drop(match: re.Match[str]) -> str:
        if match[2] and match[2].replace('"', " ").split()[1:2] == ["function"]:
            raise FormatError(f"{match[2]!r} changes what the rows mean, and is not supported.")
        return match[1] or ""

    return _PROPERTY.sub(drop, body) if "property" in body else body


def _names(text: str, expected: int | None = None) -> list[str]:
    """Names split at spaces and commas or, if that gives too many, at commas alone."""
    found = _WORD.findall(text)
    if expected is not None and len(found) != expected:
        found = _ITEM.findall(text)
    return [name.strip().strip('"') for name in found]


def _variable(head: str, body: str) -> Variable:
    name = head.strip().strip('"')
    if not (match := _TYPE.fullmatch(body)):
        raise FormatError(f"{name} needs 'type discrete [ n ] {{ states }};'.")
    states = _names(match[2], int(match[1]))
    if len(states) != int(match[1]):
        raise FormatError(f"{name} declares {count(int(match[1]), 'state')} and lists {len(states)}.")
    return Discrete(name, states)


def _table(head: str, body: str, variables: dict[str, Variable]) -> Table:
    inside = head.strip().removeprefix("(").removesuffix(")")
    names = _names(inside)
    if not variables.keys() >= set(names):
        names = _names(inside.replace("|", ","), -1)
    for name in names or [""]:
        if name not in variables:
            raise not_found("The file", "variable", name, variables)
    child, *parents = (variables[name] for name in names)
    check_table_size(child, parents)
    n_rows = math.prod(parent.size for parent in parents)

    *statements, tail = body.split(";")
    if tail.strip():
        raise FormatError(f"the table of {child} lacks a ';' after {tail.strip()[-30:]!r}.")
    labels, numbers, special = [], [], {}
    for statement in statements:
        label, bracket, values = statement.rpartition(")")
        if bracket:
            labels.append(label)
            numbers.append(values)
        elif words := statement.split(None, 1):
            if words[0] not in ("table", "default") or words[0] in special:
                raise FormatError(f"the table of {child} has an unexpected {words[0][:30]!r}.")
            special[words[0]] = "".join(words[1:])

    rows, filled = np.empty((n_rows, child.size)), np.zeros(n_rows, int)
    if "default" in special:
        rows[:] = _numbers([special["default"]], child.size, f"the default row of {child}")
    if "table" in special:  # the child varies slowest
        rows[:] = _numbers([special["table"]], rows.size, f"the table of {child}").reshape(child.size, -1).T
        filled += 1
    if labels:
        index = _row_numbers(labels, child, parents)
        rows[index] = _numbers(numbers, child.size, f"a row of {child}")
        filled += np.bincount(index, minlength=n_rows)
    if (wrong := (filled > 1) | ((filled == 0) & ("default" not in special))).any():
        codes = np.unravel_index(row := wrong.argmax(), [parent.size for parent in parents] or [1])
        states = ", ".join(parent.states[code] for parent, code in zip(parents, codes))
        raise FormatError(f"the table of {child} {'repeats' if filled[row] else 'lacks'} the row ({states}).")
    return rounded_table(child, parents, rows)


def _row_numbers(labels: list[str], child: Variable, parents: list[Variable]) -> list[int]:
    keys = itertools.product(*(parent.states for parent in parents))
    usual = {f"({', '.join(key)}": row for row, key in enumerate(keys)}
    index = []
    for label in map(str.strip, labels):
        if (row := usual.get(label)) is None:
            states = _names(label[1:], len(parents))
            if not label.startswith("(") or len(states) != len(parents):
                raise FormatError(
                    f"the row {label[:60]}) of {child} needs {count(len(parents), 'parent state')}."
                )
            row = 0
            for parent, state in zip(parents, states):
                row = row * parent.size + parent.code(state)
        index.append(row)
    return index


def _numbers(rows: list[str], width: int, what: str) -> Array:
    # A marker after each row lets one split of the whole text still check every row's length.
    words = (" ; ".join(rows) + " ;").replace(",", " ").split()
    if len(words) != len(rows) * (width + 1) or words[width :: width + 1].count(";") != len(rows):
        found = next(n for row in rows if (n := len(row.replace(",", " ").split())) != width)
        raise FormatError(f"{what} has {count(found, 'number')}, and needs {width}.")
    del words[width :: width + 1]
    try:
        return np.array(words, dtype=float).reshape(-1, width)
    except ValueError as error:
        raise FormatError(f"{what}: {error}.") from None
