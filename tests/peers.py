"""Our networks as the peers' objects, in double precision, for oracles and baselines."""

import itertools
import json

import pgmnb as pg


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
        return pg.load(path)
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
