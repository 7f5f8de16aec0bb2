"""Store the notebooks' outputs, and release the masters.

`uv run python -m tests.tools.refresh_notebooks [FILE ...]`
"""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from pgmnb.course.cli import main

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
MASTERS = sorted(NOTEBOOKS.glob("assignments/masters/*.ipynb"))
SHOWN = [*sorted(NOTEBOOKS.glob("*.ipynb")), *MASTERS]
WIDGET = "application/vnd.jupyter.widget-view+json"


def refresh(path):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, kernel_name="python3", record_timing=False, store_widget_state=False).execute()
    notebook.metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python"},
    }
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            # A stored widget has no kernel behind it, and would show an error in place of its snapshot.
            output.get("data", {}).pop(WIDGET, None)
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for file in map(Path, sys.argv[1:] or SHOWN):
        refresh(file)
        if file.resolve() in MASTERS and main(["release", str(file), "-o", str(NOTEBOOKS / "assignments")]):
            sys.exit(1)
