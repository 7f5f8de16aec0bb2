"""The JSON of pgmpy's Gaussian example networks."""

from typing import Any

from pgmnb.core.errors import FormatError
from pgmnb.core.variables import Continuous
from pgmnb.cpds.gaussian import LinearGaussian
from pgmnb.formats import assembly
from pgmnb.network import Network


def read(document: dict[str, Any]) -> Network:
    model = assembly.Assembly()
    for name in document["nodes"]:
        model.declare(Continuous(name))
    for name, entry in document["cpds"].items():
        child, *parents = model.find([name, *entry["parents"]])
        given = {key: _one(value) for key, value in entry["coefficients"].items()}
        if given.keys() != {"(Intercept)", *entry["parents"]}:
            raise FormatError(
                f"{name} needs a coefficient for '(Intercept)' and for each parent, and no other."
            )
        weights = {parent: given[parent.name] for parent in parents}
        model.add(LinearGaussian(child, weights, intercept=given["(Intercept)"], var=_one(entry["variance"])))
    network = model.network()
    if odd := set(map(tuple, document.get("arcs", network.edges))) ^ set(network.edges):
        raise FormatError(f"the arcs and the CPDs disagree about {' -> '.join(min(odd))}.")
    return network


def _one(value: Any) -> Any:
    """R writes a number as a list of one."""
    return value[0] if isinstance(value, list) and len(value) == 1 else value
