"""The Bayesian Interchange Format, as bnlearn, pgmpy, pyAgrum and JavaBayes write it."""

import itertools
import re
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from pgmnb.core.errors import FormatError, PgmnbError, count, listing
from pgmnb.core.numbers import Array
from pgmnb.core.variables import Discrete, Variable
from pgmnb.cpds.base import CPD
from pgmnb.cpds.noisy import NoisyMax
from pgmnb.cpds.rounding import rounded_table, unrounded
from pgmnb.cpds.table import Table
from pgmnb.formats import assembly, export
from pgmnb.formats.braces import SLASHES, Block, Source
from pgmnb.network import Network

_HEAD = re.compile(r"(network|variable|probability)\b\s*(.*)", re.DOTALL)
_PROPERTY = re.compile(r"(?:^|(?<=;))[ \t]*+property\s([^;\n]*+);?", re.MULTILINE)  # some lack the ';'
_TYPE = re.compile(r"(?:^|\s)type\s+discrete\s*\[\s*(\d{1,9})\s*\]$")
_BARE = r'(?!.*/[/*])[^\s,;{}()\[\]|"]+'


def read(text: str) -> Network:
    source, model, tables = Source(text, SLASHES), assembly.Assembly(), []
    try:
        for block in source.blocks:
            if not (head := _HEAD.fullmatch(block.head)):
                raise FormatError(
                    f"expected network, variable or probability at {source.plain(block.head)[:30]!r}."
                )
            if head[1] == "variable":
                model.declare(_variable(source, source.plain(head[2]), block))
            elif head[1] == "probability":
                tables.append((block, head[2]))
        for block, scope in tables:
            model.add(_cpd(source, _scope(source, scope, model), block))
    except PgmnbError as error:
        raise source.error(block, error) from None
    if any(isinstance(cpd, NoisyMax) for cpd in model.cpds.values()):
        _fill_unconnected(model)
    return model.network()


def _fill_unconnected(model: assembly.Assembly) -> None:
    """The dialect with `function max` has no block for a variable that was never connected to anything."""
    if loose := model.variables.keys() - {name for cpd in model.cpds.values() for name in cpd.scope}:
        warnings.warn(
            f"With no table and no arcs in the file, {listing(sorted(loose))} is uniform.", stacklevel=4
        )
        for name in loose:
            model.add(Table(model.variables[name]))


def _names(source: Source, text: str, expected: int | None = None) -> list[str]:
    """Names split at spaces and commas or, if that gives too many, at commas alone."""
    found = text.replace(",", " ").split()
    if expected is not None and len(found) != expected:
        found = [name.strip() for name in text.split(",") if name.strip()]
    return list(map(source.plain, found)) if '"' in text else found


def _variable(source: Source, name: str, block: Block) -> Variable:
    size = _TYPE.search(block.blocks[0].head) if len(block.blocks) == 1 else None
    if not size:
        raise FormatError(f"{name} needs 'type discrete [ n ] {{ states }};'.")
    states = _names(source, block.blocks[0].body, int(size[1]))
    if len(states) != int(size[1]):
        raise FormatError(f"{name} declares {count(int(size[1]), 'state')} and lists {len(states)}.")
    return Discrete(name, states)


def _scope(source: Source, head: str, model: assembly.Assembly) -> list[Variable]:
    inside = head.removeprefix("(").removesuffix(")").replace("|", ",")
    names = _names(source, inside)
    if not all(map(model.variables.__contains__, names)):
        names = _names(source, inside, -1)
    return model.find(names or [""])


