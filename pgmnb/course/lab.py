"""Open the course in JupyterLab, in a folder that belongs to the student."""

import importlib.util
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from pgmnb.core.errors import PgmnbError

TOUR = "00-tour.ipynb"
_PACKAGED = Path(__file__).with_name("notebooks")  # in a wheel
_CHECKOUT = Path(__file__).parents[2] / "notebooks"


def course_notebooks() -> Path:
    return _PACKAGED if _PACKAGED.is_dir() else _CHECKOUT


def copy_notebooks(folder: Path) -> list[Path]:
    """Copy the notebooks that `folder` lacks. A file that is there is never touched."""
    copied, course = [], course_notebooks()
    # The masters are one folder further down, and stay there.
    for source in sorted([*course.glob("*.ipynb"), *course.glob("assignments/[!.]*.*")]):
        if not os.path.lexists(target := folder / source.relative_to(course)):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
            copied.append(target)
    return copied


def open_lab(folder: Path, options: Sequence[str] = ()) -> int:
    """Run JupyterLab on the tour, with Jupyter's own defaults: a token, and this machine only."""
    if importlib.util.find_spec("jupyterlab") is None:
        raise PgmnbError("JupyterLab is not installed. Install it with: pip install jupyterlab")
    copied = copy_notebooks(folder)
    print(f"Your notebooks are in {folder.resolve()} ({len(copied)} newly copied).", flush=True)
    command = [sys.executable, "-m", "jupyterlab", f"--LabApp.default_url=/lab/tree/{TOUR}", *options]
    if os.name == "posix":  # Jupyter takes this process's place, and so gets its signals
        os.chdir(folder)
        os.execv(sys.executable, command)
    return subprocess.call(command, cwd=folder)
