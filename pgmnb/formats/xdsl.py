"""GeNIe's XDSL, whose noisy-MAX and deterministic nodes keep their structure."""

import re
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

import numpy as np

from pgmnb.core.errors import FormatError
from pgmnb.core.variables import Discrete, Variable
from pgmnb.cpds.noisy import NoisyGate, NoisyMax
from pgmnb.cpds.rounding import unrounded
from pgmnb.formats import assembly, elements, export
from pgmnb.network import Network


def read(root: Element, text: str) -> Network:
    # aGrUM lists the parents as GeNIe does, but lets the first vary fastest. GeNIe drops both marks when it saves.
    apps = " ".join(genie.get("app", "") for genie in root.iter("genie"))
    agrum = (
        "agrum" in apps.lower()
        if apps
        else bool(re.search(r"<!--[^>]{0,60}created by (py)?agrum", text[:999], re.IGNORECASE))
    )
    model, nodes = assembly.Assembly(), [node for group in root.findall("nodes") for node in group]
    for node in nodes:
        model.declare(_variable(node))
    for group in root.findall("dynamic"):
        for node in group:
            raise FormatError(f"{node.get('id')} {assembly.DYNAMIC}")
    for node in nodes:
        child, *parents = model.find([node.get("id", ""), *elements.words(node, "parents")])
        if node.tag == "noisymax":
            model.add(_noisy_max(child, parents, node))
        elif node.tag == "deterministic":
            model.add(assembly.function(child, parents, elements.words(node, "resultingstates")))
        else:
            table = assembly.table(
                child, parents[:: -1 if agrum else 1], elements.words(node, "probabilities")
            )
            model.add(assembly.reversed_parents(table) if agrum else table)
    return model.network()


def _variable(node: Element) -> Variable:
    name = node.get("id", "")
    if node.tag in ("decision", "utility", "mau"):
        raise FormatError(
            f"{name} {assembly.INFLUENCE.format('decision' if node.tag == 'decision' else 'utility')}"
        )
    if node.tag not in ("cpt", "noisymax", "deterministic"):
        raise FormatError(
            f"{name} is a node of the type <{node.tag}>. pgmnb reads cpt, noisymax and deterministic nodes."
        )
    if "dynamic" in node.attrib:
        raise FormatError(f"{name} {assembly.DYNAMIC}")
    states = [state.get("id", "") for state in node.findall("state")]
    if not all(states):
        unnamed = assembly.intervals(elements.words(node, "intervals"))
        if len(unnamed) != len(states):
            raise FormatError(f"{name} has a state with no id and no interval.")
        states = [state or interval for state, interval in zip(states, unnamed)]
    return Discrete(name, states)


def _noisy_max(child: Variable, parents: list[Variable], node: Element) -> NoisyMax:
    """The child's states run from strongest to absent. Each parent's rows follow its `strengths`, then the leak."""
    n = sum(parent.size for parent in parents)
    order = elements.words(node, "strengths") or [
        str(code) for parent in parents for code in range(parent.size)
    ]
    found = assembly.numbers(
        elements.words(node, "parameters"), (n + 1) * child.size, f"the noisy-MAX of {child}"
    )
    rows, start = unrounded(found.reshape(-1, child.size)).tolist(), 0
    strengths = []
    for parent in parents:
        own = order[start : start + parent.size]
        if len(order) != n or set(own) != set(map(str, range(parent.size))):
            raise FormatError(f"the strengths of {child} must list each state of {parent} once.")
        effects = {parent.states[int(code)]: row for code, row in zip(own, rows[start : start + parent.size])}
        if rows[start + parent.size - 1] == [0] * (child.size - 1) + [1]:
            effects.popitem()  # the parent's absent state
        strengths.append((parent, effects))
        start += parent.size
    if len(dict(strengths)) < len(parents):
        raise FormatError(f"{child} has a parent twice.")
    return NoisyMax(child, dict(strengths), rows[-1], child.states[::-1])


