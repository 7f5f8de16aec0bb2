"""The notebooks as a course, and the command that opens them. nbval runs their cells."""

import itertools
import re

import nbformat
import pytest

import pgmnb as pg
from pgmnb.course import lab
from pgmnb.course.answers import EXERCISES
from tests.conftest import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("[0-9]*.ipynb"))
OTHERS = [ROOT / "notebooks" / "index.ipynb", *sorted((ROOT / "notebooks").glob("assignments/*.ipynb"))]
SOLUTION = re.compile(r"<summary>Solution</summary>\s*```python\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_nbval_will_compare_every_cell(path):
    notebook = nbformat.read(path, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not re.search(r"nbval|widget-view|\"stderr\"", path.read_text(encoding="utf-8"), re.IGNORECASE)


def links(path):
    text = "".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "markdown")
    return {(path.parent / link).resolve() for link in re.findall(r"\]\(([^):]+)\)", text)}


def test_the_index_and_the_notebooks_lead_to_one_another():
    index, *others = everything = [*OTHERS, *NOTEBOOKS]
    assert links(index) == set(others)
    assert all(index in links(path) <= set(everything) for path in others)
    assert all(after in links(before) for before, after in itertools.pairwise(NOTEBOOKS))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_the_printed_solutions_pass_their_checks(path):
    names, passed = {}, []
    for cell in nbformat.read(path, as_version=4).cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
            exercise = re.search(r'pg\.check\("(.*?)"', cell.source)
        elif solution := SOLUTION.search(cell.source):
            exec(solution[1], names)
            assert pg.check(exercise[1], names["answer"]), exercise[1]
            passed.append(exercise[1])
    assert passed == [name for name in EXERCISES if int(name.split(".")[0]) == int(path.name[:2])]


@pytest.mark.parametrize("name", EXERCISES)
def test_wrong_answers_fail_and_known_mistakes_are_explained(name):
    assert pg.check(name, ...).holds is None
    for wrong in (None, "?", 123.456, [], {}, pg.Table(pg.binary("Z"), 0.5)):
        assert pg.check(name, wrong).reason.endswith((EXERCISES[name].hint, "must return its result."))
    for wrong, explanation in EXERCISES[name].mistakes:
        assert pg.check(name, wrong).reason == explanation


def test_checks_are_tolerant_but_not_lax():
    assert pg.check("4.1", 0.887) and pg.check("4.1", 0.888) and not pg.check("4.1", 0.8775)


def test_copying_never_overwrites(tmp_path):
    folder = tmp_path / "my course"
    assert len(lab.copy_notebooks(folder)) == len(NOTEBOOKS) + len(OTHERS) + 1
    assert not [
        path for path in folder.rglob("*.ipynb") if "BEGIN SOLUTION" in path.read_text(encoding="utf-8")
    ]
    (folder / lab.TOUR).write_text("my work")
    (folder / NOTEBOOKS[1].name).unlink()
    assert lab.copy_notebooks(folder) == [folder / NOTEBOOKS[1].name]
    assert (folder / lab.TOUR).read_text() == "my work"
