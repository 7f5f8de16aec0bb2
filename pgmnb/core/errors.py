"""The errors that pgmnb raises, and the wording that they share."""

from collections.abc import Iterable
from difflib import get_close_matches


class PgmnbError(Exception):
    """The base of every error that pgmnb raises on purpose."""

    def _render_traceback_(self) -> list[str]:
        # IPython's hook: the message names the cause, and the library's frames would bury it.
        kind = next(c for c in type(self).__mro__ if c is not NotFound)
        return [f"\x1b[1;31m{kind.__name__}\x1b[0m: {self}"]


class ModelError(PgmnbError, ValueError):
    """A model, a query or a data set is not well formed."""


class NotFound(ModelError, KeyError):
    """An unknown name. It is a `KeyError` too, so that `in` and `get` work on our mappings."""

    __str__ = Exception.__str__


class ImpossibleEvidence(PgmnbError, ValueError):
    """The evidence has probability zero."""


class TooLarge(PgmnbError):
    """The work would pass a limit, and was refused before it started."""


class FormatError(PgmnbError, ValueError):
    """A file cannot be read or written as asked."""


class CheckFailed(PgmnbError, AssertionError):
    """An answer did not pass `expect`."""


def listing(items: Iterable[object], most: int = 12) -> str:
    """Join the first few items with commas, and count the rest.

    >>> listing(range(20), most=3)
    '0, 1, 2 and 17 more'
    """
    texts = [str(item) for item in items]
    if len(texts) <= most:
        return ", ".join(texts)
    return f"{', '.join(texts[:most])} and {len(texts) - most:,} more"


def count(n: int, noun: str) -> str:
    """`count(1, "row")` is '1 row', and `count(2, "row")` is '2 rows'."""
    return f"{magnitude(n)} {noun}{'' if n == 1 else 's'}"


def magnitude(n: int) -> str:
    """Write a count of any size legibly.

    >>> magnitude(4096), magnitude(2**40), magnitude(3**200)
    ('4,096', '2^40', '2.7e+95')
    """
    if n < 10**9:
        return f"{n:,}"
    if n & (n - 1) == 0:
        return f"2^{n.bit_length() - 1}"
    from decimal import Decimal

    return f"{Decimal(n):.1e}"


def did_you_mean(key: object, known: Iterable[object], cutoff: float = 0.6) -> str:
    """A sentence that suggests the nearest known name, or nothing if none is near."""
    by_text = {str(item).casefold(): item for item, _ in zip(known, range(5000))}
    close = get_close_matches(str(key).strip().casefold(), by_text, 1, cutoff)
    return f" Did you mean {by_text[close[0]]!r}?" if close else ""


def not_found(owner: str, kind: str, key: object, known: Iterable[object], advice: str = "") -> NotFound:
    """The error for an unknown name: what was asked, the nearest match, and what is allowed."""
    known = list(known)
    allowed = f"Its {kind}s are {listing(map(repr, known))}." if known else f"It has no {kind}s."
    return NotFound(f"{owner} has no {kind} {key!r}.{did_you_mean(key, known)} {allowed} {advice}".strip())
