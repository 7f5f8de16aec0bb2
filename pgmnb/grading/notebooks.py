"""Notebooks as editors really save them, cut down to their cells' text."""

import warnings
from typing import Any, NamedTuple

import nbformat

from pgmnb.core.errors import FormatError
from pgmnb.core.files import decode

MOST_BYTES, MOST_CELLS = 100 * 10**6, 2000


class Cell(NamedTuple):
    kind: str  # "code", "markdown" or "raw"
    source: str
    id: str = ""
    attachments: Any = None


class Notebook(NamedTuple):
    cells: list[Cell]
    stamp: dict[str, Any]  # what `pgmnb release` left in the metadata, if it is still there


def read(data: bytes) -> Notebook:
    """Outputs, tags and all other metadata are dropped, so none of them can sway a mark."""
    if len(data) > MOST_BYTES:
        raise FormatError(f"it is larger than the limit of {MOST_BYTES // 10**6} MB")
    if not data.strip():
        raise FormatError("it is empty")
    try:
        with warnings.catch_warnings(action="ignore"):  # the schema is no reason to refuse readable cells
            notebook = nbformat.convert(nbformat.reader.reads(decode(data)), 4)  # type: ignore[no-untyped-call]
        cells = [
            Cell(
                str(cell.cell_type),
                cell.source.encode(errors="replace").decode().replace("\r\n", "\n"),
                str(cell.get("id") or cell.metadata.get("id", "")),  # Colab keeps it in the metadata
                cell.get("attachments"),
            )
            for cell in notebook.cells
        ]
        stamp = dict(notebook.metadata.get("pgmnb", {}))
    except Exception as error:  # nbformat raises whatever malformed JSON happens to cause
        raise FormatError("it is not a notebook, or it is damaged") from error
    if len(cells) > MOST_CELLS:
        raise FormatError(f"it has {len(cells):,} cells, and the limit is {MOST_CELLS:,}")
    return Notebook(cells, stamp)


def write(notebook: Notebook) -> bytes:
    v4: Any = nbformat.v4
    cells = []
    for cell in notebook.cells:
        made = getattr(v4, f"new_{cell.kind}_cell")(cell.source, id=cell.id)
        if cell.kind == "code":  # a check fails by raising, so nbval need not compare a student's outputs
            made.metadata.tags = ["nbval-ignore-output"]
        elif used := {k: v for k, v in (cell.attachments or {}).items() if f"attachment:{k}" in cell.source}:
            made.attachments = used
        cells.append(made)
    metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python"},
        "pgmnb": notebook.stamp,
    }
    return f"{v4.writes(v4.new_notebook(cells=cells, metadata=metadata))}\n".encode()
