"""One student's result: choosing the file, and remembering its marks so that a run can resume."""

import contextlib
import hashlib
import json
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from pgmnb.core.errors import FormatError, listing
from pgmnb.core.files import write_atomically
from pgmnb.grading import markers, notebooks
from pgmnb.grading.kernel import Limits
from pgmnb.grading.marking import Mark
from pgmnb.grading.master import Master, digest, fingerprint
from pgmnb.grading.notebooks import Notebook
from pgmnb.grading.rebuild import belongs
from pgmnb.grading.submissions import File, notebooks_in

MOST_NOTEBOOKS = 50  # from one student


class Result(NamedTuple):
    status: str = ""  # empty where the marks speak for themselves
    notes: Sequence[str] = ()
    file: str = ""
    digest: str = ""
    marks: Mapping[str, Mark] = MappingProxyType({})


def choose(master: Master, files: list[File]) -> tuple[Result, Notebook | None]:
    """The newest of a student's copies of this assignment, and what there is to say about the others."""
    copies: dict[str, tuple[File, Notebook]] = {}
    unreadable, foreign = [], []
    for file in islice(notebooks_in(files[::-1]), MOST_NOTEBOOKS):
        try:
            notebook = notebooks.read(file.read())
        except FormatError as error:
            unreadable.append(f"{file.name}: {error}")
            continue
        if belongs(master, notebook):
            copies.setdefault(digest([cell[:3] for cell in notebook.cells]), (file, notebook))
        else:
            stamped = notebook.stamp.get("assignment")
            foreign.append(
                f"{file.name} is "
                + (f"a copy of {str(stamped)[:80]!r}" if stamped else "not this assignment")
            )
    notes = unreadable + foreign
    if not copies:
        status = "unreadable" if unreadable else "wrong assignment" if foreign else "no notebook"
        return Result(status, notes or [f"found only {listing(file.name for file in files)}"]), None
    # A blank copy left beside the real one is no rival to it.
    worked = {
        k: v for k, v in copies.items() if fingerprint(v[1].cells) != master.copy().stamp["blank"]
    } or copies
    (code, (file, notebook)), *others = worked.items()
    status = "several files" if others or unreadable else ""
    if others:
        notes.append(f"graded the newest, and not {listing(other.name for _, (other, _) in others)}")
    if any(markers.has_markers(cell.source) for cell in notebook.cells):
        status = status or "review"
        notes.append("it has solution markers, as only the master should")
    return Result(status, notes, file.name, code[:12]), notebook


class Memory:
    """Marks by what they depend on. It is only a cache: whatever it lacks is graded again."""

    def __init__(self, folder: Path, master: Master, limits: Limits) -> None:
        files = {name: hashlib.sha256(data).hexdigest() for name, data in master.files.items()}
        self._folder = folder / digest(master.parts, master.questions, files, limits, version("pgmnb"))[:12]

    def recall(self, result: Result) -> dict[str, Mark] | None:
        with contextlib.suppress(OSError, ValueError, TypeError):
            stored = json.loads((self._folder / f"{result.digest}.json").read_bytes())
            return {label: Mark(*mark) for label, mark in stored.items()}
        return None

    def keep(self, result: Result) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        write_atomically(self._folder / f"{result.digest}.json", json.dumps(result.marks).encode())
