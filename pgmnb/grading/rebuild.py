"""The notebook that is really run: the master's own cells and checks, around the student's code."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from pgmnb.grading import rewriting
from pgmnb.grading.master import Master, Part
from pgmnb.grading.notebooks import Cell, Notebook

_STAMP = re.compile(r"^[ \t#*_]*(Answer \d\w*(?:\.\w+)*(?:, part \d+)?)", re.MULTILINE)


class Step(NamedTuple):
    role: str  # "given", "check", or the student's: an "answer" or a "helper"
    question: str
    source: str
    number: int = 0  # its cell in the master


class Rebuilt(NamedTuple):
    steps: list[Step]
    writing: dict[str, list[str]]  # for each question, the student's Markdown
    attempted: set[str]
    doubts: dict[str, str]  # why a question that fails deserves a person's look


def _text(source: str) -> str:
    return " ".join(source.split())


def _check(part: Part, to: str) -> str:
    return rewriting.isolated(rewriting.redirected(part.master, to))


def belongs(master: Master, notebook: Notebook) -> bool:
    """Whether it is a copy of this assignment, by whichever of the marks on it survive."""
    stamped = notebook.stamp.get("assignment")
    if stamped == master.title or any(cell.id.startswith(f"{master.code}-") for cell in notebook.cells):
        return True
    found = {_text(cell.source) for cell in notebook.cells}
    for role in ("text",) if stamped else ("text", "check"):
        own = [
            _text(p.released.source)
            for p in master.parts
            if p.role == role and p.question and p.released.source
        ]
        if own and 2 * sum(text in found for text in own) >= len(own):
            return True
    return False


def _locate(master: Master, cells: list[Cell]) -> dict[int, Part]:
    """The master's part for each cell that has one: by id, then by an answer's stamp, then by its very text."""
    clues: tuple[tuple[Callable[[Part], str], Callable[[Cell], str]], ...] = (
        (lambda part: part.released.id, lambda cell: cell.id),
        (lambda part: part.stamp, lambda cell: next(iter(_STAMP.findall(cell.source)), "")),
        (lambda part: _text(part.released.source), lambda cell: _text(cell.source)),
    )
    found: dict[int, Part] = {}
    for of_part, of_cell in clues:
        waiting, taken = defaultdict(list), {part.number for part in found.values()}
        for part in master.parts:
            if part.number not in taken and of_part(part):
                waiting[of_part(part)].append(part)
        place = 0
        for i, cell in enumerate(cells):
            if i not in found and (twins := waiting.get(of_cell(cell))):
                found[i] = next((part for part in twins if part.number > place), twins[0])
                twins.remove(found[i])
            place = found[i].number if i in found else place
    return found


def rebuild(master: Master, notebook: Notebook) -> Rebuilt:
    located = _locate(master, notebook.cells)
    own: dict[int, Cell] = {}
    added: dict[int, list[Cell]] = defaultdict(list)  # by the master's cell that they follow
    place = 0
    for i, cell in enumerate(notebook.cells):
        if i in located:
            own[place := located[i].number] = cell
        elif cell.source.strip():
            added[place].append(cell)

    result = Rebuilt([], defaultdict(list), set(), {})
    waiting: list[Step] = []

    def theirs(cell: Cell, role: str, question: str, number: int = 0) -> None:
        result.attempted.add(question)
        if cell.kind == "code":
            result.steps.append(Step(role, question, rewriting.without_installs(cell.source), number))
        else:
            result.writing[question].append(cell.source)

    for cell in added[0]:
        theirs(cell, "helper", "")
    answered = set()
    for part in master.parts:
        if waiting and waiting[0].question != part.question:
            result.steps.extend(waiting)
            waiting.clear()
        mine, label = own.get(part.number), part.question
        changed = mine is not None and _text(mine.source) != _text(part.released.source)
        if mine and changed:
            # An edited given cell or check is the student's own code, and the master's then runs over it.
            theirs(mine, "answer" if part.role == "answer" else "helper", label, part.number)
            answered.add(label if part.role == "answer" and mine.kind == "code" else "")
        elif part.role == "answer" and part.is_code and label not in result.attempted:
            result.steps.append(Step("given", label, part.released.source, part.number))
        if part.role == "given":
            result.steps.append(Step("given", label, part.master, part.number))
        elif part.role == "check":
            # With nothing in the answer cell, the answer may be in a cell added further down.
            step = Step("check", label, _check(part, "report"), part.number)
            (result.steps if label in answered else waiting).append(step)
        for cell in added[part.number]:
            theirs(cell, "helper", label)
    result.steps.extend(waiting)

    stamps = [stamp for cell in notebook.cells for stamp in _STAMP.findall(cell.source)]
    for part in master.parts:
        if part.role == "answer" and (doubt := _doubt(part, own.get(part.number), stamps, result.attempted)):
            result.doubts[part.question] = doubt
    return result


def _doubt(part: Part, cell: Cell | None, stamps: list[str], attempted: set[str]) -> str:
    if cell is None:
        return "its answer cell was not found"
    if part.is_code and cell.kind != "code":
        return "its answer cell is no longer code"
    if stamps.count(part.stamp) > 1:
        return "it has two answer cells"
    if _text(cell.source) == _text(part.released.source) and part.question in attempted:
        return "its answer cell is blank, but there is work nearby"
    return ""


def masters_steps(master: Master) -> list[Step]:
    """The master itself, with checks that say what they expect."""
    return [
        Step(
            p.role,
            p.question,
            _check(p, "record") if p.role == "check" else p.master,
            p.number,
        )
        for p in master.parts
        if p.is_code
    ]
