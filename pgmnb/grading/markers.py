"""nbgrader's markers, which fence off what students must not see."""

import re
from collections.abc import Iterator

from pgmnb.core.errors import FormatError

# Far looser than nbgrader, since a marker that went unnoticed would leak what it fences.
_NAMES = r"(BEGIN|END)[\s_-]*(SOLUTION|HIDDEN[\s_-]*TEST|MARK[\s_-]*SCHEME)S?"
_MARKER = re.compile(rf"\s*(?:<!--)?[\s#=*]*{_NAMES}[\s#=*:.]*(?:-->)?\s*", re.IGNORECASE)
_MENTION = re.compile(rf"[#=]\s*{_NAMES}\b", re.IGNORECASE)
_REGIONS = {"S": "solution", "H": "hidden tests", "M": "mark scheme"}


def regions(source: str) -> Iterator[tuple[str, str, str]]:
    """The parts of a cell: each one's kind ("" outside any fence), its text, and its marker's indentation."""
    kind, indent, lines = "", "", list[str]()
    for line in source.split("\n"):
        if not (marker := _MARKER.fullmatch(line)):
            if _MENTION.search(line):
                raise FormatError(f"a marker must have a line to itself, unlike {line.strip()[:60]!r}")
            lines.append(line)
            continue
        begins, named = marker[1].upper() == "BEGIN", _REGIONS[marker[2][0].upper()]
        if kind != ("" if begins else named):
            raise FormatError(f"{line.strip()!r} " + (f"comes inside the {kind}" if kind else "has no BEGIN"))
        if kind or lines:
            yield kind, "\n".join(lines), indent
        kind, indent, lines = named * begins, line[: len(line) - len(line.lstrip())], []
    if kind:
        raise FormatError(f"the {kind} has no END marker")
    if lines:
        yield "", "\n".join(lines), ""


def has_markers(source: str) -> bool:
    return bool(_MENTION.search(source))
