"""Marks entered by hand, and runs that are cut off."""

import csv
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from pgmnb.course.cli import main
from pgmnb.grading.master import Master
from pgmnb.grading.sheet import Sheet
from tests.conftest import ROOT
from tests.grading.quiz import CELLS, WORDS, filled, grade, hand_in, marks, write_master


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    home = tmp_path_factory.mktemp("sheet")
    master = write_master(home)
    for name, answer in (("Zoë", "square = rate**2"), ("bo", "square = 0.14")):
        notebook = filled(master, answer)
        notebook["cells"][WORDS]["source"] = "Because."
        hand_in(home / "in" / f"{name}.ipynb", notebook)
    grade(master, home / "in", home / "out")
    return home


@pytest.fixture
def run(first_run, tmp_path):
    shutil.copytree(first_run, tmp_path, dirs_exist_ok=True)
    return tmp_path / "quiz.ipynb", tmp_path / "in", tmp_path / "out"


def save(out, rows, encoding="utf-8-sig", **dialect):
    with (out / "grades.csv").open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list({name: 0 for row in rows for name in row}), **dialect)
        writer.writeheader()
        writer.writerows(rows)


@pytest.mark.parametrize(
    "half, form",
    [
        ("0.5", {}),
        ("0,5", {"delimiter": ";", "encoding": "cp1252"}),
        (" .50", {"delimiter": "\t", "encoding": "utf-16"}),
    ],
)
def test_hand_marks_are_merged_and_kept(run, half, form):
    bo, zoe = marks(run[2]).values()
    zoe.update(Q3=half, adjustment="-1", comment="Très <b>bien</b>", group="B")
    bo.update(Q1="1", student="1.2E+10")
    save(run[2], [zoe, {"student": "absent", "score": "n/a"}, bo], **form)
    for _ in range(2):
        rows = grade(*run)
        assert [(name, row["score"], row["status"]) for name, row in rows.items()] == [
            ("bo", "4", "to mark"),
            ("Zoë", "4.5", "graded"),
            ("absent", "n/a", ""),
        ]
        assert rows["Zoë"]["group"] == "B"
    page = (run[2] / rows["Zoë"]["feedback"]).read_text(encoding="utf-8")
    assert "Très &lt;b&gt;" in page and "0.5 of 1.5" in page


def test_a_corrected_master_regrades_even_under_an_old_sheet(run):
    bo, zoe = marks(run[2]).values()
    write_master(run[0].parent, [cell.replace("'Multiply.'", "tolerance=0.01") for cell in CELLS])
    assert grade(*run)["bo"]["Q1"] == "2"
    save(run[2], [{**bo, "Q3": "1"}, zoe])  # from a window that was open all along
    assert [grade(*run)["bo"][column] for column in ("Q1", "Q3", "score")] == ["2", "1", "6"]


def test_a_late_batch_joins_the_sheet_and_a_new_file_is_noted(run):
    bo, zoe = marks(run[2]).values()
    save(run[2], [{**bo, "Q3": "1"}, zoe])
    hand_in(run[1].with_name("late") / "bo.ipynb", filled(run[0]))
    rows = grade(run[0], run[1].with_name("late"), run[2])
    assert rows["Zoë"] == zoe and rows["bo"]["score"] == "6" and "earlier file" in rows["bo"]["notes"]


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"Q3": "good"}, "Q3 on line 2 (bo) is 'good'"),
        ({"Q3": "15"}, "out of 1.5"),
        ({"score": "6"}, "it is a sum"),
        ({"record": "v2 x"}, "newer pgmnb"),
        ({"record": "v1 student=1 assignment=2"}, "another title"),
    ],
)
def test_a_slip_in_the_sheet_is_named_and_nothing_is_overwritten(run, capsys, change, cause):
    bo, zoe = marks(run[2]).values()
    save(run[2], [{**bo, **change}, zoe])
    before = (run[2] / "grades.csv").read_bytes()
    assert main(["grade", str(run[0]), str(run[1]), "-o", str(run[2])]) == 1
    assert cause in capsys.readouterr().err and (run[2] / "grades.csv").read_bytes() == before


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_process_and_resumes(run, tmp_path, how):
    master, folder, out = run
    bo, zoe = marks(out).values()
    save(out, [{**bo, "Q3": "1"}, zoe])
    log, gate = tmp_path / "log", tmp_path / "gate"
    hand_in(folder / "cy.ipynb", filled(master, f"open({str(log)!r}, 'a').write('cy ')\nsquare = rate**2"))
    waits = f"import os\nopen({str(log)!r}, 'a').write('di ')\nwhile not os.path.exists({str(gate)!r}): pass"
    hand_in(folder / "di.ipynb", filled(master, f"{waits}\nsquare = rate**2"))
    command = [Path(sys.executable).with_name("pgmnb"), "grade", master, folder, "-o", out, "-j1"]
    # A test run in the background has Ctrl-C switched off, and children would inherit that.
    process = psutil.Popen(
        command, stderr=subprocess.DEVNULL, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    while process.poll() is None and not (log.exists() and "di" in log.read_text()):
        time.sleep(0.05)
    children = process.children(recursive=True)
    process.send_signal(how)
    process.wait(30)
    assert children and all(p.status() == psutil.STATUS_ZOMBIE for p in psutil.wait_procs(children, 5)[1])
    if how == signal.SIGINT:
        assert [marks(out)[name]["status"] for name in ("cy", "di")] == ["graded", "not graded yet"]
    gate.touch()
    rows = grade(*run)
    assert [rows[name]["score"] for name in ("bo", "cy", "di")] == [
        "4",
        "5",
        "5",
    ] and log.read_text() == "cy di di "


def test_a_master_and_a_sheet_of_version_1_still_open():
    folder = ROOT / "tests" / "fixtures" / "grading-v1"
    sheet = Sheet(folder / "grades.csv", Master(folder / "quiz.ipynb"))
    assert {row.text("student"): row.by_hand for row in sheet.rows.values()} == {
        "bo": {"Q3": 1, "adjustment": -0.5}
    }
