"""The instructor's notebook: its questions, and what each cell becomes in the students' copy."""

import hashlib
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pgmnb.core.errors import FormatError
from pgmnb.grading import markers, notebooks, rewriting
from pgmnb.grading.notebooks import Cell, Notebook

_HEADING = re.compile(r"^#+ *Question +(\d\w*(?:\.\w+)*)[\s:.–—-]*(.*?) *$", re.IGNORECASE | re.MULTILINE)
_POINTS = re.compile(r"[(\[] *(\d+(?:[.,]\d+)?) *(?:points?|pts?|marks?)\.? *[)\]]", re.IGNORECASE)
_FILES = re.compile(r"^#+ *FILES?:(.*)$", re.MULTILINE)


class Question(NamedTuple):
    label: str
    title: str
    points: float


@dataclass(frozen=True)
class Part:
    """One cell of the master."""

    role: str  # "text", "given" code, an "answer" or a "check"
    question: str  # the label of the question that it falls under, or ""
    number: int  # its place in the master, from 1
    master: str
    solved: str  # with the solutions, but with nothing else that is hidden
    released: Cell  # its source is empty if students get nothing of it
    scheme: str = ""  # for whoever marks by hand
    stamp: str = ""  # the label that an answer cell carries, in case its id is lost

    @property
    def is_code(self) -> bool:
        return self.released.kind == "code"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()


def heading(cell: Cell) -> Question | None:
    """The question that a cell opens, as in `## Question 3: The leak (2 points)`."""
    found = _HEADING.findall(cell.source) if cell.kind == "markdown" else []
    if len(found) > 1:
        raise FormatError("it opens two questions. Give each its own cell")
    if not found:
        return None
    label, rest = found[0]
    if not (points := _POINTS.search(rest)):
        raise FormatError(f"the heading of question {label} should end with its worth, as in (2 points)")
    return Question(label, _POINTS.sub("", rest).strip(" :"), float(points[1].replace(",", ".")))


