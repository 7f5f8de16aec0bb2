"""The feedback pages and the class summary. Whatever a student wrote or printed is only ever text."""

import re
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping
from html import escape
from urllib.parse import quote

from pgmnb.core.errors import count
from pgmnb.display import theme
from pgmnb.grading.marking import Mark
from pgmnb.grading.master import Master, Question
from pgmnb.grading.results import Result
from pgmnb.grading.sheet import Row, Sheet

_STYLE = f"""
:root{{{theme.variables(theme.LIGHT)}}}
@media (prefers-color-scheme:dark){{:root{{{theme.variables(theme.DARK)}}}}}
body{{font:15px/1.5 {theme.FONT};color:var(--pg-ink);background:var(--pg-ground);
max-width:860px;margin:32px auto;padding:0 20px}}
h1{{font-size:24px;margin-bottom:0}} h2{{font-size:17px;margin:28px 0 8px}} a{{color:var(--pg-accent)}}
h2 span{{float:right;font-weight:normal}} .muted{{color:var(--pg-muted)}} img{{max-width:100%}}
pre{{font-size:13px;margin:6px 0;padding:8px 12px;white-space:pre-wrap;overflow-wrap:anywhere}}
.code,.writing{{background:var(--pg-card);border:1px solid var(--pg-track)}} .writing{{font:inherit}}
.error,.hint{{background:var(--pg-glow);border-left:4px solid var(--pg-seen)}} .full{{color:var(--pg-good)}}
.hint,.comment{{padding:6px 12px;white-space:pre-wrap;overflow-wrap:anywhere}}
.comment{{background:var(--pg-wash);border-left:4px solid var(--pg-accent)}}
table{{border-collapse:collapse;width:100%;font-size:14px}}
td,th{{text-align:left;vertical-align:top;padding:5px 14px 5px 0;border-bottom:1px solid var(--pg-track)}}
.track{{width:110px;margin-top:6px;background:var(--pg-track)}} .track div{{height:10px;background:var(--pg-accent)}}
"""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def _page(title: str, subtitle: str, body: Iterable[str]) -> bytes:
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}"><style>{_STYLE}</style>'
        f'<h1>{escape(title)}</h1><p class="muted">{escape(subtitle)}</p>\n' + "\n".join(body) + "</html>\n"
    ).encode(errors="replace")


def _name(question: Question) -> str:
    return escape(f"Question {question.label}" + f": {question.title}" * bool(question.title))


def _work(mark: Mark) -> str:
    parts = []
    for kind, content in mark.work:
        if kind != "image/png":
            text = re.sub(r"\x1b\[[\d;]*m", "", content)
            text = re.sub(r"\A\s*(\*\*Answer [^*\n]*\*\*|# Answer .*\(keep this line\))\s*", "", text)
            parts.append(f'<pre class="{kind.partition("/")[0]}">{escape(text)}</pre>')
        elif re.fullmatch(r"[A-Za-z0-9+/=\s]*", content):
            parts.append(f'<img alt="A figure" src="data:image/png;base64,{content}">')
    return "".join(parts)


def _box(style: str, text: str) -> str:
    return f'<p class="{style}">{escape(text)}</p>' if text else ""


def feedback(master: Master, result: Result, row: Row) -> bytes:
    body = [_box("comment", row.text("comment"))]
    if result.status:
        body.append(_box("hint", f"{result.status.capitalize()}: {'; '.join(result.notes)}."))
    for label, question in master.questions.items():
        points, mark = row.number(f"Q{label}"), result.marks.get(label, Mark(None, "", "", []))
        full = points == question.points
        shown = f"{points:g} of {question.points:g}" if points is not None else "not marked yet"
        body.append(f'<h2>{_name(question)}<span class="{"full" if full else "muted"}">{shown}</span></h2>')
        told = full or ["error", mark.reason] in map(list, mark.work)
        body += [_work(mark), _box("hint", "" if told else mark.reason)]
    score = f"{row.cells['score']} of {master.points:g} points" if row.cells["score"] else "not graded"
    if adjustment := row.number("adjustment"):
        score += f", with an adjustment of {adjustment:+g}"
    return _page(master.title, f"{row.text('student')}: {score}", body)


def _table(head: list[str], rows: Iterable[list[str]]) -> str:
    lines = ["".join(f"<td>{cell}</td>" for cell in row) for row in rows]
    top = "".join(f"<th>{cell}</th>" for cell in head)
    return f"<table><tr>{'</tr><tr>'.join([top, *lines])}</tr></table>"


def _link(row: Row) -> str:
    return f'<a href="./{quote(row.text("feedback"))}">{escape(row.text("student"))}</a>'


def _guide(master: Master, label: str) -> str:
    """What was asked, the master's answer and its mark scheme."""
    asked = re.sub(r"\A#.*", "", master.of(label, "text")[0].solved) if master.of(label, "text") else ""
    answers = [part.solved for part in master.of(label, "answer")]
    schemes = [part.scheme for part in master.parts if part.question == label]
    texts = {"Question": asked, "Solution": "\n".join(answers), "Mark scheme": "\n".join(schemes)}
    return _box(
        "comment", "\n\n".join(f"{name}: {text.strip()}" for name, text in texts.items() if text.strip())
    )


def overview(sheet: Sheet) -> str:
    rows = [row for row in sheet.rows.values() if row.record]
    scores = [score for row in rows if (score := row.number("score")) is not None]
    statuses = ", ".join(
        f"{n} {status}" for status, n in Counter(row.text("status") for row in rows).most_common()
    )
    text = f"{count(len(rows), 'student')}: {statuses}."
    if scores:
        mean, median = statistics.mean(scores), statistics.median(scores)
        text += f" Mean {mean:.3g} and median {median:g}, of {sheet.master.points:g}."
    return text


def summary(sheet: Sheet, results: Mapping[str, Result]) -> bytes:
    """For the instructor: how each question went, who needs a look, and the answers that await a mark."""
    rows = {key: row for key, row in sheet.rows.items() if row.record}
    lines, unmarked = [], []
    for column, question in sheet.marks.items():
        points = [value for row in rows.values() if (value := row.number(column)) is not None]
        marks = {key: result.marks[question.label] for key, result in results.items() if result.marks}
        reasons = Counter(mark.reason for mark in marks.values() if mark.reason).most_common(1)
        mean = statistics.mean(points) if points else 0
        lines.append(
            [
                _name(question),
                f"{mean:.2f}&nbsp;of&nbsp;{question.points:g}" if points else "",
                f'<div class="track"><div style="width:{100 * mean / (question.points or 1):.0f}%"></div></div>',
                f"{points.count(question.points)}&nbsp;of&nbsp;{len(points)}",
                "".join(f'{escape(text)} <span class="muted">({n})</span>' for text, n in reasons),
            ]
        )
        if waiting := [key for key in marks if rows[key].number(column) is None]:
            unmarked.append(f"<h2>To mark: {_name(question)}<span class=muted>column {column}</span></h2>")
            unmarked.append(_guide(sheet.master, question.label))
            unmarked += [f"<p>{_link(rows[key])}</p>{_work(marks[key])}" for key in waiting]
    body = [_table(["Question", "Mean", "", "Full&nbsp;marks", "Commonest fault"], lines)]
    if flagged := [
        row for row in rows.values() if row.text("notes") or row.text("status") not in ("graded", "to mark")
    ]:
        cells = ([_link(row), escape(row.text("status")), escape(row.text("notes"))] for row in flagged)
        body += ["<h2>To look at</h2>", _table(["Student", "Status", "Notes"], cells)]
    return _page(sheet.master.title, overview(sheet), body + unmarked)
