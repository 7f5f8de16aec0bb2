"""The `pgmnb` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from pgmnb.core.errors import FormatError, PgmnbError, count
from pgmnb.core.limits import read_bytes
from pgmnb.course.lab import open_lab

if TYPE_CHECKING:
    from pgmnb.grading.kernel import Limits


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="pgmnb", description="Graphical models in Jupyter.")
    parser.add_argument("--version", action="version", version=version("pgmnb"))
    commands = parser.add_subparsers(dest="command", required=True)
    lab = commands.add_parser(
        "lab",
        help="open the course in JupyterLab",
        description="Copy the notebooks that FOLDER lacks, and open it in JupyterLab. "
        "Other options, such as --no-browser or --port=8890, go to JupyterLab.",
    )
    lab.add_argument(
        "folder", nargs="?", type=Path, default=Path("pgmnb-course"), help="default: ./pgmnb-course"
    )
    release = commands.add_parser("release", help="prove a master sound, and write the students' copy")
    check = commands.add_parser("check", help="run the visible checks of your own assignment")
    grade = commands.add_parser(
        "grade",
        help="write a sheet of marks, feedback pages and a summary",
        description="Students' code runs with your rights: grade in a container, or in an account kept for it. "
        "Run it again to resume, or to merge marks typed into grades.csv.",
    )
    check.add_argument("notebook", type=Path)
    for command in (release, grade):
        command.add_argument("notebook", type=Path, metavar="master")
        command.add_argument("-o", "--out", type=Path, required=True, metavar="FOLDER")
    grade.add_argument("submissions", type=Path, help="a folder or a zip")
    grade.add_argument("-j", "--jobs", type=positive, help="students at a time; default: one for each core")
    for command in (release, check, grade):
        command.add_argument(
            "--timeout", type=positive, default=30, metavar="SECONDS", help="for each cell; default: 30"
        )
        command.add_argument("--memory", default="2 GB", help="for each notebook; default: 2GB")
    return parser


def positive(text: str) -> float:
    if not 0 < float(text) < 10**6:
        raise ValueError(text)
    return float(text)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    chosen, others = parser.parse_known_args(arguments)
    if others and chosen.command != "lab":
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    if others and (str(chosen.folder).isdigit() or not all(word.startswith("-") for word in others)):
        parser.error("give one folder, and write JupyterLab's options with '=', as in --port=8890")
    try:
        return open_lab(chosen.folder, others) if chosen.command == "lab" else _assignment(chosen)
    except PgmnbError as error:
        print(f"pgmnb: {error}", file=sys.stderr)
    except OSError as error:
        print(
            f"pgmnb: {error.filename}: {error.strerror}." if error.filename else f"pgmnb: {error}",
            file=sys.stderr,
        )
    except KeyboardInterrupt:
        print(
            "pgmnb: interrupted." + " The same command resumes." * (chosen.command == "grade"),
            file=sys.stderr,
        )
        return 130
    return 1


def _assignment(chosen: argparse.Namespace) -> int:
    from pgmnb.grading import forks

    chosen.notebook.stat()  # a mistyped name is reported before the slow imports
    forks.context()
    from pgmnb.grading import grade, pages, release
    from pgmnb.grading.kernel import Limits
    from pgmnb.grading.master import Master

    limits = Limits(float(chosen.timeout), read_bytes(chosen.memory))
    if limits.memory < 2 * 10**8:
        raise FormatError(f"A kernel cannot run in {chosen.memory!r}. Give a unit, as in --memory 2GB.")
    if chosen.command == "check":
        return _check(chosen.notebook, limits)
    master = Master(chosen.notebook)
    if chosen.command == "release":
        copy = release.release(master, chosen.out, limits)
        by_hand = sum(q.points for label, q in master.questions.items() if not master.of(label, "check"))
        print(f"Wrote {copy}: {count(len(master.questions), 'question')}, {master.points:g} points", end="")
        print(f", {by_hand:g} of them marked by hand." if by_hand else ".")
    else:
        sheet = grade.grade(
            master, chosen.submissions, chosen.out, limits, chosen.jobs and max(int(chosen.jobs), 1)
        )
        print(f"{pages.overview(sheet)}\nSee {sheet.path} and {chosen.out / 'summary.html'}.")
    return 0


def _check(path: Path, limits: "Limits") -> int:
    from pgmnb.grading import notebooks
    from pgmnb.grading.running import Runs
    from pgmnb.grading.selfcheck import own_run

    try:
        with Runs(limits) as runs:
            found = own_run(notebooks.read(path.read_bytes()), runs, {}, str(path.absolute().parent))
    except FormatError as error:
        raise FormatError(f"{path.name}: {error}.") from None
    for question, problem in found.items():
        if question.label or problem:
            verdict = (
                "no visible check" if problem is None else f"not yet. {problem}" if problem else "passed"
            )
            print(f"{f'Question {question.label}' if question.label else 'Before the questions'}: {verdict}")
    if not any(found.values()):
        print("Every visible check passed. Grading runs hidden ones too.")
    return int(any(found.values()))
