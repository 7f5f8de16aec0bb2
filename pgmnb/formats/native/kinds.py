"""What each kind of CPD stores beside its child and parents. A state is stored as its position."""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pgmnb.core.errors import FormatError
from pgmnb.core.variables import Discrete, Variable
from pgmnb.cpds import ici, operations
from pgmnb.cpds.base import CPD
from pgmnb.cpds.branching import leaf, split
from pgmnb.cpds.deterministic import Deterministic
from pgmnb.cpds.diagram import Diagram
from pgmnb.cpds.gaussian import CLG, LinearGaussian
from pgmnb.cpds.noisy import NoisyAnd, NoisyGate, NoisyMax, NoisyOr
from pgmnb.cpds.partition import Partition
from pgmnb.cpds.rules import Rules
from pgmnb.cpds.scores import Logistic, Scored, Softmax
from pgmnb.cpds.table import Table
from pgmnb.cpds.threshold import Threshold
from pgmnb.cpds.tree import Tree
from pgmnb.formats import assembly
from pgmnb.formats.native.values import at, dump, load

Entry = dict[str, Any]
Parents = list[Variable]


class Codec(NamedTuple):
    dump: Callable[[Any], Entry]
    load: Callable[[Any, Variable, Parents, Entry], CPD]


def _load_table(kind: Any, child: Variable, parents: Parents, entry: Entry) -> CPD:
    rows = np.array(entry["rows"])
    if rows.dtype.kind not in "if":
        rows = np.array(load(entry["rows"]), object)
        if any(isinstance(p, str | list | tuple | None) for p in rows.flat):
            raise FormatError(f"the table of {child} holds something that is not a number.")
    if rows.shape != (n := assembly.n_rows(child, parents), child.size):
        raise FormatError(f"the table of {child} needs {n:,} rows of {child.size} numbers.")
    return Table.from_array(child, parents, rows.reshape(*(parent.size for parent in parents), child.size))


def _dump_function(cpd: Deterministic) -> Entry:
    if (fold := cpd.custom) is not None:
        pairs = fold.combine.items() if isinstance(fold.combine, ici.Tabulated) else ()
        return {
            "operation": fold.name,
            "operands": dump(list(map(list, fold.operands))),
            "results": dump(list(map(list, fold.results.items()))),
            "combinations": dump([[*pair, result] for pair, result in pairs]),
        }
    if cpd.operation:
        return {"operation": cpd.operation}
    columns, shape = cpd.grid({})
    return {"values": np.broadcast_to(cpd.outcomes(columns), shape).ravel().tolist()}


def _function(child: Variable, parents: Parents, entry: Entry) -> Any:
    """What `Deterministic` takes."""
    if "values" in entry:
        keys = itertools.product(*(parent.states for parent in parents))
        return {key: at(child.states, code) for key, code in zip(keys, entry["values"], strict=True)}
    if "operands" not in entry:
        return str(entry["operation"])
    if entry["operation"] not in (*operations.OPERATIONS, ici.OWN):
        raise FormatError(f"{child} has the unknown operation {entry['operation']!r}.")
    table = ici.Tabulated(max, [])
    table.update({(a, b): result for a, b, result in load(entry["combinations"])})
    operands = tuple(map(tuple, load(entry["operands"])))
    if list(map(len, operands)) != [parent.size for parent in parents]:
        raise FormatError(f"{child} needs an operand for each state of each parent.")
    results = {result: child.code(at(child.states, code)) for result, code in load(entry["results"])}
    return operations.Fold(
        entry["operation"], operations.OPERATIONS.get(entry["operation"], table), operands, results
    )


def _dump_branches(cpd: Tree | Diagram) -> Entry:
    nodes = [{"test": cpd.scope[node.parent], "next": list(node.targets)} for node in cpd.nodes]
    return {
        "nodes": nodes,
        "rows": dump(cpd.rows),
        **({"names": cpd.names} if isinstance(cpd, Diagram) else {}),
    }


def _load_branches(kind: Any, child: Variable, parents: Parents, entry: Entry) -> CPD:
    rows, tested = load(entry["rows"]), {parent.name: parent for parent in parents}
    names = entry["names"] if kind is Diagram else [None] * len(rows)
    made: dict[int, Any] = {~i: leaf(*pair) for i, pair in enumerate(zip(rows, names, strict=True))}
    for i, node in reversed(list(enumerate(entry["nodes"]))):  # a node comes before those that follow it
        branches: dict[int, list[Any]] = {}
        for state, target in zip(tested[node["test"]].states, node["next"], strict=True):
            branches.setdefault(target, []).append(state)
        made[i] = split(
            tested[node["test"]], {frozenset(states): made[to] for to, states in branches.items()}
        )
    cpd: CPD = kind(child, made[0 if entry["nodes"] else -1], parents)
    if cpd.n_parameters != len(rows) * (child.size - 1):
        raise FormatError(f"the nodes of {child} do not lead to each of its rows.")
    return cpd


def _dump_rules(cpd: Rules) -> Entry:
    return {
        "contexts": [{cpd.scope[i]: sorted(codes) for i, codes in box.items()} for box in cpd.boxes],
        "rows": dump(cpd.rows),
    }


def _load_rules(kind: Any, child: Variable, parents: Parents, entry: Entry) -> CPD:
    named = {parent.name: parent for parent in parents}
    contexts = (
        {named[name]: [at(named[name].states, code) for code in codes] for name, codes in context.items()}
        for context in entry["contexts"]
    )
    return Rules(child, zip(contexts, load(entry["rows"]), strict=True), parents)


