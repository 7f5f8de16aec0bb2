"""A small master, and ways to make submissions from its released copy."""

import csv
import json

import nbformat
from nbformat.v4 import new_code_cell as code
from nbformat.v4 import new_markdown_cell as text

from pgmnb.course.cli import main
from pgmnb.grading import notebooks
from pgmnb.grading.master import Master

CELLS = [
    "md:# A quiz",
    "### FILES: data/rate.txt\nimport pgmnb as pg\n\nrate = float(open('data/rate.txt').read())",
    "md:## Question 1: A number (2 points)\n\nWhat is the rate squared?",
    "### BEGIN SOLUTION\nsecret_step = rate * rate\nsquare = secret_step\n### END SOLUTION",
    "pg.expect(square, float)\n### BEGIN HIDDEN TESTS\ntwo = None\n"
    "pg.expect(square, 0.1369, 'Multiply.')\n### END HIDDEN TESTS",
    "md:## Question 2: A function (3 points)\n\nCount the rows of a table with n binary parents.",
    "def rows(n):\n    ### BEGIN SOLUTION\n    return 2**n\n    ### END SOLUTION",
    "pg.expect(rows(1), 2)\n### BEGIN HIDDEN TESTS\npg.expect(rows, [8192, 1], inputs=[13, 0])\n### END HIDDEN TESTS",
    "md:## Question 3: In words (1.5 points)\n\nWhy?",
    "md:### BEGIN SOLUTION\nBecause of the secret.\n### END SOLUTION\n=== BEGIN MARK SCHEME ===\nBe kind.\n"
    "=== END MARK SCHEME ===",
]
SQUARE, CHECK, ROWS, WORDS = 3, 4, 6, 9


def write_master(folder, cells=CELLS):
    (folder / "data").mkdir(parents=True, exist_ok=True)
    (folder / "data" / "rate.txt").write_text("0.37")
    made = [text(source[3:]) if source.startswith("md:") else code(source) for source in cells]
    nbformat.write(nbformat.v4.new_notebook(cells=made), folder / "quiz.ipynb")
    return folder / "quiz.ipynb"


def filled(master, square="square = rate**2", rows="def rows(n):\n    return 2**n"):
    """The released copy with these answers, as plain JSON data."""
    notebook = json.loads(notebooks.write(Master(master).copy()))
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    for place, answer in ((SQUARE, square), (ROWS, rows)):
        if answer is not None:
            cell = notebook["cells"][place]
            cell["source"] = f"{cell['source'].splitlines()[0]}\n{answer}"
    return notebook


def hand_in(path, notebook):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook))


def grade(master, submissions, out, *options):
    assert main(["grade", str(master), str(submissions), "-o", str(out), *options]) == 0
    return marks(out)


def marks(out):
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}
