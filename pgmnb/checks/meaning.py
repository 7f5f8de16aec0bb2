"""An answer as plain JSON data that keeps its meaning and drops its form.

The grader compares this data outside the student's kernel, so no method of the answer has a say.
"""

import contextlib
import math
import numbers
import sys
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from pgmnb.checks import probes
from pgmnb.core.densities import Density, GaussianJoint
from pgmnb.core.distributions import Distribution, Joint
from pgmnb.core.errors import TooLarge
from pgmnb.core.numbers import is_symbolic
from pgmnb.core.parameters import Interval
from pgmnb.core.variables import Variable
from pgmnb.core.verdict import Verdict
from pgmnb.cpds.base import CPD
from pgmnb.cpds.gaussian import Gaussian, LinearGaussian
from pgmnb.cpds.threshold import Threshold
from pgmnb.network import Network

Meaning = dict[str, Any]
MOST_ENTRIES = 2**16
DIGITS = 60


def meaning(value: Any) -> Meaning:
    """
    >>> from fractions import Fraction
    >>> meaning(Fraction(1, 4))["value"], meaning(" Yes ")["value"]
    (0.25, 'yes')
    """
    return {**_plain(value), "types": [kind.__name__ for kind in type(value).__mro__]}


def _is(value: Any, module: str, name: str) -> bool:
    """`isinstance`, without loading a module that the answer cannot have come from."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _plain(value: Any) -> Meaning:
    if value is None or value is ...:
        return {"kind": "blank", "none": value is None}
    if isinstance(value, Verdict):
        return _plain(value.answer if value.holds is None else bool(value.holds))
    if isinstance(value, bool | np.bool_) or _is(value, "sympy.logic.boolalg", "BooleanAtom"):
        return {"kind": "truth", "value": bool(value)}
    if isinstance(value, np.ndarray) or _is(value, "sympy", "MatrixBase"):
        _limit(math.prod(value.shape))
        return _plain(value.tolist())
    if _is(value, "sympy", "Basic") and not isinstance(value, Collection):
        return _formula(value)
    if isinstance(value, numbers.Real | Decimal):
        whole = isinstance(value, numbers.Integral)
        return {"kind": "number", "value": _finite(value), "whole": whole}
    if isinstance(value, str | Variable):
        return {"kind": "text", "value": " ".join(str(value).split()).casefold()}
    if isinstance(value, type):
        return {"kind": "type", "value": value.__name__}
    if isinstance(value, Interval):
        return {"kind": "interval", "value": [str(value.low), str(value.high)], "shown": str(value)}
    return _model(value) or _collection(value)


def _finite(value: Any) -> float | None:
    """JSON has no NaN or infinity, and neither is ever a right answer."""
    with contextlib.suppress(OverflowError):
        return float(value) if math.isfinite(value) else None
    return None


def _limit(n: int) -> None:
    if n > MOST_ENTRIES:
        raise TooLarge(f"An answer may have {MOST_ENTRIES:,} entries, and this has {n:,}.")


def _formula(value: Any) -> Meaning:
    """Formulas are equal if they agree at random points, so no text of a student's is ever parsed."""
    import sympy

    if isinstance(value, sympy.Equality):
        value = value.lhs - value.rhs
    if isinstance(value, sympy.Poly):
        value = value.as_expr()
    if not isinstance(value, sympy.Expr):
        return {"kind": "other"}
    if not value.free_symbols:
        return {
            "kind": "number",
            "value": _finite(value) if value.is_real else None,
            "whole": value.is_Integer,
        }
    points = {symbol: probes.symbol_values(str(symbol)) for symbol in value.free_symbols}
    at = (value.xreplace({s: sympy.Rational(x[i]) for s, x in points.items()}) for i in range(probes.POINTS))
    # A root may be imaginary at a point. Any fixed mix of the two parts serves as a fingerprint.
    parts = (result.evalf(DIGITS).as_real_imag() for result in at)
    return {
        "kind": "formula",
        "value": [str(real + sympy.Rational(8191, 4099) * imaginary) for real, imaginary in parts],
        "exact": not value.has(sympy.Float),
        "symbols": sorted(map(str, points)),
    }