class Master:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.questions: dict[str, Question] = {}
        self.parts: list[Part] = []
        try:
            self._read(notebooks.read(path.read_bytes()))
        except FormatError as error:
            raise FormatError(f"{path.name}: {error}.") from None

    def _read(self, notebook: Notebook) -> None:
        if notebook.stamp and not any(markers.has_markers(cell.source) for cell in notebook.cells):
            raise FormatError("this is a student's copy, and not the master")
        text = "\n".join(cell.source for cell in notebook.cells if cell.kind == "markdown")
        title = re.search(r"^# +(.*\S)", text, re.MULTILINE)
        self.title = title[1] if title else self.path.stem
        self.code = digest(self.title)[:6]
        for number, cell in enumerate(notebook.cells, 1):
            try:
                self.parts.append(self._part(number, cell))
            except FormatError as error:
                raise FormatError(f"cell {number}: {error}") from None
        if not self.questions:
            raise FormatError(
                "it has no questions. Open each with a heading such as '## Question 1 (2 points)'"
            )
        for label in self.questions:
            self._validate(label)
        self.parts = [self._with_copy(part) for part in self.parts]
        lists = (names for part in self.parts if part.is_code for names in _FILES.findall(part.master))
        self.files = {name.strip(): self._file(name.strip()) for names in lists for name in names.split(",")}

    def _part(self, number: int, cell: Cell) -> Part:
        regions = list(markers.regions(cell.source))
        kinds = {kind for kind, _, _ in regions}
        public = "\n".join(text for kind, text, _ in regions if not kind)
        question = heading(cell._replace(source=public))
        if question and self.questions.setdefault(question.label, question) is not question:
            raise FormatError(f"there are two questions {question.label}")
        label, role = next(reversed(self.questions), ""), "given" if cell.kind == "code" else "text"
        whole = "\n".join(text for kind, text, _ in regions if kind != "mark scheme")
        if cell.kind == "code" and ("hidden tests" in kinds or rewriting.has_checks(whole)):
            role = "check"
            rewriting.redirected(whole, "report")
        if "solution" in kinds:
            if role == "check":
                raise FormatError("it has both a solution and checks. Put the checks in the next cell")
            role = "answer"
        if role in ("answer", "check") and not label:
            raise FormatError("it comes before any heading such as '## Question 1 (2 points)'")
        solved = "\n".join(text for kind, text, _ in regions if kind in ("", "solution"))
        released = cell._replace(source=cell.source if role == "answer" else public.strip("\n"))
        scheme = "\n".join(text for kind, text, _ in regions if kind == "mark scheme")
        return Part(role, label, number, whole, solved, released, scheme)

    def _validate(self, label: str) -> None:
        answers, checks = self.of(label, "answer"), self.of(label, "check")
        if not answers:
            raise FormatError(f"question {label} has no cell with ### BEGIN SOLUTION")
        if checks and not all(part.is_code for part in answers):
            raise FormatError(f"question {label} has both checks and a written answer. Make it two questions")

    def _with_copy(self, part: Part) -> Part:
        if part.role != "answer":
            twins = sum(p.released.source == part.released.source for p in self.parts[: part.number])
            name = f"{self.code}-{digest(part.released.source, twins)[:10]}"
            return replace(part, released=part.released._replace(id=name))
        place = self.of(part.question, "answer").index(part)
        stamp = f"Answer {part.question}" + f", part {place + 1}" * (place > 0)
        source = self._code_stub(part, stamp) if part.is_code else _text_stub(part, stamp)
        name = f"{self.code}-answer-{digest(stamp)[:6]}"
        return replace(part, stamp=stamp, released=part.released._replace(source=source, id=name))

    def _code_stub(self, part: Part, stamp: str) -> str:
        """Each solution gives way to blanks for those of its names that the rest of the notebook needs."""
        later = [p for p in self.parts[part.number :] if p.is_code and p.role != "answer"]
        regions = list(markers.regions(part.released.source))
        outline = "\n".join(text if not kind else f"{indent}pass" for kind, text, indent in regions)
        needed = rewriting.names_read(outline).union(
            *(
                rewriting.names_read(
                    rewriting.redirected(p.master, "report") if p.role == "check" else p.master
                )
                for p in later
            ),
            *(rewriting.names_read(p.solved) for p in later),
        )
        lines = []
        for kind, text, indent in regions:
            if kind == "solution":
                own = rewriting.names_read(outline) if indent else needed
                blanks = [f"{indent}{name} = ..." for name in rewriting.names_set(text) if name in own]
                lines += blanks or [f"{indent}...  # your code here"]
            elif not kind:
                lines += text.split("\n")
        lines.insert(int(lines[0].startswith("%%")), f"# {stamp} (keep this line)")
        return "\n".join(lines).strip("\n")

    def _file(self, name: str) -> bytes:
        folder = self.path.absolute().parent
        if Path(name).is_absolute() or ".." in Path(name).parts or name.lower().endswith(".ipynb"):
            raise FormatError(
                f"FILES takes data and modules in or below the master's folder, unlike {name!r}"
            )
        if not (folder / name).is_file():
            raise FormatError(f"FILES names {name!r}, which is not in {folder}")
        return (folder / name).read_bytes()

    def of(self, label: str, role: str) -> list[Part]:
        return [part for part in self.parts if (part.question, part.role) == (label, role)]

    @cached_property
    def judged(self) -> dict[str, dict[str, bool]]:
        """For each question, the names that its answers hand to its checks, and whether each was in use before."""
        found, earlier = dict[str, dict[str, bool]](), set[str]()
        for part in (part for part in self.parts if part.is_code and part.role != "check"):
            names = rewriting.names_set(part.solved)
            if part.role == "answer":
                read = set[str]().union(
                    *(rewriting.names_read(p.master) for p in self.of(part.question, "check"))
                )
                own = {name: name in earlier for name in names if name in read}
                found[part.question] = own | found.get(part.question, {})
            earlier.update(names)
        return found

    @property
    def points(self) -> float:
        return sum(question.points for question in self.questions.values())

    def copy(self, solved: bool = False) -> Notebook:
        """What students get or, if `solved`, what the best of them hand in."""
        cells = [
            part.released._replace(source=part.solved) if solved and part.role == "answer" else part.released
            for part in self.parts
            if part.released.source.strip()
        ]
        return Notebook(cells, {"assignment": self.title, "blank": fingerprint(cells)})


def fingerprint(cells: list[Cell]) -> str:
    return digest([cell.source for cell in cells])[:16]


def _text_stub(part: Part, stamp: str) -> str:
    blank = f"\n**{stamp}.** *Double-click, and write your answer here.*\n"
    regions = markers.regions(part.released.source)
    return "\n".join(blank if kind else text for kind, text, _ in regions if kind in ("", "solution")).strip()
