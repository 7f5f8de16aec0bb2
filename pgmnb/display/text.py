"""Measuring and cleaning text, with no help from the machine's fonts."""

import html
import re
import unicodedata
from functools import lru_cache

from pgmnb.core.numbers import Number, is_symbolic, show

# Helvetica's widths in ems, in classes that are rounded up. Arial and Liberation Sans share them.
_WIDTHS = {
    character: width
    for width, characters in {
        0.24: "ijl'",
        0.29: " !,./:;I[]\\ft|",
        0.36: '()-r`{}"*',
        0.51: "Jcksvxyz^",
        0.56: "0123456789abdeghnopquL#$?_",
        0.62: "FTZ+<=>~−",
        0.68: "ABEKPSVXY&",
        0.73: "CDHNRUw",
        0.79: "GOQ",
        0.89: "Mm%",
        1.02: "W@…",
    }.items()
    for character in characters
}
_CONTROL = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


@lru_cache(maxsize=4096)
def width(text: str, size: float = 11, bold: bool = False) -> float:
    ems = sum(_WIDTHS.get(c) or (1.1 if unicodedata.east_asian_width(c) in "WF" else 0.72) for c in text)
    return ems * size * (1.09 if bold else 1)


def shorten(value: object, most: int = 36) -> str:
    """Text that fits a label. The middle goes, as names often differ at their ends."""
    text = _CONTROL.sub(" ", str(value))
    return text if len(text) <= most else f"{text[: most - 10]}…{text[-9:]}"


def xml(value: object) -> str:
    return html.escape(_CONTROL.sub(" ", str(value)))


def percent(p: Number) -> str:
    """A probability in a diagram. Only a sure or impossible state reads 100% or 0%.

    >>> percent(0.4188), percent(1e-7), percent(0.0), percent(0.99999)
    ('41.9%', '<0.1%', '0%', '>99.9%')
    """
    if type(p) is not float:
        if is_symbolic(p) or len(show(p)) <= 9:
            return shorten(show(p), 28)
        p = float(p)
    if 0.0005 <= p <= 0.9995:
        return f"{100 * p + 1e-9:.1f}%"  # the nudge settles ties alike on every machine
    return "0%" if p == 0 else "<0.1%" if p < 0.5 else "100%" if p > 1 - 1e-14 else ">99.9%"
