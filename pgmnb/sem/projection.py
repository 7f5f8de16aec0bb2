"""Summing the hidden variables out of an SEM."""

import numpy as np

from pgmnb.core.errors import ModelError
from pgmnb.core.numbers import is_symbolic, number
from pgmnb.sem.model import SEM


def project(model: SEM) -> SEM:
    """Paths that pass only through hidden variables are folded into Λ, and their errors into Ω."""
    graph = model.graph.projected(model.hidden)
    if any(a == b for a, b in graph.directed):
        raise ModelError("A cycle runs through hidden variables alone, which has no projection.")
    seen = [model.index[node] for node in model.observed]
    cut = SEM(
        [e for e in model.graph.directed if e[0] in model.hidden],
        nodes=model.nodes,
        bidirected=model.graph.bidirected,
    )
    through = cut._replace(_values={name: model.value(name) for name in cut.entries})._total()[:, seen]
    step, omega = (
        np.array(m, dtype=object if model.unset else float) for m in (model.coefficients, model.errors)
    )
    through = np.array(through, dtype=step.dtype)
    matrices = {True: step[seen] @ through, False: through.T @ omega @ through}
    found = SEM(graph.directed, nodes=graph.nodes, bidirected=graph.bidirected)
    values = {name: matrices[directed][i, j] for name, (directed, i, j) in found.entries.items()}
    if not model.unset and "1" not in model.index:
        shifts = [model._values.get(f"1 -> {node}", 0.0) for node in model.nodes] @ through
        values |= {f"1 -> {node}": shift for node, shift in zip(model.observed, shifts) if shift}
    return found._replace(
        _values={name: number(v.expand() if is_symbolic(v) else v, name) for name, v in values.items()}
    )