def write(network: Network) -> Iterator[str]:
    ranges = {name: ends for name, variable in network.variables.items() if (ends := _ends(variable))}
    export.require_writable(network, "XDSL", r"[^\W\d]\w*", r"\w+", unnamed=ranges)
    gates = {
        name: cpd
        for name, cpd in network.cpds.items()
        if isinstance(cpd, NoisyGate) and _has_absent_states(cpd) and name not in ranges
    }
    # The format ranks a gate's states by their order, so that order may have to change.
    order = {
        n: list(gates[n].levels[::-1] if n in gates else range(v.size)) for n, v in network.variables.items()
    }
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<smile version="1.0" id="Network">\n  <nodes>'
    for cpd in network.ancestral(network.variables):  # GeNIe needs parents first
        name, states = cpd.child.name, cpd.child.states
        if name in gates:
            tag, parts = "noisymax", _gate(gates[name], order)
        else:
            table = cpd.table[np.ix_(*(order[member] for member in cpd.scope))]
            tag, parts = "cpt", {"probabilities": " ".join(export.lines(table))}
            if cpd.deterministic and name not in ranges:
                results = " ".join(str(states[code]) for code in np.ravel(table.argmax(axis=-1)))
                tag, parts = "deterministic", {"resultingstates": results}
        yield f'    <{tag} id="{name}">'
        yield from (f'      <state id="{"" if name in ranges else states[code]}" />' for code in order[name])
        parts = {"intervals": " ".join(ranges.get(name, ())), "parents": " ".join(cpd.scope[:-1]), **parts}
        yield from (f"      <{part}>{content}</{part}>" for part, content in parts.items() if content)
        yield f"    </{tag}>"
    yield '  </nodes>\n  <extensions>\n    <genie version="1.0" app="pgmnb" name="Network">'
    yield from _drawing(network)
    yield "    </genie>\n  </extensions>\n</smile>"


def _ends(variable: Variable) -> list[str]:
    """The ends of the intervals, if the states are named after them as `read` does it."""
    names = list(map(str, variable.states))
    ends = [name.partition("..")[0] for name in names[:1]] + [name.partition("..")[2] for name in names]
    numeric = all(re.fullmatch(r"-?(inf|\d+(\.\d+)?(e[-+]?\d+)?)", end) for end in ends)
    return ends if numeric and assembly.intervals(ends) == names else []


def _has_absent_states(gate: NoisyGate) -> bool:
    return all(len(codes) < parent.size for parent, codes in zip(gate.parents, gate.active))


def _gate(gate: NoisyGate, order: Mapping[str, list[int]]) -> dict[str, str]:
    strengths, rows = [], []
    for parent, active, noise in zip(gate.parents, gate.active, gate.noise()):
        codes = sorted(range(parent.size), key=lambda code: code not in active)
        strengths += [order[parent.name].index(code) for code in codes]
        rows += list(noise[codes])
    table = np.array([*rows, gate.rows[-1]])[:, order[gate.child.name]]
    return {"strengths": " ".join(map(str, strengths)), "parameters": " ".join(export.lines(table))}


def _drawing(network: Network) -> Iterator[str]:
    """A row for each generation, or GeNIe would pile the nodes in one corner."""
    depth: dict[str, int] = {}
    filled: dict[int, int] = {}
    for cpd in network.ancestral(network.variables):
        name = cpd.child.name
        row = depth[name] = max((depth[parent] + 1 for parent in cpd.scope[:-1]), default=0)
        filled[row] = filled.get(row, 0) + 1
        x, y = 140 * filled[row] - 100, 100 * row + 40
        yield (
            f'      <node id="{name}"><name>{name}</name><interior color="e6f0fa" /><outline color="3b82c9" />'
            f'<font color="000000" name="Arial" size="8" /><position>{x} {y} {x + 110} {y + 50}</position></node>'
        )
