"""The tokenizer that BIF, Hugin and Netica files share: comments, strings and nested blocks.

It cuts only at braces, and leaves each block's text whole, so that a table's numbers can be read in bulk.
"""

import re
from dataclasses import dataclass, field

from pgmnb.core.errors import FormatError

MOST_DEPTH = 32
SLASHES, PERCENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)", r"%[^\n]*+"
_STRING = r'"((?:[^"\\]++|\\.)*+)("|\\?\Z)'
_WORD = re.compile(r'"\d+"|[^\s,()|"]+')


@dataclass(slots=True)
class Block:
    """`head { body }`. The body lacks its inner blocks, and their heads."""

    head: str
    start: int
    body: str = ""
    blocks: list["Block"] = field(default_factory=list)

    def attributes(self, *wanted: str) -> dict[str, str]:
        """Some of its `name = value;` statements. A lost ';' must not let one of those hide in another."""
        found: dict[str, str] = {}
        *statements, tail = self.body.split(";")
        for statement in filter(str.strip, statements):
            name, equals, value = statement.partition("=")
            if not equals or (
                "=" in value and set(wanted) & {name.strip(), *re.findall(r"\b(\w++)\s*+=", value)}
            ):
                raise FormatError(f"expected one 'name = value;' at {statement.strip()[:30]!r}.")
            if name.strip() in wanted and found.setdefault(name.strip(), value) is not value:
                raise FormatError(f"{name.strip()} is given twice.")
        if tail.strip():
            raise FormatError(f"a ';' is missing after {tail.strip()[-30:]!r}.")
        return found


class Source:
    """A file's blocks. Comments are gone, and each string stands as its number, in quotes."""

    def __init__(self, text: str, comment: str) -> None:
        self._strings: list[str] = []
        if any(mark in text for mark in ('"', *(("%",) if comment is PERCENT else ("//", "/*")))):
            text = re.sub(f"{_STRING}|{comment}", self._mask, text, flags=re.DOTALL)
        self._text = text
        self.blocks = self._blocks()

    def _mask(self, match: re.Match[str]) -> str:
        breaks = "\n" * match[0].count("\n")  # for the line numbers in errors
        if match[1] is None:
            return f" {breaks}"
        if match[2] != '"':
            line = match.string.count("\n", 0, match.start()) + 1
            raise FormatError(f"line {line}: a quotation mark is never closed.")
        self._strings.append(match[1])
        return f'"{len(self._strings) - 1}"{breaks}'

    def _blocks(self) -> list[Block]:
        stack, bodies, at = [Block("", 0)], [list[str]()], 0
        pieces = self._text.split("}")
        for left, piece in zip(range(len(pieces) - 1, -1, -1), pieces):
            *openings, rest = piece.split("{")
            for opening in openings:
                before, semicolon, head = opening.rpartition(";")
                bodies[-1].append(before + semicolon)
                at += len(opening) + 1
                stack[-1].blocks.append(block := Block(head.strip(), at - 1))
                stack.append(block)
                bodies.append([])
                if len(stack) > MOST_DEPTH:
                    raise self.error(block, f"blocks nest deeper than the limit of {MOST_DEPTH}.")
            bodies[-1].append(rest)
            at += len(rest) + 1
            if (len(stack) > 1) != bool(left):
                if left:
                    raise self.error(Block("", at - 1), "a '}' closes nothing.")
                raise self.error(stack[-1], "this block is never closed.")
            stack[-1].body = "".join(bodies.pop())
            if left:
                stack.pop()
        if stray := stack[0].body.replace(";", " ").strip():
            raise self.error(
                Block("", max(self._text.rfind(stray[:30]), 0)), f"{stray[:30]!r} is outside any block."
            )
        return stack[0].blocks

    def error(self, block: Block, cause: object) -> FormatError:
        head = self._text.rfind(block.head, 0, block.start) if block.head else block.start
        return FormatError(f"line {self._text.count(chr(10), 0, head) + 1}: {cause}")

    def plain(self, word: str) -> str:
        """A word as the file means it: without its quotes and escapes, if it is a string."""
        if '"' not in word:
            return word
        return re.sub(
            r'"(\d+)"', lambda match: re.sub(r'\\(["\\])', r"\1", self._strings[int(match[1])]), word
        )

    def words(self, text: str) -> list[str]:
        """The names in a list, whatever its brackets and commas."""
        return list(map(self.plain, _WORD.findall(text)))
