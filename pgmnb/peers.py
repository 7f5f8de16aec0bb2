"""CPDs to and from the objects of pgmpy, pyAgrum and networkx. The first two load only when asked for."""

from importlib import import_module
from typing import Any

import numpy as np

from pgmnb.core.errors import ModelError, PgmnbError, listing
from pgmnb.core.variables import Continuous, Discrete, Variable
from pgmnb.cpds.base import CPD
from pgmnb.cpds.collection import CPDSet
from pgmnb.cpds.gaussian import LinearGaussian
from pgmnb.cpds.rounding import rounded_table
from pgmnb.cpds.table import Table


def _peer(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise PgmnbError(f"This needs {package}. Install it with: pip install {package}") from None


def _require(thing: Any, kinds: tuple[str, ...]) -> None:
    if not {base.__name__ for base in type(thing).__mro__} & set(kinds):
        raise ModelError(f"Expected a {' or a '.join(kinds)}, not a {type(thing).__name__}.")


def from_networkx(graph: Any) -> list[CPD]:
    _require(graph, ("DiGraph",))
    variables: dict[Any, Variable] = {}
    for node, data in graph.nodes(data=True):
        if data.get("cpd") is None and "states" not in data:
            raise ModelError(
                f"The node {node!r} needs a 'cpd' or a 'states' attribute. pg.learn takes a bare graph and data."
            )
        variables[node] = (
            data["cpd"].child if data.get("cpd") is not None else Discrete(str(node), data["states"])
        )
    cpds = []
    for node, child in variables.items():
        parents = [variables[parent] for parent in graph.predecessors(node)]
        cpds.append(graph.nodes[node].get("cpd") or Table(child, parents=parents))
        if set(cpds[-1].parents) != set(parents):
            raise ModelError(
                f"The graph gives {child} the parents {{{listing(parents)}}}, unlike its {cpds[-1].label}."
            )
    return cpds


def to_pgmpy(network: CPDSet) -> Any:
    network.require_numbers("pgmpy")
    models = _peer("pgmpy.models")
    if not network.has_continuous:
        peer, tabular = models.DiscreteBayesianNetwork(), _peer("pgmpy.factors.discrete").TabularCPD
        cpds = [
            tabular(
                cpd.child.name,
                cpd.child.size,
                cpd.table.astype(float).reshape(-1, cpd.child.size).T,
                list(cpd.scope[:-1]) or None,
                [parent.size for parent in cpd.parents] or None,
                {v.name: list(v.states) for v in (cpd.child, *cpd.parents)},
            )
            for cpd in network
        ]
    else:
        peer, linear, cpds = (
            models.LinearGaussianBayesianNetwork(),
            _peer("pgmpy.factors.continuous").LinearGaussianCPD,
            [],
        )
        for cpd in network:
            if not isinstance(cpd, LinearGaussian):
                raise ModelError(
                    f"pgmpy takes a network that is all discrete or all linear Gaussian, unlike {cpd.label}."
                )
            (intercept,), (weights,), (sd,) = cpd.linear_form
            cpds.append(linear(cpd.child.name, [intercept, *weights], sd, list(cpd.scope[:-1])))
    peer.add_nodes_from(network.variables)
    peer.add_edges_from(network.edges)
    peer.add_cpds(*cpds)
    peer.latents = set(network.hidden)
    return peer


def from_pgmpy(peer: Any) -> tuple[list[CPD], list[str]]:
    """The CPDs, and the hidden variables."""
    _require(peer, ("DiscreteBayesianNetwork", "LinearGaussianBayesianNetwork"))
    theirs, cpds = {cpd.variable: cpd for cpd in peer.get_cpds()}, list[CPD]()
    if missing := [node for node in peer.nodes if node not in theirs]:
        raise ModelError(f"{listing(missing)} has no CPD in the pgmpy model.")
    variables = {
        node: Continuous(str(node)) if hasattr(cpd, "beta") else Discrete(str(node), cpd.state_names[node])
        for node, cpd in theirs.items()
    }
    for node in peer.nodes:
        cpd, child = theirs[node], variables[node]
        names = cpd.variables[1:]
        if set(names) != set(peer.predecessors(node)):
            raise ModelError(f"In the pgmpy model, the CPD of {node} and the graph name different parents.")
        parents = [variables[name] for name in names]
        if not child.discrete:
            cpds.append(
                LinearGaussian(child, dict(zip(parents, cpd.beta[1:])), intercept=cpd.beta[0], sd=cpd.std)
            )
            continue
        table = np.moveaxis(np.asarray(cpd.values, float), 0, -1)
        for axis, (name, parent) in enumerate(
            zip(names, parents)
        ):  # each CPD has its own order of a parent's states
            own = list(cpd.state_names[name])
            if set(own) != set(parent.states):
                raise ModelError(
                    f"The CPD of {node} gives {name} the states {listing(own)}, not {listing(parent.states)}."
                )
            table = table.take([own.index(state) for state in parent.states], axis)
        cpds.append(rounded_table(child, parents, table.reshape(-1, child.size)))
    return cpds, list(map(str, peer.latents))


def to_pyagrum(network: CPDSet) -> Any:
    network.require_numbers("pyAgrum")
    gum = _peer("pyagrum")
    peer = gum.BayesNet()
    for variable in network.variables.values():
        if variable.size < 2:
            raise ModelError(
                f"pyAgrum's networks take discrete variables with two or more states, unlike {variable}."
            )
        peer.add(gum.LabelizedVariable(variable.name, "", list(map(str, variable.states))))
    for cpd in network:
        table = cpd.table.astype(float)
        for parent in reversed(cpd.parents):  # pyAgrum's slowest axis is the parent added last
            peer.addArc(parent.name, cpd.child.name)
        peer.cpt(cpd.child.name).fillWith(table.ravel().tolist())
    return peer


def from_pyagrum(peer: Any) -> list[CPD]:
    _require(peer, ("BayesNet",))
    theirs = [peer.variable(node) for node in sorted(peer.nodes())]
    variables = {v.name(): Discrete(v.name(), v.labels()) for v in theirs}
    cpds: list[CPD] = []
    for name, child in variables.items():
        table = peer.cpt(name)
        parents = [variables[parent] for parent in table.names[:0:-1]]
        cpds.append(rounded_table(child, parents, table.toarray().reshape(-1, child.size)))
    return cpds