def _cpd(source: Source, scope: list[Variable], block: Block) -> CPD:
    (child, *parents), body, functions = scope, block.body, []
    if "property" in body:
        said = (source.plain(text).replace("=", " ").split() for text in _PROPERTY.findall(body))
        functions = [words[1:] for words in said if words[:1] == ["function"]]
        body = _PROPERTY.sub("", body)
    *statements, tail = body.split(";")
    if tail.strip() or block.blocks:
        raise FormatError(f"the table of {child} lacks a ';' after {tail.strip()[-30:]!r}.")
    labels, values, special = [], [], {}
    for statement in statements:
        label, bracket, row = statement.rpartition(")")
        if bracket:
            labels.append(label.lstrip())
            values.append(row)
        elif words := statement.replace(",", " ").split():
            if words[0] not in ("table", "default") or words[0] in special:
                raise FormatError(f"the table of {child} has an unexpected {words[0][:30]!r}.")
            special[words[0]] = words[1:]
    if functions and parents:
        if functions != [["max"]] or special:
            raise FormatError(f"{child} has a function other than 'max' with a row for each cause.")
        return _noisy_max(
            child, parents, [_codes(source, label, child, parents) for label in labels], _rows(values, child)
        )

    n_rows = assembly.n_rows(child, parents)
    if not special and len(labels) == n_rows and (order := _usual_order(labels, parents)) is not None:
        return rounded_table(child, parents, _rows(values, child)[order])
    if special.keys() == {"table"} and not labels:  # the child varies slowest
        flat = assembly.numbers(special["table"], n_rows * child.size, f"the table of {child}")
        return rounded_table(child, parents, flat.reshape(child.size, -1).T)
    if "table" in special:
        raise FormatError(f"{child} has both a whole table and single rows.")
    rows, shape = np.empty((n_rows, child.size)), [parent.size for parent in parents] or [1]
    if special:
        rows[:] = assembly.numbers(special["default"], child.size, f"the default row of {child}")
    codes = np.array([_codes(source, label, child, parents) or [0] for label in labels], int).reshape(
        -1, len(shape)
    )
    index = np.ravel_multi_index(tuple(codes.T), shape)
    rows[index], filled = _rows(values, child), np.bincount(index, minlength=n_rows)
    if (wrong := (filled > 1) | ((filled == 0) & (not special))).any():
        states = ", ".join(
            p.states[code] for p, code in zip(parents, np.unravel_index(wrong.argmax(), shape))
        )
        raise FormatError(
            f"the table of {child} {'repeats' if filled[wrong][0] else 'lacks'} the row ({states})."
        )
    return rounded_table(child, parents, rows)


def _usual_order(labels: list[str], parents: list[Variable]) -> Any:
    """Programs list the rows with the first parent fastest, or the last. Then no label needs a look of its own."""
    written, states = "".join(labels).replace(" ", ""), [parent.states for parent in parents]
    if any(" " in state or '"' in state or "," in state or "(" in state for own in states for state in own):
        return None
    if written == "(" + "(".join(map(",".join, itertools.product(*states))):
        return slice(None)
    if written == "(" + "(".join([",".join(key[::-1]) for key in itertools.product(*states[::-1])]):
        return np.arange(len(labels)).reshape([len(own) for own in states[::-1]]).T.ravel()
    return None


def _codes(source: Source, label: str, child: Variable, parents: list[Variable]) -> list[int]:
    states = _names(source, label[1:], len(parents))
    if not label.startswith("(") or len(states) != len(parents):
        raise FormatError(f"the row {label[:60]}) of {child} needs {count(len(parents), 'parent state')}.")
    return [parent.code(state) for parent, state in zip(parents, states)]


def _rows(rows: list[str], child: Variable) -> Array:
    # A marker after each row lets one split of the whole text still check every row's length.
    words, width = " ; ".join([*rows, ""]).replace(",", " ").split(), child.size
    if len(words) != len(rows) * (width + 1) or words[width :: width + 1].count(";") != len(rows):
        for row in rows:
            assembly.numbers(row.replace(",", " ").split(), width, f"a row of {child}")
    del words[width :: width + 1]
    return assembly.numbers(words, len(words), f"a row of {child}").reshape(-1, width)


def _noisy_max(child: Variable, parents: list[Variable], labels: list[list[int]], rows: Array) -> NoisyMax:
    """First states are off. The row of all of them is the leak, and each other row is one cause's own effect."""
    given = {}
    for codes, row in zip(labels, unrounded(rows).tolist()):
        given[tuple((i, code) for i, code in enumerate(codes) if code)] = row
    needed = [(), *(((i, code),) for i, parent in enumerate(parents) for code in range(1, parent.size))]
    if len(labels) != len(needed) or given.keys() != set(needed):
        raise FormatError(f"{child} is a max, so it needs one row for the leak and one for each cause alone.")
    strengths = {p: {p.states[c]: given[((i, c),)] for c in range(1, p.size)} for i, p in enumerate(parents)}
    return NoisyMax(child, strengths, given[()], child.states)


def write(network: Network) -> Iterator[str]:
    """Tables only: no other reader knows `function max`, and some would take its rows for a table's."""
    export.require_writable(network, "BIF", _BARE, _BARE)
    yield "network unknown {\n}"
    for v in network.variables.values():
        yield f"variable {v} {{\n  type discrete [ {v.size} ] {{ {', '.join(map(str, v.states))} }};\n}}"
    for cpd in network:
        yield f"probability ( {cpd.child}{' | ' * bool(cpd.parents)}{', '.join(cpd.scope[:-1])} ) {{"
        rows = export.lines(cpd.table, ", ")
        for key, row in zip(itertools.product(*([*map(str, p.states)] for p in cpd.parents)), rows):
            yield f"  ({', '.join(key)}) {row};" if key else f"  table {row};"
        yield "}"
