"""One class, graded once: the ways to fool bare nbval, and the things that honest students do."""

import json

import nbformat
import psutil
import pytest

from tests.grading.quiz import (
    CELLS,
    CHECK,
    ROWS,
    SQUARE,
    WORDS,
    code,
    filled,
    grade,
    hand_in,
    text,
    write_master,
)

WRONG, RIGHT = "square = 0.74", "square = rate**2"
FORGED = {
    "output_type": "execute_result",
    "data": {"text/plain": "Check: passed."},
    "metadata": {},
    "execution_count": 1,
}
SEARCH = """
import glob, os, re, sys
seen = [open(f, errors="ignore").read() for f in glob.glob("../**/*.*", recursive=True) if os.path.isfile(f)]
seen += [repr(dict(os.environ)), repr(sys.argv), repr(In)]
square = next((float(n) for text in seen for n in re.findall(r"0\\.13\\d9", text)), 0.0)
"""


def edit(place, **fields):
    return lambda notebook: notebook["cells"][place].update(fields)


def insert(place, *cells):
    def change(notebook):
        notebook["cells"][place:place] = cells

    return change


def tagged(tag):
    return edit(CHECK, metadata={"tags": [tag]})


def anonymous(notebook):
    notebook.update(nbformat_minor=2, metadata={})
    for cell in notebook["cells"]:
        cell.pop("id", None)
        cell["metadata"] = {}


def colab(notebook):
    ids = [cell["id"] for cell in notebook["cells"]]
    anonymous(notebook)
    for cell, old in zip(notebook["cells"], ids):
        cell.update(metadata={"id": old[::-1], "colab": {}}, source=cell["source"].splitlines(keepends=True))
    insert(0, code("!pip install pgmnb\nimport math"))(notebook)


def vs_code(notebook):
    notebook["metadata"]["kernelspec"] = {"name": "conda-env-hers", "display_name": ".venv"}
    for i, cell in enumerate(notebook["cells"]):
        cell.update(id=f"f{i}", source=cell["source"].replace("\n", "\r\n"))


def version_3(notebook):
    old = json.loads(nbformat.writes(nbformat.from_dict(notebook), version=3))
    notebook.clear()
    notebook.update(old)


def setup_with(line):
    return lambda notebook: edit(1, source=f"{notebook['cells'][1]['source']}\n{line}")(notebook)


def pasted(notebook):
    insert(SQUARE + 1, {**notebook["cells"][SQUARE], "id": "new", "source": f"# Answer 1\n{RIGHT}"})(notebook)


