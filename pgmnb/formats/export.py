"""What the writers of other tools' formats share."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from pgmnb.core.errors import FormatError
from pgmnb.core.numbers import Arithmetic, Array
from pgmnb.network import Network


def require_writable(
    network: Network,
    form: str,
    names: str,
    states: str,
    continuous: bool = False,
    unnamed: Collection[str] = (),
) -> None:
    """Refuse what the format cannot hold. `names` and `states` are the patterns of what it can."""
    instead = "A .json file holds any model."
    if network.arithmetic is Arithmetic.SYMBOLIC:
        raise FormatError(f"{form} cannot hold symbols. {instead}")
    for cpd in network:
        child = cpd.child
        if not child.discrete and not continuous:
            raise FormatError(f"{form} cannot hold the continuous variable {child}. {instead}")
        if child.discrete and not all(parent.discrete for parent in cpd.parents):
            raise FormatError(
                f"{form} cannot hold {child}, a discrete child of a continuous parent. {instead}"
            )
        written = () if child.name in unnamed else child.states
        for text, pattern in [(child.name, names), *((str(state), states) for state in written)]:
            if (
                not re.fullmatch(pattern, text)
                or not text.isprintable()
                or not unicodedata.is_normalized("NFC", text)
            ):
                what = f"the name {text!r}" if text is child.name else f"the state {text!r} of {child}"
                raise FormatError(
                    f"{form} cannot hold {what}. {'renamed() changes it. ' * (text is child.name)}{instead}"
                )


def lines(table: Array, separator: str = " ") -> Iterable[str]:
    """Each row as text, with every digit that a float has."""
    rows = table.astype(float).reshape(-1, table.shape[-1]) + 0.0
    return (separator.join(map(repr, row)) for row in rows.tolist())
