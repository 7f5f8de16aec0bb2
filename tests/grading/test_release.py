"""`pgmnb release`, a student's own checks, and the assignments that ship."""

import subprocess
import sys

import nbformat
import pytest

from pgmnb.course.cli import main
from pgmnb.grading import notebooks
from pgmnb.grading.master import Master
from tests.conftest import ROOT
from tests.grading.quiz import CELLS, CHECK, SQUARE, filled, hand_in, write_master

MASTERS = sorted((ROOT / "notebooks" / "assignments" / "masters").glob("*.ipynb"))


def test_the_copy_holds_no_secret(tmp_path):
    master = write_master(tmp_path)
    notebook = nbformat.read(master, 4)
    notebook.metadata.widgets = notebook.cells[SQUARE].metadata.note = {"state": "secret"}
    notebook.cells[CHECK].outputs = [nbformat.v4.new_output("stream", text="secret")]
    notebook.cells[-1].attachments = {"secret.png": {"image/png": "secret"}}
    nbformat.write(notebook, master)
    assert main(["release", str(master), "-o", str(tmp_path / "out")]) == 0
    copy = (tmp_path / "out" / "quiz.ipynb").read_text()
    assert not [
        word for word in ("secret", "0.1369", "8192", "2**n", "Multiply", "kind", "BEGIN") if word in copy
    ]
    assert "square = ..." in copy and (tmp_path / "out" / "data" / "rate.txt").exists()
    nbformat.validate(nbformat.reads(copy, 4))


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("0.1369", "0.2", "fails check 2. Multiply."),
        ("rate * rate", "rate / 0", "cell 4 fails. ZeroDivisionError"),
        ("### FILES: data/rate.txt", "", "### FILES"),
        (
            "### BEGIN SOLUTION\nsecret_step = rate * rate\nsquare = secret_step",
            "square = rate**2\n### BEGIN SOLUTION",
            "blank copy passes question 1",
        ),
        (
            "pg.expect(square, 0.1369,",
            "import os; r = os.getpid(); pg.expect(square * r, 0.1369 * r, tolerance=0, hint=",
            "Seed",
        ),
        (
            "pg.expect(rows(1), 2)",
            "### BEGIN HIDDEN TESTS\nn = 1\n### END HIDDEN TESTS\npg.expect(rows(n), 2)",
            "without its hidden tests",
        ),
        ("pg.expect(rows(1), 2)", "assert rows(1) == 2", "in place of 'assert rows(1) == 2'"),
        ("square = secret_step\n### END SOLUTION", "", "cell 4: the solution has no END"),
        ("### BEGIN SOLUTION\nsecret", "secret", "has no BEGIN"),
        ("### BEGIN SOLUTION\nsecret", "x = 1  ### BEGIN SOLUTION\nsecret", "a line to itself"),
        ("square = secret_step", "pg.expect(1, 1)", "both a solution and checks"),
        (" (2 points)", "", "should end with its worth"),
        ("Question 2", "Question 1", "two questions 1"),
        ("Question 1", "Task 1", "cell 4: it comes before any heading"),
        ("FILES: data", "FILES: ../data", "below the master's folder"),
    ],
)
def test_an_unsound_master_is_refused(tmp_path, capsys, old, new, cause):
    master = write_master(tmp_path, [cell.replace(old, new) for cell in CELLS])
    assert main(["release", str(master), "-o", str(tmp_path / "out")]) == 1
    assert cause in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_markers_typed_loosely_still_hide(tmp_path):
    loose = [c.replace("### BEGIN S", "# begin s").replace("HIDDEN TESTS", "HIDDEN TEST ###") for c in CELLS]
    assert Master(write_master(tmp_path, loose)).copy() == Master(write_master(tmp_path)).copy()


def test_release_overwrites_neither_a_master_nor_work(tmp_path, capsys):
    master = write_master(tmp_path)
    hand_in(tmp_path / "mine" / "quiz.ipynb", filled(master))
    for folder in (tmp_path, tmp_path / "mine"):
        assert main(["release", str(master), "-o", str(folder)]) == 1
        assert "left as it is" in capsys.readouterr().err


@pytest.mark.parametrize(
    "square, line", [("square = rate**2", "passed"), (None, "not yet. There is no answer yet.")]
)
def test_a_student_can_check_by_command_or_by_plain_nbval(tmp_path, capsys, square, line):
    hand_in(path := tmp_path / "mine.ipynb", filled(write_master(tmp_path), square))
    assert main(["check", str(path)]) == (square is None)
    assert f"Question 1: {line}\nQuestion 2: passed\nQuestion 3: no visible check" in capsys.readouterr().out
    bare = subprocess.run(
        [sys.executable, "-m", "pytest", "--nbval", path], cwd=tmp_path, capture_output=True
    )
    assert bare.returncode == (square is None)


@pytest.mark.parametrize("path", MASTERS, ids=lambda path: path.stem)
def test_each_shipped_copy_is_the_release_of_its_master(path, tmp_path):
    assert len(MASTERS) == 6 and 5 <= len(Master(path).questions) <= 8
    assert main(["release", str(path), "-o", str(tmp_path)]) == 0
    assert (tmp_path / path.name).read_bytes() == (path.parents[1] / path.name).read_bytes()
    assert notebooks.read((tmp_path / path.name).read_bytes()).stamp["assignment"].startswith("Assignment")