def _collection(value: Any) -> Meaning:
    if not isinstance(value, Collection):
        return {"kind": "other"}
    _limit(len(value))
    if hasattr(value, "items"):
        entries = {_key(key): _plain(entry) for key, entry in value.items()}
        return {"kind": "distribution" if isinstance(value, Distribution) else "mapping", "value": entries}
    unordered = isinstance(value, set | frozenset) or _is(value, "sympy", "FiniteSet")
    return {"kind": "set" if unordered else "list", "value": [_plain(item) for item in value]}


def _key(key: Any) -> str:
    return ", ".join(map(_key, key)) if isinstance(key, tuple) else str(key)


def _model(value: Any) -> Meaning | None:
    if isinstance(value, Joint):
        return {"kind": "joint", **_table(value.variables, value.probabilities)}
    if isinstance(value, Density):
        quantiles = [value.quantile(p) for p in (0.1, 0.3, 0.5, 0.7, 0.9)]
        return {"kind": "density", "parts": _plain([value.mean, value.sd, *quantiles])}
    if isinstance(value, GaussianJoint):
        return {"kind": "density", "parts": _plain([value.mean, value.cov])}
    if isinstance(value, CPD):
        return _cpd(value)
    if isinstance(value, Network):
        return _network(value)
    if _is(value, "pgmnb.learning.result", "Fit"):
        return _plain(value.model)
    if _is(value, "pgmnb.mixtures.mixture", "Mixture"):
        return {"kind": "mixture", "value": [_plain(pair) for pair in zip(value.weights, value.components)]}
    if _is(value, "pgmnb.mixtures.base", "Family"):
        large = math.prod(value.shape) > 1024
        return _plain([p.value for p in value.parameters.values()] if large else value.probabilities)
    if _is(value, "pgmnb.sem.model", "SEM"):
        edges = {
            *map(" -> ".join, value.graph.directed),
            *(" <-> ".join(sorted(e)) for e in value.graph.bidirected),
        }
        graph = [edges, set(value.nodes), value.hidden]
        return {"kind": "sem", "parts": _plain(graph if value.unset else value.covariance())}
    return None


def _states(variables: Iterable[Variable]) -> Mapping[str, list[str]]:
    return {variable.name: list(map(str, variable.states)) for variable in variables}


def _table(variables: Iterable[Variable], table: Any) -> Meaning:
    _limit(table.size)
    entries = [_plain(x) if is_symbolic(x) else float(x) for x in table.ravel().tolist()]
    return {"axes": _states(variables), "table": entries}


def _cpd(cpd: CPD) -> Meaning:
    """A small one is its table. Any other is its rows at the probes."""
    found = {"kind": "cpd", "child": cpd.child.name, "axes": _states([*cpd.parents, cpd.child])}
    if isinstance(cpd, Threshold):  # a probe would seldom fall between two nearby cuts
        return {**found, "parts": _plain([cpd.cuts, [str(cpd.child.states[code]) for code in cpd.levels]])}
    if (
        all(v.discrete for v in (cpd.child, *cpd.parents))
        and cpd.n_configurations * cpd.child.size <= MOST_ENTRIES
    ):
        return {**found, **_table([*cpd.parents, cpd.child], cpd.table)}
    columns = [
        probes.state_codes(p.name, p.states) if p.discrete else probes.real_values(p.name)
        for p in cpd.parents
    ]
    if isinstance(cpd, Gaussian):
        form, cases = cpd.linear_form, np.broadcast_to(cpd.case_of(columns), probes.ROWS)
        names = [f"weight {name}" for name in cpd.scope[len(cpd.switches) : -1]]
        rows = {"intercept": form.intercepts, "sd": form.sds, **dict(zip(names, form.weights.T))}
        return {**found, "probes": {name: row[cases].tolist() for name, row in rows.items()}}
    table = np.broadcast_to(cpd.probabilities(columns), (probes.ROWS, cpd.child.size))
    return {**found, "probes": dict(zip(map(str, cpd.child.states), table.astype(float).T.tolist()))}


def _network(network: Network) -> Meaning:
    """The joint distribution of what is not hidden or, where that is out of reach, the CPDs."""
    seen = [v for name, v in network.variables.items() if name not in network.hidden | network.inner]
    if not network.has_continuous and math.prod(v.size for v in seen) <= MOST_ENTRIES:
        return {"kind": "network", **_table(seen, network.given().joint(seen).probabilities)}
    if len(seen) <= 100 and all(isinstance(cpd, LinearGaussian) for cpd in network):
        return {"kind": "network", "parts": _plain(network.given().joint(seen))}
    return {"kind": "network", "parts": _plain(network.cpds)}
