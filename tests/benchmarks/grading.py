"""Grading a class, beside merely executing its notebooks, and beside `nbgrader autograde`."""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from pgmnb.grading import notebooks
from pgmnb.grading.master import Master
from tests.benchmarks.timing import heading, row, seconds, show

MASTER = Path(__file__).parents[2] / "notebooks" / "assignments" / "masters" / "3-noisy-or.ipynb"
STUDENTS, CORES = 100, len(os.sched_getaffinity(0))
# Kept out of the project's environment, where it would add its own JupyterLab extensions.
NBGRADER = [
    os.environ.get("UV", "uv"),
    "run",
    "--project",
    MASTER.parents[3],
    "--with",
    "nbgrader",
    "nbgrader",
]
QUIET = {"check": True, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def execute(path):
    NotebookClient(nbformat.read(path, 4), allow_errors=True, shutdown_kernel="immediate").execute(
        stderr=subprocess.DEVNULL
    )


def merely(folder):
    with ProcessPoolExecutor(CORES) as pool:
        list(pool.map(execute, folder.iterdir()))


def for_nbgrader(master, home):
    """The same questions in nbgrader's layout: a course for each core, since it grades one at a time."""
    source = nbformat.read(MASTER, 4)
    for cell, part in zip(source.cells, master.parts):
        answer, check = part.role == "answer" and part.is_code, part.role == "check"
        flags = {"grade": check, "solution": answer, "locked": not answer, "task": False}
        cell.metadata.nbgrader = {
            **flags,
            "grade_id": cell.id,
            "schema_version": 3,
            **({"points": 1} if check else {}),
        }
        cell.source = cell.source if part.is_code else re.sub("### .* SOLUTION", "", cell.source)
    courses = [home / f"course{i}" for i in range(CORES)]
    for i in range(STUDENTS):
        for place in ("source", f"submitted/s{i}"):
            (folder := courses[i % CORES] / place / "hw").mkdir(parents=True, exist_ok=True)
            nbformat.write(source, folder / "hw.ipynb")
    for course in courses:
        subprocess.run([*NBGRADER, "generate_assignment", "hw"], cwd=course, **QUIET)
    return courses


def autograde(courses):
    command = [*NBGRADER, "autograde", "hw"]
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(lambda course: subprocess.run(command, cwd=course, **QUIET), courses))


def run():
    master = Master(MASTER)
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name, "in")).mkdir()
        for i in range(STUDENTS):
            mine = master.copy(solved=True)
            mine.cells.append(
                notebooks.Cell("markdown", f"By student {i}", "name")
            )  # or they would be graded once
            (folder / f"s{i}.ipynb").write_bytes(notebooks.write(mine))
        command = [Path(sys.executable).with_name("pgmnb"), "grade", MASTER, folder, "-o", Path(name, "out")]
        courses = for_nbgrader(master, Path(name))
        heading(f"{STUDENTS} submissions on {CORES} cores", "Work", "Time", "Of merely executing")
        base = seconds(merely, folder)
        row("nbclient, with no grading", show(base), "1x")
        for label, work in (
            ("`pgmnb grade`", lambda: subprocess.run(command, **QUIET)),
            ("`pgmnb grade` again, to merge hand marks", lambda: subprocess.run(command, **QUIET)),
            ("`nbgrader autograde`", lambda: autograde(courses)),
        ):
            taken = seconds(work)
            row(label, show(taken), f"{taken / base:.2f}x")
