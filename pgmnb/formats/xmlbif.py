"""XMLBIF 0.3, as JavaBayes, Weka, AIspace, pgmpy and pyAgrum write it."""

import re
from collections.abc import Iterator
from html import escape
from xml.etree.ElementTree import Element

from pgmnb.core.errors import FormatError, listing
from pgmnb.core.variables import Discrete
from pgmnb.formats import assembly, elements, export
from pgmnb.network import Network

_WEKA = r"'\\'(.+)\\''"  # Weka wraps an interval in two layers of quotes


def read(root: Element) -> Network:
    if len(networks := root.findall("network")) != 1:
        raise FormatError(f"it holds {len(networks)} networks, and should hold one.")
    model = assembly.Assembly()
    if unknown := {part.tag for part in networks[0]} - {"name", "property", "variable", "definition"}:
        raise FormatError(
            f"<{listing(sorted(unknown)).upper()}> is not part of XMLBIF 0.3, the version that pgmnb reads."
        )
    for part in networks[0].findall("variable"):
        name, kind = _one(part, "name"), part.get("TYPE", part.get("type", "nature")).lower()
        if kind in ("decision", "utility"):
            raise FormatError(f"{name} {assembly.INFLUENCE.format(kind)}")
        model.declare(
            Discrete(name, [re.sub(f"^{_WEKA}$", r"\1", state) for state in elements.texts(part, "outcome")])
        )
    for part in networks[0].findall("definition"):
        child, *parents = model.find([_one(part, "for"), *elements.texts(part, "given")])
        model.add(assembly.table(child, parents, elements.words(part, "table")))
    return model.network()


def _one(element: Element, tag: str) -> str:
    if len(found := elements.texts(element, tag)) != 1:
        raise FormatError(
            f"a <{element.tag.upper()}> needs one <{tag.upper()}>, and has {listing(found) or 'none'}."
        )
    return found[0]


def write(network: Network) -> Iterator[str]:
    export.require_writable(network, "XMLBIF", r"\S(.*\S)?", rf"(?!{_WEKA}$)\S(.*\S)?")
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<BIF VERSION="0.3">\n<NETWORK>\n<NAME>unknown</NAME>'
    for variable in network.variables.values():
        yield f'<VARIABLE TYPE="nature">\n  <NAME>{escape(variable.name)}</NAME>'
        yield from (f"  <OUTCOME>{escape(str(state))}</OUTCOME>" for state in variable.states)
        yield "</VARIABLE>"
    for cpd in network:
        yield f"<DEFINITION>\n  <FOR>{escape(cpd.child.name)}</FOR>"
        yield from (f"  <GIVEN>{escape(parent.name)}</GIVEN>" for parent in cpd.parents)
        yield f"  <TABLE>{' '.join(export.lines(cpd.table))}</TABLE>\n</DEFINITION>"
    yield "</NETWORK>\n</BIF>"