def _dump_partition(cpd: Partition) -> Entry:
    return {"blocks": dump(list(cpd.block.child.states)), **_dump_function(cpd.block), "rows": dump(cpd.rows)}


def _load_partition(kind: Any, child: Variable, parents: Parents, entry: Entry) -> CPD:
    block = Discrete("block", load(entry["blocks"]))
    return Partition(
        child,
        parents,
        _function(block, parents, entry),
        dict(zip(block.states, load(entry["rows"]), strict=True)),
    )


def _dump_gate(cpd: NoisyGate) -> Entry:
    return {
        **({"levels": cpd.levels} if isinstance(cpd, NoisyMax) else {}),
        "active": cpd.active,
        "rows": dump(cpd.rows),
    }


def _load_gate(kind: Any, child: Variable, parents: Parents, entry: Entry) -> CPD:
    *rows, leak = load(entry["rows"])
    causes = [
        (p, at(p.states, code)) for p, codes in zip(parents, entry["active"], strict=True) for code in codes
    ]
    strengths: dict[Variable, dict[Any, Any]] = {parent: {} for parent in parents}
    for (parent, state), row in zip(causes, rows, strict=True):
        strengths[parent][state] = row
    order = [[at(child.states, code) for code in entry["levels"]]] if kind is NoisyMax else []
    cpd: CPD = kind(child, strengths, leak, *order)
    return cpd


def _dump_scores(cpd: Scored) -> Entry:
    places = [*((cpd.scope[i], code) for i, code in cpd.features), (None, None)]
    return {
        "terms": [[column, *places[row], dump(cpd.weights.item(row, column))] for row, column in cpd.cells]
    }


def _load_scores(kind: Any, child: Variable, parents: Parents, entry: Entry) -> CPD:
    named = {parent.name: parent for parent in parents}
    scores: dict[Any, Any] = {}
    for column, name, code, weight in load(entry["terms"]):
        score = scores.setdefault(at(child.states, column), [{}, 0])
        if name is None:
            score[1] = weight
        elif code is None:
            score[0][named[name]] = weight
        else:
            score[0].setdefault(named[name], {})[at(named[name].states, code)] = weight
    if kind is Logistic and list(scores) != [child.on]:
        raise FormatError(f"the logistic CPD of {child} scores its on state, and no other.")
    cpd: Scored = object.__new__(kind)
    Scored.__init__(
        cpd, child, scores, parents
    )  # the two kinds' own constructors cannot fix the parents' order
    return cpd


def _dump_line(cpd: LinearGaussian) -> Entry:
    intercept, weights, spread = cpd.names_in(0)
    numbers = {name: parameter.value for name, parameter in cpd.parameters.items()}
    by_parent = {parent.name: numbers[str(name)] for parent, name in zip(cpd.parents, weights)}
    return {"intercept": numbers[intercept], "weights": by_parent, spread: numbers[spread]}


def _load_line(kind: Any, child: Variable, parents: Parents, entry: Entry) -> LinearGaussian:
    named = {parent.name: parent for parent in parents}
    weights = {named[name]: weight for name, weight in entry["weights"].items()}
    return LinearGaussian(
        child, weights, intercept=entry["intercept"], sd=entry.get("sd"), var=entry.get("var")
    )


def _load_clg(kind: Any, child: Variable, parents: Parents, entry: Entry) -> CPD:
    switches = [parent for parent in parents if parent.discrete]
    cases = [_load_line(kind, child, parents, case) for case in entry["cases"]]
    cpd = CLG(
        child, dict(zip(itertools.product(*(p.states for p in switches)), cases, strict=True)), switches
    )
    # The continuous parents' order is that of the cases as they were typed, which the file does not keep.
    same = set(cpd.parents) == set(parents) and parents[: len(switches)] == switches
    return cpd._replace(parents=tuple(parents), scope=(*map(str, parents), child.name)) if same else cpd


def _load_link(kind: Any, child: Variable, parents: Parents, entry: Entry) -> CPD:
    (total,) = parents
    return ici.Link(child, total, dict(zip(total.states, load(entry["rows"]), strict=True)).get)


CODECS: dict[type, Codec] = {
    Table: Codec(lambda cpd: {"rows": dump(cpd.rows)}, _load_table),
    Deterministic: Codec(
        _dump_function,
        lambda _, child, parents, e: Deterministic(child, parents, _function(child, parents, e)),
    ),
    **dict.fromkeys([Tree, Diagram], Codec(_dump_branches, _load_branches)),
    Rules: Codec(_dump_rules, _load_rules),
    Partition: Codec(_dump_partition, _load_partition),
    **dict.fromkeys([NoisyOr, NoisyAnd, NoisyMax], Codec(_dump_gate, _load_gate)),
    **dict.fromkeys([Logistic, Softmax], Codec(_dump_scores, _load_scores)),
    LinearGaussian: Codec(_dump_line, _load_line),
    CLG: Codec(lambda cpd: {"cases": list(map(_dump_line, cpd.cases))}, _load_clg),
    Threshold: Codec(
        lambda cpd: {"cuts": dump([parameter.value for parameter in cpd.parameters.values()])},
        lambda _, child, parents, entry: Threshold(child, at(parents, 0), load(entry["cuts"])),
    ),
    ici.Link: Codec(lambda cpd: {"rows": dump(cpd.table)}, _load_link),
}
