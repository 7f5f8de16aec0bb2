"""Networks, conditional networks and lone CPDs: a list of variables, and CPDs that name them."""

from collections.abc import Iterable
from typing import Any

from pgmnb.core.errors import FormatError, PgmnbError
from pgmnb.core.variables import Variable
from pgmnb.cpds.base import CPD
from pgmnb.cpds.collection import CPDSet
from pgmnb.cpds.encapsulated import ConditionalNetwork, Encapsulated
from pgmnb.cpds.ici import ICI
from pgmnb.formats.assembly import Assembly
from pgmnb.formats.native import kinds, values
from pgmnb.network import Network

MODELS = ("Network", "ConditionalNetwork", "CPD")
Entry = dict[str, Any]


def dump(model: CPD | CPDSet) -> Entry:
    if isinstance(model, CPD):
        return {"model": "CPD", **_dump_parts([*model.parents, model.child], [model])}
    parts = {**_dump_parts(model.variables.values(), model), "groups": model.groups}
    if isinstance(model, ConditionalNetwork):
        ends = {"inputs": list(map(str, model.inputs)), "outputs": list(map(str, model.outputs))}
        return {"model": "ConditionalNetwork", "name": model.name, **ends, **parts}
    return {"model": "Network", **parts, "hidden": sorted(model.hidden)}


def _dump_parts(variables: Iterable[Variable], cpds: Iterable[CPD]) -> Entry:
    entries = []
    for cpd in cpds:
        kind = type(cpd)
        if kind not in (Encapsulated, ICI, *kinds.CODECS):
            raise FormatError(
                f"{cpd.label} is a {kind.__name__}, whose code a file cannot hold. To save its values, "
                "put its to_table() in its place with with_cpds()."
            )
        own = {"inside": dump(cpd.inside)} if cpd.inside else kinds.CODECS[kind].dump(cpd)
        entries.append(
            {"kind": kind.__name__, "child": cpd.child.name, "parents": list(cpd.scope[:-1]), **own}
        )
    return {"variables": list(map(values.dump_variable, variables)), "cpds": entries}


def load(entry: Entry) -> Any:
    scope = Assembly()
    for variable in entry["variables"]:
        scope.declare(values.load_variable(variable))
    cpds = [_load_cpd(own, scope) for own in entry["cpds"]]
    if entry["model"] == "CPD":
        (cpd,) = cpds
        return cpd
    model: CPDSet
    if entry["model"] == "Network":
        model = Network(cpds, entry.get("hidden", []))
    else:
        model = ConditionalNetwork(
            scope.find(entry["inputs"]), scope.find(entry["outputs"]), cpds, str(entry["name"])
        )
    if missing := scope.variables.keys() - model.variables.keys():
        raise FormatError(f"{min(missing)} has no CPD.")
    groups = {name: tuple(map(str, group)) for name, group in entry.get("groups", {}).items() if group}
    scope.find(list(groups))
    return model._replace(groups=groups)


def _load_cpd(entry: Entry, scope: Assembly) -> CPD:
    child, *parents = scope.find([entry["child"], *entry["parents"]])
    known = {kind.__name__: kind for kind in (Encapsulated, ICI, *kinds.CODECS)}
    if entry["kind"] not in known:
        raise FormatError(f"{child} is of the unknown kind {entry['kind']!r}.")
    try:
        if (kind := known[entry["kind"]]) in kinds.CODECS:
            cpd = kinds.CODECS[kind].load(kind, child, parents, entry)
        else:  # an ICI is its inside; its constructor only builds that
            inside, cpd = load(entry["inside"]), object.__new__(kind)
            Encapsulated.__init__(cpd, child, parents, [CPDSet(inside, inside.inputs, inside.groups)])
    except PgmnbError:
        raise
    except KeyError as error:
        raise FormatError(f"the CPD of {child} lacks {error}.") from None
    except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError) as error:
        raise FormatError(f"the CPD of {child} is malformed ({error}).") from None
    if list(cpd.parents) != parents:
        raise FormatError(f"the CPD of {child} does not use the parents that it lists.")
    return cpd
