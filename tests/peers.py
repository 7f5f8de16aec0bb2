"""Our networks as the peers' objects, in double precision, for oracles and baselines."""

import itertools
import json

import pgmnb as pg


def to_pyagrum(network):
    import pyagrum as gum

    peer = gum.BayesNet()
    for variable in network.variables.values():
        peer.add(gum.LabelizedVariable(variable.name, "", [f"s{code}" for code in range(variable.size)]))
    for cpd in network:
        for parent in reversed(cpd.parents):  # pyAgrum's first axis is the parent added last
            peer.addArc(parent.name, cpd.child.name)
        peer.cpt(cpd.child.name).fillWith(cpd.table.astype(float).ravel().tolist())
    return peer


def coded(network, evidence):
    return {name: network.variables[name].states.index(state) for name, state in evidence.items()}


def possible_evidence(network, n, rng):
    """The states of n random variables in one forward sample."""
    codes = {}
    for name in network.rank:
        cpd = network[name]
        codes[name] = rng.choices(
            range(cpd.child.size), cpd.probabilities([codes[p.name] for p in cpd.parents])
        )[0]
    return {name: network.variables[name].states[codes[name]] for name in rng.sample(list(codes), n)}


def gaussian_network(path):
    """A network from the JSON files in data/gaussian: pgmpy's own layout, or the one with `layout` in it."""
    found, cpds = json.loads(path.read_text()), []
    if "layout" not in found:
        for name, cpd in found["cpds"].items():
            weights = {pg.Continuous(p): cpd["coefficients"][p][0] for p in cpd["parents"]}
            intercept = cpd["coefficients"]["(Intercept)"][0]
            cpds.append(
                pg.LinearGaussian(pg.Continuous(name), weights, intercept=intercept, var=cpd["variance"][0])
            )
        return pg.Network(cpds)
    variables = {
        n["name"]: pg.Discrete(n["name"], n["states"]) if "states" in n else pg.Continuous(n["name"])
        for n in found["nodes"]
    }
    for node in found["nodes"]:
        child, switches = (
            variables[node["name"]],
            [variables[name] for name in reversed(node["discrete_parents"])],
        )
        rows = dict(zip(itertools.product(*(v.states for v in switches)), node["rows"]))
        if child.discrete:
            rows = {
                key: [1 / child.size] * child.size if None in row else row for key, row in rows.items()
            }  # unseen in the source
            cpds.append(pg.Table(child, rows if switches else rows[()], switches))
            continue
        inputs = [variables[name] for name in node["continuous_parents"]]
        cases = {
            k: pg.LinearGaussian(child, dict(zip(inputs, r["coef"])), intercept=r["intercept"], sd=r["sd"])
            for k, r in rows.items()
        }
        cpds.append(pg.CLG(child, cases, switches) if switches else cases[()])
    return pg.Network(cpds)


def to_pgmpy_gaussian(network):
    from pgmpy.factors.continuous import LinearGaussianCPD
    from pgmpy.models import LinearGaussianBayesianNetwork

    peer = LinearGaussianBayesianNetwork(network.edges)
    peer.add_nodes_from(network.variables)
    for cpd in network:
        intercept, weights, sd = (part[0] for part in cpd.linear_form)
        peer.add_cpds(LinearGaussianCPD(cpd.child.name, [intercept, *weights], sd, list(cpd.scope[:-1])))
    return peer
