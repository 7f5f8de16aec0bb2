"""Every Python sample in the README and the docs runs, in order within its page."""

import re

import pytest

import pgmnb as pg
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def samples(path):
    return re.findall(r"```python\n(.*?)```", path.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_samples_run_and_links_lead_somewhere(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for sample in samples(path):
        exec(sample, names)
    for link in re.findall(
        r"\]\(([^):#\s]+)[)#]",
        re.sub(r"```.*?```|`.*?`", "", path.read_text(encoding="utf-8"), flags=re.DOTALL),
    ):
        assert (path.parent / link).exists(), link


def test_the_agreed_interface_runs_as_written(data, monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    for sample in samples(data.parent / "design" / "api.md"):
        exec(sample, names)
    assert names["path"].exists()


def test_the_reference_has_every_public_name():
    listed = re.findall(r":: pgmnb\.(\w+)(?:\(\))?$", (ROOT / "docs" / "api.rst").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(pg.__all__)
