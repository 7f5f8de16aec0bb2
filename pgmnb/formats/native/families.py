"""Families and SEMs: what builds each, and the values that its parameters have."""

from typing import Any

import numpy as np

from pgmnb.core.errors import FormatError
from pgmnb.core.parameters import Interval
from pgmnb.formats.native import networks, values
from pgmnb.mixtures.basic import Binomial, Independence
from pgmnb.mixtures.mapped import MappedFamily, NetworkFamily
from pgmnb.mixtures.mixture import Mixture
from pgmnb.sem.model import SEM

Entry = dict[str, Any]
MOST_PARAMETERS = 10**6


def _each(convert: Any, mapping: Any) -> Entry:
    return {name: convert(value) for name, value in mapping.items()}


def dump(model: Any) -> Entry:
    own: Entry
    match model:
        case Binomial():
            own = {"n": model.n, "name": model.variables[0].name}
        case Independence():
            own = {"variables": list(map(values.dump_variable, model.variables))}
        case Mixture():
            own = {"k": model.k, "base": dump(model.base)}
        case NetworkFamily():
            own = {"network": networks.dump(model.network)}
        case MappedFamily():
            ends = {
                n: values.dump([d.low, d.high]) for n, d in model.domains.items() if isinstance(d, Interval)
            }
            own = {"shape": model.shape, "formulas": values.dump(list(model.formulas)), "domains": ends}
        case _:
            tied: dict[str, list[str]] = {}
            for name, leader in model.leader.items():
                tied.setdefault(leader, [leader]).extend([name] * (name != leader))
            own = {
                "nodes": model.nodes,
                "directed": model.graph.directed,
                "bidirected": model.graph.bidirected,
                "hidden": sorted(model.hidden),
                "fixed": _each(values.dump, model.fixed),
                "tied": [group for group in tied.values() if len(group) > 1],
            }
    return {"model": type(model).__name__, **own, "values": _each(values.dump, model._values)}


def load(entry: Entry) -> Any:
    given = _each(values.load, entry["values"])
    model: Any
    match entry["model"]:
        case "Binomial":
            model = Binomial(entry["n"], name=entry["name"])
        case "Independence":
            model = Independence(*map(values.load_variable, entry["variables"]))
        case "Mixture":
            model = Mixture(load(entry["base"]), entry["k"])
            if model.k * max(len(model.base.domains), 1) > MOST_PARAMETERS:
                raise FormatError(f"the mixture has more than the limit of {MOST_PARAMETERS:,} parameters.")
        case "NetworkFamily":
            model = NetworkFamily(networks.load(entry["network"]))
        case "MappedFamily":
            table = np.array(values.load(entry["formulas"]), object)
            if not all(hasattr(formula, "free_symbols") for formula in table.flat):  # SymPy would parse text
                raise FormatError("each cell of a family must be a formula.")
            model = MappedFamily(table.reshape(entry["shape"]), _each(values.load, entry["domains"]))
        case "SEM":
            return _load_sem(entry, given)
        case unknown:
            raise FormatError(f"{unknown!r} is not a kind of model.")
    return model.with_parameters(given)


def _load_sem(entry: Entry, given: Entry) -> SEM:
    options = {key: entry[key] for key in ("bidirected", "nodes", "tied")}
    model = SEM(
        list(map(tuple, entry["directed"])),
        entry["hidden"],
        fixed=_each(values.load, entry["fixed"]),
        **options,
    )
    if unknown := given.keys() - {*model.free, *(f"1 -> {node}" for node in model.nodes)}:
        raise FormatError(f"{min(unknown)!r} is not a free parameter of the SEM.")
    # A fit may end with a variance of zero, which with_parameters would refuse.
    return model._replace(
        _values={name: model._domain(name).check(value, name) for name, value in given.items()}
    )