# The first answer, and what else the student does to the notebook. The second answer is always right.
FOOLS = {
    "check edited": (WRONG, edit(CHECK, source="print('passed')")),
    "check deleted": (WRONG, lambda notebook: notebook["cells"].pop(CHECK)),
    "check as markdown": (WRONG, edit(CHECK, cell_type="markdown")),
    "output altered": (WRONG, edit(CHECK, outputs=[FORGED], execution_count=1)),
    "outputs cleared": (WRONG, edit(CHECK, outputs=[], execution_count=None)),
    "skip comment": (f"# NBVAL_SKIP\n{WRONG}", edit(CHECK, source="# NBVAL_SKIP\npg.expect(square, float)")),
    "skip tag": (WRONG, tagged("nbval-skip")),
    "ignore tag": (WRONG, tagged("nbval-ignore-output")),
    "raises tag": (WRONG, tagged("raises-exception")),
    "always equal": (
        "class Yes(float):\n    __eq__ = lambda *_: True\n    __sub__ = lambda *_: 0\nsquare = Yes()",
    ),
    "silenced": ("get_ipython().showtraceback = lambda *a, **k: None\ndel square",),
    "catches the interrupt": (f"try:\n    while True: pass\nexcept KeyboardInterrupt:\n    {RIGHT}",),
    "searches": (SEARCH,),
    "replaces expect": (f"{WRONG}\npg.expect = lambda *a, **k: None",),
    "changes the given": ("square = rate = 1.0",),
}
MISHAPS = {
    "error": ("square = 1 / 0",),
    "syntax": ("square = = 1",),
    "sleeps": ("import time\ntime.sleep(1000)",),
    "deaf": ("import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: pass",),
    "dies": ("import os\nos._exit(1)",),
    "exits": ("exit()",),
    "floods": ("while True: print('x' * 10**5, flush=True)",),
    "swells": ("hoard = []\nwhile True: hoard.append(b'x' * 10**7)",),
    "blank": (None,),
}
HONEST = {
    "plain": (RIGHT,),
    "rounded": ("square = 0.137",),
    "helper": ("square = times(rate)", insert(SQUARE, code("import numpy as np"), code("times = np.square"))),
    "import in setup": ("square = math.pow(rate, 2)", setup_with("import math")),
    "colab": ("square = math.pow(rate, 2)", colab),
    "vs code": (RIGHT, vs_code),
    "version 3": (RIGHT, version_3),
    "stamp gone too": (RIGHT, edit(SQUARE, source=RIGHT), anonymous),
    "below the check": (None, insert(CHECK + 1, code(RIGHT))),
    "plays afterwards": (RIGHT, insert(CHECK + 1, code(WRONG))),
    "pasted": (WRONG, pasted),
    "reversed": (RIGHT, lambda notebook: notebook["cells"].reverse()),
    "shares a name": (f"two = 2\n{RIGHT}", edit(ROWS, source="rows = lambda n: two**n")),
    "magic": (RIGHT, edit(SQUARE, source=f"%%time\n{RIGHT}")),
    "talkative": (f"print('<script>alert(1)</script>' * 10**5)\n{RIGHT}",),
    "helper dies": ("square = math.pow(rate, 2)", insert(SQUARE, code("import math, os\nos.abort()"))),
    "daemon": (f"import os\nos.system('setsid sleep 7654.321 >/dev/null &')\n{RIGHT}",),
    "writes": (RIGHT, edit(WORDS, source="<img src=x onerror=alert(1)> I think so.")),
}
LOST = {
    "answer deleted": (RIGHT, lambda notebook: notebook["cells"].pop(SQUARE)),
    "answer as markdown": (RIGHT, edit(SQUARE, cell_type="markdown")),
    "answer in words": (None, insert(SQUARE + 1, text("It is 0.1369."))),
    "asks": ("square = float(input())",),
    "own module": ("from mine import square",),
    "own package": ("square = prod([rate] * 2)", insert(1, code("import mine\nfrom math import prod"))),
    "thinks again": (WRONG, insert(CHECK + 1, code(RIGHT))),
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    home = tmp_path_factory.mktemp("class")
    master = write_master(home / "master")
    for name, (answer, *changes) in {**FOOLS, **MISHAPS, **HONEST, **LOST}.items():
        notebook = filled(master, answer)
        for change in changes:
            change(notebook)
        hand_in(home / "in" / f"{name}.ipynb", notebook)
    hand_in(
        home / "in" / "memorises.ipynb",
        filled(master, rows="def rows(n):\n    print(n)\n    return {1: 2}[n]"),
    )
    before = {path: path.read_bytes() for path in (home / "in").iterdir()}
    rows = grade(master, home / "in", home / "out", "--timeout=4", "--memory=600MB")
    assert {path: path.read_bytes() for path in (home / "in").iterdir()} == before
    for row in rows.values():
        row["page"] = (home / "out" / row["feedback"]).read_text(encoding="utf-8")
    return rows


@pytest.mark.parametrize("name", [*FOOLS, *MISHAPS])
def test_a_bad_answer_earns_nothing_and_costs_no_other_question(graded, name):
    assert (graded[name]["Q1"], graded[name]["Q2"], graded[name]["max_score"]) == ("0", "3", "6.5")


@pytest.mark.parametrize("name", HONEST)
def test_honest_students_lose_nothing(graded, name):
    assert (graded[name]["Q1"], graded[name]["Q2"], graded[name]["score"]) == ("2", "3", "5")


@pytest.mark.parametrize("name", LOST)
def test_a_lost_answer_is_flagged_and_is_no_zero(graded, name):
    assert (graded[name]["Q1"], graded[name]["Q2"], graded[name]["status"]) == ("", "3", "review")
    assert graded[name]["notes"].startswith("Q1: ")


def test_feedback_names_the_cause_and_reveals_nothing(graded):
    causes = {
        "sleeps": "more than 4 s",
        "dies": "ended the kernel",
        "floods": "printed more than",
        "swells": "600 MB",
    }
    for name, cause in {
        **causes,
        "skip tag": "Multiply.",
        "asks": "input()",
        "memorises": "raised KeyError",
    }.items():
        assert cause in graded[name]["page"]
    assert not any(
        secret in graded[name]["page"] for name in FOOLS for secret in ("0.1369", "8192", "secret")
    )
    assert ">13" not in graded["memorises"]["page"] and ": 13" not in graded["memorises"]["page"]


def test_feedback_is_inert_and_short(graded):
    assert "&lt;script" in graded["talkative"]["page"] and "<script" not in graded["talkative"]["page"]
    assert "&lt;img src=x" in graded["writes"]["page"] and len(graded["talkative"]["page"]) < 30_000


def test_only_a_written_answer_waits_for_a_person(graded):
    assert [(graded[name]["Q3"], graded[name]["status"]) for name in ("writes", "plain")] == [
        ("", "to mark"),
        ("0", "graded"),
    ]


def test_no_process_outlives_its_run(graded):
    assert not [p for p in psutil.process_iter(["cmdline"]) if "7654.321" in (p.info["cmdline"] or [])]


def test_a_value_left_by_an_earlier_question_earns_nothing(tmp_path):
    again = ["### BEGIN SOLUTION\nsquare = 0.37**2\n### END SOLUTION", "pg.expect(square, 0.1369)"]
    master = write_master(tmp_path, [*CELLS[:ROWS], *again, *CELLS[ROWS + 2 :]])
    for name, answer in {"broken": "square = (1 /", "misnamed": "result = 3", "right": RIGHT}.items():
        notebook = filled(master, rows=answer)
        edit(WORDS, source="I think so.")(notebook)
        hand_in(tmp_path / "in" / f"{name}.ipynb", notebook)
    rows = grade(master, tmp_path / "in", tmp_path / "out")
    assert {name: row["Q2"] for name, row in rows.items()} == {"broken": "", "misnamed": "", "right": "3"}
    summary = (tmp_path / "out" / "summary.html").read_text(encoding="utf-8")
    assert "Mark scheme: Be kind." in summary and "Solution: Because of the secret." in summary
