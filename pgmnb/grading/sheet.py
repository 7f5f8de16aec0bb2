"""`grades.csv`, which is also where marks are entered by hand.

Each row's `record` says what the grader wrote there. A mark that differs from it is a person's, and stays.
So the sheet needs no other file, and may be sorted, mailed, or saved again from an old open window.
"""

import csv
import io
import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from pgmnb.core.errors import FormatError
from pgmnb.core.files import decode, write_atomically
from pgmnb.grading.master import Master, digest
from pgmnb.grading.results import Result
from pgmnb.grading.submissions import Student

_VERSION = "v1"
_FIRST, _LAST = (
    ["student", "score", "max_score", "status"],
    ["adjustment", "comment", "notes", "id", "file", "feedback"],
)
# What a spreadsheet would run as a formula, or would turn into another number or a date.
_CHANGES = re.compile(
    r"\s*[=+\-@＝＋－＠].*|[\t\r].*|0\d+|\d{12,}|\d+[eE]\d+|\d+[-/.]\d+(?:[-/.]\d+)?", re.DOTALL
)


@dataclass
class Row:
    cells: dict[str, str]
    record: dict[str, str] = field(default_factory=dict)
    by_hand: dict[str, float] = field(default_factory=dict)

    def number(self, column: str) -> float | None:
        return _number(self.cells.get(column, ""))

    def text(self, column: str) -> str:
        value = self.cells.get(column, "")
        return value[1:] if value.startswith("'") and _CHANGES.fullmatch(value[1:]) else value


def _number(text: str) -> float | None:
    value = float(text.strip().lstrip("'").replace(",", ".").replace("−", "-")) if text.strip() else None
    if value is not None and not math.isfinite(value):
        raise ValueError(text)
    return value


def _shown(value: float | None) -> str:
    return "" if value is None else f"{round(value, 6) + 0:.10g}"


def _inert(text: str) -> str:
    return f"'{text}" if _CHANGES.fullmatch(text) else text


def key_of(student: Student) -> str:
    return digest(*student)[:12]


class Sheet:
    def __init__(self, path: Path, master: Master) -> None:
        self.path, self.master = path, master
        self.marks = {f"Q{label}": question for label, question in master.questions.items()}
        self.columns = [*_FIRST, *self.marks, *_LAST, "record"]
        self.rows: dict[str, Row] = {}
        if path.exists():
            try:
                self._read(decode(path.read_bytes()))
            except (FormatError, csv.Error) as error:
                raise FormatError(f"{path}: {error}. It has been left as it is.") from None

    def _read(self, text: str) -> None:
        for delimiter in ",;\t":
            lines = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
            heads = [
                i
                for i, line in enumerate(lines)
                if {"student", "record"} <= {c.strip().lower() for c in line}
            ]
            if heads:
                break
        else:
            raise FormatError(
                "it lacks the columns student and record, so hand marks cannot be told from the rest"
            )
        known = {column.lower(): column for column in self.columns}
        header = [known.get(cell.strip().lower(), cell) for cell in lines[heads[0]]]
        header += [""] * (max(map(len, lines)) - len(header))
        header = [
            name if name and name not in header[:i] else f"column {i + 1}" for i, name in enumerate(header)
        ]
        slips: dict[str, None] = {}
        for number, line in enumerate(lines, 1):
            try:
                if number != heads[0] + 1 and any(cell.strip() for cell in line):
                    self._take(Row(dict(zip(header, line))), number)
            except FormatError as error:
                slips[str(error)] = None
        if slips:
            raise FormatError(".\nAlso, ".join(list(slips)[:20]))
        used = {name for row in self.rows.values() for name, cell in row.cells.items() if cell}
        self.columns[-1:-1] = [
            n for n in header if n not in self.columns and (n in used or not n.startswith("column "))
        ]

    def _take(self, row: Row, line: int) -> None:
        version, *entries = row.cells.get("record", "").split() or [""]
        if not version:  # the instructor's own row, such as an average or an absent student
            self.rows[f"line {line}"] = row
            return
        row.record = dict(entry.partition("=")[::2] for entry in entries)
        where = f"line {line} ({row.text('student')})"
        if version != _VERSION or "student" not in row.record:
            raise FormatError(f"the record on {where} is damaged, or is from a newer pgmnb")
        if row.record.get("assignment") != self.master.code:
            raise FormatError(
                f"it holds the marks of an assignment with another title than {self.master.title!r}"
            )
        for column in [*self.marks, "adjustment", "score"]:
            try:
                value = row.number(column)
            except ValueError:
                raise FormatError(
                    f"{column} on {where} is {row.cells[column]!r}, which is not a number"
                ) from None
            if value is not None and column != "score" and _shown(value) != row.record.get(column):
                if column in self.marks and not 0 <= value <= self.marks[column].points:
                    raise FormatError(
                        f"{column} on {where} is {value:g}, out of {self.marks[column].points:g}. "
                        "A bonus or a penalty goes under adjustment"
                    )
                row.by_hand[column] = value
        total = sum(row.number(column) or 0 for column in [*self.marks, "adjustment"])
        if _shown(row.number("score")) not in ("", row.record.get("score"), _shown(total)):
            raise FormatError(
                f"the score on {where} was changed, but it is a sum. Change a question's mark, or adjustment"
            )
        if self.rows.setdefault(row.record["student"], row) is not row:
            raise FormatError(f"{where} repeats an earlier row")

    def enter(self, student: Student, result: Result, feedback: str) -> Row:
        """Put a result in the student's row, under whatever was entered by hand."""
        row = self.rows.setdefault(key_of(student), Row({}))
        automatic = {f"Q{label}": mark.points for label, mark in result.marks.items()}
        marks = {
            column: row.by_hand.get(column, automatic.get(column)) for column in [*self.marks, "adjustment"]
        }
        given = [value for value in marks.values() if value is not None]
        score = _shown(max(sum(given), 0) if given else None)
        notes, unmarked = list(result.notes), [label for label in result.marks if marks[f"Q{label}"] is None]
        doubts = [f"Q{label}: {result.marks[label].doubt}" for label in unmarked if result.marks[label].doubt]
        # The record goes on naming the file that was marked by hand, until those marks are cleared.
        marked = row.record.get("file") if row.by_hand.keys() & self.marks.keys() else None
        if marked and marked != result.digest:
            notes.append("marks were entered by hand for an earlier file")
        status = result.status or ("review" if doubts else "to mark" if unmarked else "graded")
        texts = {
            "student": student.name,
            "id": student.id,
            "file": result.file,
            "notes": "; ".join(notes + doubts),
        }
        row.cells |= {name: _inert(text) for name, text in texts.items()}
        row.cells |= {column: _shown(value) for column, value in marks.items()}
        row.cells |= {
            "score": score,
            "max_score": _shown(self.master.points),
            "status": status,
            "feedback": feedback,
        }
        row.record = {
            "assignment": self.master.code,
            "student": key_of(student),
            "file": marked or result.digest,
        }
        row.record |= {column: _shown(value) for column, value in automatic.items()} | {"score": score}
        row.cells["record"] = " ".join([_VERSION, *map("=".join, row.record.items())])
        return row

    def save(self) -> None:
        text = io.StringIO()
        writer = csv.DictWriter(text, self.columns, extrasaction="ignore")
        writer.writeheader()
        rows = sorted(
            self.rows.values(),
            key=lambda row: (not row.record, bool(row.record) and row.text("student").casefold()),
        )
        writer.writerows(row.cells for row in rows)
        write_atomically(
            self.path, text.getvalue().encode("utf-8-sig", errors="replace")
        )  # the mark tells Excel
