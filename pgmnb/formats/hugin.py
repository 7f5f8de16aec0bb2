"""Hugin's NET language, which SamIam, UnBBayes, bnlearn and pyAgrum also write."""

import itertools
import math
import re
from collections.abc import Iterator

from pgmnb.core.errors import FormatError, PgmnbError, count
from pgmnb.core.variables import Continuous, Discrete, Variable
from pgmnb.cpds.base import CPD
from pgmnb.cpds.gaussian import CLG, Gaussian, LinearGaussian
from pgmnb.formats import assembly, export
from pgmnb.formats.braces import PERCENT, Block, Source
from pgmnb.network import Network

_NUMBER = r"(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"
_TERM = re.compile(
    rf"\s*+([-+\s]*+)(?:({_NUMBER})(?:\s*+\*\s*+(\w++))?|(\w++)(?:\s*+\*\s*+({_NUMBER}))?)\s*+(?=[-+]|$)"
)
_NORMAL = re.compile(r"normal\s*+\(([^(),]*+),([^(),]*+)\)")
_KEYWORDS = "net|node|potential|discrete|continuous|decision|utility|function|class|instance|temporal|normal"


def read(text: str) -> Network:
    source, model, potentials = Source(text, PERCENT), assembly.Assembly(), []
    blocks = source.blocks
    if len(blocks) == 1 and blocks[0].head.split()[:1] == ["class"]:
        blocks = blocks[0].blocks
    try:
        for block in blocks:
            words = source.words(block.head)
            if block.blocks:
                raise FormatError(
                    "a class or block inside another is not supported. Save the network unfolded."
                )
            if words[:1] == ["potential"] and len(words) > 1:
                potentials.append((block, words[1:]))
            elif words != ["net"]:
                model.declare(_variable(source, words, block))
        for block, (child, *parents) in potentials:
            if parents and not re.match(r"potential\s*\(\s*[^\s|]+\s*\|", block.head):
                raise FormatError(f"the potential of {child} is over several variables, or lacks its '|'.")
            model.add(_cpd(model.find([child])[0], model.find(parents), block))
    except PgmnbError as error:
        raise source.error(block, error) from None
    return model.network()


def _variable(source: Source, head: list[str], block: Block) -> Variable:
    *kind, name = head or [""]
    if other := {"decision", "utility"}.intersection(kind):
        raise FormatError(f"{name} {assembly.INFLUENCE.format(*other)}")
    if "temporal" in kind or re.search(r"\btemporal\w*\s*=", block.body):
        raise FormatError(f"{name} {assembly.DYNAMIC}")
    if kind == ["continuous", "node"]:
        return Continuous(name)
    if kind not in (["node"], ["discrete", "node"]):
        raise FormatError(
            f"{' '.join(head)[:40]!r} is not a chance node or a potential, and is not supported."
        )
    given = block.attributes("states", "state_values")
    states, values = (source.words(given.get(key, "")) for key in ("states", "state_values"))
    if not any(states):
        fits = {len(values) - 1: assembly.intervals(values), len(values): values}
        states = fits.get(len(states), list(map(str, range(len(states)))))
    return Discrete(name, states)


def _cpd(child: Variable, parents: list[Variable], block: Block) -> CPD:
    if "data" not in (given := block.attributes("data", "model_data")):
        raise FormatError(f"{child} has {'an expression, and ' * bool(given)}no table.")
    if child.discrete:
        return assembly.table(child, parents, assembly.unbracketed(given["data"]))
    switches, inputs = ([p for p in parents if p.discrete is discrete] for discrete in (True, False))
    normals, needed = _NORMAL.findall(given["data"]), math.prod(p.size for p in switches)
    if len(normals) != needed or assembly.unbracketed(_NORMAL.sub("", given["data"])):
        raise FormatError(f"{child} needs {count(needed, 'case')} of the form normal ( mean, variance ).")
    cases = [_normal(child, inputs, mean, variance) for mean, variance in normals]
    if not switches:
        return cases[0]
    return CLG(child, dict(zip(itertools.product(*(p.states for p in switches)), cases)), switches)


def _normal(child: Variable, inputs: list[Variable], mean: str, variance: str) -> LinearGaussian:
    weights, at = dict.fromkeys(["", *map(str, inputs)], 0.0), 0
    while at < len(mean) or not at:
        term = _TERM.match(mean, at)
        if not term or (name := term[3] or term[4] or "") not in weights:
            raise FormatError(
                f"the mean of {child}, {mean.strip()[:60]!r}, is not linear in its continuous parents."
            )
        weights[name] += (-1) ** term[1].count("-") * float(term[2] or term[5] or 1)
        at = term.end()
    (var,) = assembly.numbers(variance.split(), 1, f"the variance of {child}")
    return LinearGaussian(child, {p: weights[p.name] for p in inputs}, intercept=weights[""], var=var)


def write(network: Network) -> Iterator[str]:
    export.require_writable(
        network, "NET", rf"(?!(?:{_KEYWORDS})$)[A-Za-z_][A-Za-z0-9_]*", r'[^"\\]+', continuous=True
    )
    yield "net\n{\n}"
    for v in network.variables.values():
        states = " ".join(f'"{state}"' for state in v.states)
        yield f"node {v}\n{{\n  states = ({states});\n}}" if v.discrete else f"continuous node {v}\n{{\n}}"
    for cpd in network:
        rows = _normals(cpd) if isinstance(cpd, Gaussian) else [f"({row})" for row in export.lines(cpd.table)]
        for size in reversed([parent.size for parent in cpd.parents if parent.discrete]):
            rows = ["(" + "\n    ".join(rows[i : i + size]) + ")" for i in range(0, len(rows), size)]
        scope = f"{cpd.child}{' | ' * bool(cpd.parents)}{' '.join(cpd.scope[:-1])}"
        yield f"potential ({scope})\n{{\n  data = {rows[0]};\n}}"


def _normals(cpd: Gaussian) -> list[str]:
    found, inputs = [], cpd.scope[len(cpd.switches) : -1]
    for case, (intercept, weights, sd) in enumerate(zip(*(part.tolist() for part in cpd.linear_form))):
        spread = cpd.names_in(case)[2]
        var = cpd.parameters[spread].value if spread.startswith("var") else sd**2
        terms = "".join(f" {'-' if w < 0 else '+'} {abs(w)!r} * {name}" for w, name in zip(weights, inputs))
        found.append(f"normal ( {intercept!r}{terms}, {var!r} )")
    return found
