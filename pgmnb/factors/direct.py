"""Small products that are asked for once, where making a plan would cost more than it saves.

Scopes are strings, one character for each variable, so that set operations and `einsum` subscripts
are both cheap. Each bucket is a single `einsum`, and so is each derivative.
"""

import math
from collections.abc import Hashable, Iterable, Sequence
from string import ascii_letters

import numpy as np

from pgmnb.core.numbers import Array
from pgmnb.factors.factor import Factor
from pgmnb.factors.semirings import TRUSTED

_MOST_FACTORS = 250
_MOST_OPERANDS = 8
_AT_ONCE = 128  # entries; a product this small is one step
_WORK = 4000  # entries times operands, for each variable; past that, a plan is quicker
_SYMBOLS = ascii_letters + "".join(map(chr, range(128, 128 + 32 * _MOST_FACTORS)))

Bucket = tuple[list[int], str, str]  # its operands, their scopes joined by commas, and their union


def marginals(factors: Sequence[Factor], targets: Sequence[Hashable]) -> tuple[float, list[Array]] | None:
    """The total and the targets' normalised marginals; None if the product is large or exact, or its total tiny."""
    if not 0 < len(factors) <= _MOST_FACTORS:
        return None
    symbol: dict[Hashable, str] = {}
    size: dict[str, int] = {}
    holders: dict[str, int] = {}
    scopes, arrays, bit, entries = [], [], 1, 0
    for factor in factors:
        scope, values = "", factor.values
        for key in factor.scope:
            if key in symbol:
                holders[v := symbol[key]] |= bit
            else:
                symbol[key] = v = _SYMBOLS[len(symbol)]
                size[v], holders[v] = values.shape[len(scope)], bit
            scope += v
        if values.dtype.hasobject:
            return None
        scopes.append(scope)
        arrays.append(values)
        bit, entries = bit + bit, entries + values.size
    if 2 * entries > _WORK * len(size):
        return None
    kept = symbol[targets[0]] if len(targets) == 1 else ""
    buckets = _buckets(scopes, size, holders, kept)
    if buckets is None:
        return None

    array = arrays.__getitem__
    for (tables, joined, union), scope in zip(buckets, scopes[len(factors) :]):
        arrays.append(_contract(f"{joined}->{scope}", union, map(array, tables)))
    total = sum(arrays[-1].tolist()) if kept else float(arrays[-1])
    if not TRUSTED < total < math.inf:
        return None
    if len(targets) < 2:
        return total, [arrays[-1] / total] * len(targets)

    wanted, found = {symbol[key] for key in targets}, {}
    derivatives = {len(arrays) - 1: np.array(1 / total)}
    for table in reversed(range(len(factors), len(arrays))):
        tables, joined, union = buckets[table - len(factors)]
        d, scope = derivatives.pop(table), scopes[table]
        if summed := wanted.intersection(union).difference(scope):
            operands = [*[arrays[t] for t in tables], d]
            axes = "".join(sorted(summed))
            flow = _contract(f"{joined},{scope}->{axes}", union, operands)
            for v in axes:
                found[v] = _contract(f"{axes}->{v}", axes, [flow]) if len(axes) > 1 else flow
        for t in tables:
            if t >= len(factors):
                others = [u for u in tables if u != t]
                rest = ",".join([*[scopes[u] for u in others], scope])
                operands = [*[arrays[u] for u in others], d]
                if not set(rest).issuperset(
                    scopes[t]
                ):  # the derivative is flat along a variable that only t has
                    rest, operands = f"{rest},{scopes[t]}", [*operands, np.ones(arrays[t].shape)]
                derivatives[t] = _contract(f"{rest}->{scopes[t]}", union, operands)
    return total, [found[symbol[key]] for key in targets]


def _contract(subscripts: str, union: str, operands: Iterable[Array]) -> Array:
    if not subscripts.isascii():
        subscripts = subscripts.translate(str.maketrans(union + ",->", ascii_letters[: len(union)] + ",->"))
    return np.einsum(subscripts, *operands)  # type: ignore[no-any-return]


def _buckets(
    scopes: list[str], size: dict[str, int], holders: dict[str, int], kept: str
) -> list[Bucket] | None:
    """Sweep the variables, last first, and take those under a rising size limit. Extends `scopes`.

    `holders` has, as bits, the tables that each variable is in.
    """
    buckets: list[Bucket] = []
    loose = dict.fromkeys(range(len(scopes)))
    if (left := math.prod(size.values())) > _AT_ONCE:
        pending, limit, budget = [v for v in reversed(size) if v != kept], 64, _WORK * len(size)
        while pending and left > _AT_ONCE:
            deferred = []
            for v in pending:
                while (waiting := holders[v]) and left > _AT_ONCE:
                    tables: list[int] = []
                    joined, union, entries = "", "", 1
                    while waiting and len(tables) < _MOST_OPERANDS and entries <= limit:
                        tables.append(t := waiting.bit_length() - 1)
                        waiting ^= 1 << t
                        joined += "," + scopes[t]
                        for u in scopes[t]:
                            if u not in union:
                                union += u
                                entries *= size[u]
                    if entries > limit:
                        deferred.append(v)
                        break
                    budget -= entries * len(tables)
                    scope, others, bit = "", ~(holders[v] ^ waiting), 1 << len(scopes)
                    for u in union:
                        if (rest := holders[u] & others) or u == kept:
                            holders[u] = rest | bit
                            scope += u
                        else:
                            holders[u] = 0
                            left //= size[u]
                    for t in tables:
                        del loose[t]
                    loose[len(scopes)] = None
                    scopes.append(scope)
                    buckets.append((tables, joined[1:], union))
            pending, limit = deferred, limit * 4
            if budget < limit * len(pending) // 3:
                return None
    tables = list(loose) if len(loose) <= 2 * _MOST_OPERANDS else sorted(loose, key=lambda t: len(scopes[t]))
    while True:  # what is left is small, but may be in many pieces
        group, tables = tables[: 2 * _MOST_OPERANDS], tables[2 * _MOST_OPERANDS :]
        joined = ",".join(map(scopes.__getitem__, group))
        buckets.append((group, joined, union := "".join(dict.fromkeys(joined.replace(",", "")))))
        scopes.append(union if tables else kept)
        if not tables:
            return buckets
        tables.append(len(scopes) - 1)
