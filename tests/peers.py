"""Our networks as the peers' objects, in double precision, for oracles and baselines."""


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
