"""`pgmnb release`: the students' copy, once the master is proved sound."""

import contextlib
from pathlib import Path

from pgmnb.core.errors import FormatError
from pgmnb.core.files import write_atomically
from pgmnb.grading import notebooks
from pgmnb.grading.kernel import Limits
from pgmnb.grading.marking import Trial, proven_key
from pgmnb.grading.master import Master, fingerprint
from pgmnb.grading.running import Runs
from pgmnb.grading.selfcheck import own_run


def release(master: Master, folder: Path, limits: Limits) -> Path:
    """Prove that the solutions earn every point and a blank copy none, and then write that copy."""
    target, name = folder / master.path.name, master.path.name
    if target.exists() and not _untouched(target):
        raise FormatError(f"{target} is not a blank copy, so it is left as it is. Choose another folder.")
    with Runs(limits) as runs:
        blank = runs.start(Trial, master, runs, master.copy())
        visible = runs.start(own_run, master.copy(solved=True), runs, master.files)
        key = proven_key(master, runs)
        for label, found in blank.result().marks(key).items():
            if found.points != 0 or (master.of(label, "check") and not found.reason):
                raise FormatError(
                    f"{name}: a blank copy passes question {label}. It needs a check that can fail."
                )
        for question, problem in visible.result().items():
            if problem:
                raise FormatError(
                    f"{name}: without its hidden tests, question {question.label} fails. {problem}"
                )
    for file, data in {**master.files, name: notebooks.write(master.copy())}.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / file, data)
    return target


def _untouched(path: Path) -> bool:
    with contextlib.suppress(FormatError):
        notebook = notebooks.read(path.read_bytes())
        return notebook.stamp.get("blank") == fingerprint(notebook.cells)
    return False
