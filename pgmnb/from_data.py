"""A fitted network from a graph and a table, with no numbers typed."""

from collections.abc import Iterable, Mapping
from typing import Any

from pgmnb.core.errors import ModelError, not_found
from pgmnb.core.variables import Discrete, Variable
from pgmnb.cpds.base import CPD
from pgmnb.cpds.gaussian import CLG, LinearGaussian
from pgmnb.cpds.noisy import NoisyAnd, NoisyMax, NoisyOr
from pgmnb.cpds.scores import Logistic, Softmax
from pgmnb.cpds.table import Table
from pgmnb.cpds.threshold import Threshold
from pgmnb.cpds.tree import Tree
from pgmnb.graphs.arrows import parents_in
from pgmnb.learning.columns import infer_variable
from pgmnb.learning.data import as_frame, find_columns, read
from pgmnb.learning.result import Fit
from pgmnb.learning.trees import learn_tree
from pgmnb.network import Network


def learn(
    graph: Any,
    data: Any,
    *,
    kinds: Mapping[Any, type[CPD]] | None = None,
    variables: Iterable[Variable] = (),
    hidden: Mapping[Any, Any] | Iterable[Any] = (),
    **options: Any,
) -> Fit:
    """Fit a network with this graph: arrow text, (parent, child) pairs or a networkx graph.

    Labels, booleans and whole numbers with up to 12 values become discrete variables, and other
    numbers continuous ones; `variables` overrides that. `kinds` picks a CPD class for some children,
    and `Tree` learns its shape too. `hidden` gives each hidden variable's number of states, or lists
    the variables. Other options are those of `Network.fit`.

    >>> import pgmnb as pg
    >>> data = {"rain": ["no", "no", "yes", "yes"], "wet": [False, True, True, True]}
    >>> pg.learn("rain -> wet", data).model["wet"].given(rain="no")
    wet: {False: 0.5, True: 0.5}
    """
    if isinstance(hidden, str) or not hasattr(kinds or {}, "items"):
        raise ModelError(
            "kinds and hidden are keyed by variable, as in kinds={'Y': pg.Tree} and hidden={'H': 2}."
        )
    parents, frame = parents_in(graph), as_frame(data)
    unseen = (
        [Discrete(str(name), range(n) if isinstance(n, int) else n) for name, n in hidden.items()]
        if isinstance(hidden, Mapping)
        else list(hidden)
    )
    known = {str(v): v for v in (*unseen, *variables) if isinstance(v, Variable)}
    chosen = {str(name): kind for name, kind in (kinds or {}).items()}
    for name in (*known, *chosen, *map(str, unseen)):
        if name not in parents:
            raise not_found("The graph", "node", name, parents)
    columns = find_columns(frame, [name for name in parents if name not in known])
    for name in (name for name in parents if name not in known):
        if name not in columns or name in map(str, unseen):
            advice = f"If it is hidden, give its number of states, as in hidden={{{name!r}: 2}}."
            raise not_found("The data", "column", name, frame.columns, advice)
        known[name] = infer_variable(name, columns[name])

    cpds: list[CPD] = []
    for name, own in parents.items():
        child, inputs = known[name], [known[parent] for parent in own]
        if chosen.get(name) is Tree:
            family = {variable.name: variable for variable in (*inputs, child)}
            cpds.append(
                learn_tree(child, inputs, read(frame, family, set(map(str, unseen)), options.get("weights")))
            )
        else:
            cpds.append(_blank(chosen.get(name), child, inputs))
    return Network(cpds, list(map(str, unseen))).fit(frame, **options)


def _blank(kind: type[CPD] | None, child: Variable, parents: list[Variable]) -> CPD:
    """A CPD of this kind with neutral numbers, ready to be fitted."""
    switches, inputs = [p for p in parents if p.discrete], [p for p in parents if not p.discrete]
    if kind is None:
        kind = (CLG if switches else LinearGaussian) if not child.discrete else Table
        if child.discrete and inputs:
            kind = Softmax if child.on is None else Logistic

    def each_active(value: Any) -> dict[Variable, Any]:
        return {
            p: value if p.on is not None or not p.discrete else dict.fromkeys(p.states[1:], value)
            for p in parents
        }

    if kind is Table:
        return Table(child, parents=parents)
    if kind is LinearGaussian:
        return LinearGaussian(child, dict.fromkeys(parents, 0), sd=1)
    if kind is CLG:
        case = LinearGaussian(child, dict.fromkeys(inputs, 0), sd=1)
        return CLG(
            child,
            dict.fromkeys(Table(Discrete(child.name, [0]), parents=switches).configurations(), case),
            switches,
        )
    if kind is Logistic:
        return Logistic(child, each_active(0))
    if kind is Softmax:
        return Softmax(child, {state: each_active(0) for state in child.states[1:]})
    if kind in (NoisyOr, NoisyAnd):
        return kind(child, each_active(0.5), 0.1)
    if kind is NoisyMax:
        return NoisyMax(child, each_active(uniform := [1 / child.size] * child.size), uniform)
    if kind is Threshold and len(parents) == 1:
        return Threshold(child, parents[0], range(child.size - 1))
    raise ModelError(
        f"{getattr(kind, '__name__', kind)} cannot be made for {child} from a graph alone. Build the "
        "CPD, and use Network.fit."
    )
