"""Is a table in a family? Only a violated condition proves no, and only a theorem or a witness proves yes."""

import contextlib
from fractions import Fraction
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from pgmnb.algebra.answers import Membership
from pgmnb.core.errors import ModelError, TooLarge
from pgmnb.core.numbers import Array, exact, show
from pgmnb.core.parameters import Simplex
from pgmnb.mixtures.base import Family

_STARTS = 12
_MOST_PARAMETERS = 150


def decide(family: Family, p: Array, slack: float) -> Membership:
    known, reason = family.criterion(p, slack)
    if known is False and (not slack or family.criterion(p, 1000 * slack)[0] is False):
        return Membership(family, False, reason)
    gap, witness = _witness(family, p, slack or 1e-13, patient=known is not None)
    if witness and slack:  # floats in, floats out
        witness = witness.with_parameters(
            {n: np.array(own.value, float)[()] for n, own in witness.parameters.items()}
        )
    if gap == 0 or (gap <= slack and slack):
        how = "exactly" if not slack else f"to within {slack:g} in each cell"
        return Membership(
            family, True, f"{reason if known else ''} The witness gives it {how}.".strip(), witness
        )
    if known is False:
        return Membership(family, False, reason)
    if known and (not slack or family.criterion(p, 0)[0]):
        return Membership(
            family,
            True,
            f"{reason} The witness is numerical, and misses by {'under 1e-09' if gap < 1e-9 else show(gap, 1)}.",
            witness,
        )
    if gap > 1e-9 and known is None:
        with contextlib.suppress(TooLarge):
            if fault := family.ideal(seconds=3).violation(p.ravel(), slack):
                return Membership(family, False, fault)
    miss = "under 1e-09" if gap < 1e-9 else show(gap, 1)
    return Membership(
        family,
        None,
        f"No known condition is violated, and the nearest member found misses by {miss}. Neither is a proof.",
        witness,
    )


def _gap(member: Family, p: Array) -> float:
    found = member.probabilities
    return (
        0
        if (exact(found) == p).all() and found.dtype == object
        else float(abs(found.astype(float) - p.astype(float)).max()) or 1e-17
    )


def _witness(family: Family, p: Array, enough: float, patient: bool) -> tuple[float, Family | None]:
    """Try the formulas, and then least squares from several starts. Near misses are tried as fractions too."""
    best: tuple[float, Family | None] = (np.inf, None)

    def offer(values: dict[str, Any]) -> bool:
        nonlocal best
        for own in (values, {name: _simple(value) for name, value in values.items()}):
            with contextlib.suppress(ModelError):
                member = family.with_parameters(own)
                best = min(best, (_gap(member, p), member), key=lambda pair: pair[0])
        return best[0] <= enough

    if any(offer(values) for values in family.guesses(p)) or family.n_parameters > _MOST_PARAMETERS:
        return best
    domains, target, rng = family.domains, p.astype(float).ravel(), np.random.default_rng(0)
    cuts = np.cumsum([domain.dimension + isinstance(domain, Simplex) for domain in domains.values()])

    def values_at(x: Array) -> dict[str, Any]:
        # Squares and sines reach the boundary, where witnesses often lie; logits would only approach it.
        found: dict[str, Any] = {}
        for (name, domain), part in zip(domains.items(), np.split(x, cuts[:-1])):
            if isinstance(domain, Simplex):
                found[name] = tuple((part**2 / (part @ part)).tolist())
            else:
                width = domain.high - domain.low
                found[name] = (
                    float(domain.low + width * np.sin(part[0]) ** 2) if width < np.inf else domain.bound(part)
                )
        return found

    def residuals(x: Array) -> Array:  # padded, as this method needs as many equations as unknowns
        return np.append(family.table(values_at(x)).astype(float).ravel() - target, np.zeros(len(x)))

    for _ in range(_STARTS * (1 + patient)):
        start = rng.uniform(0.2, 1.4, cuts[-1])
        if offer(
            values_at(
                least_squares(
                    residuals, start, method="lm", xtol=1e-15, ftol=1e-9, gtol=1e-15, max_nfev=60 * len(start)
                ).x
            )
        ):
            break
    return best


def _simple(value: Any) -> Any:
    return tuple(map(_simple, value)) if isinstance(value, tuple) else Fraction(value).limit_denominator(1000)
