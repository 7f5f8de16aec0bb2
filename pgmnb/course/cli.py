"""The `pgmnb` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from pgmnb.core.errors import PgmnbError
from pgmnb.course.lab import open_lab


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="pgmnb", description="Graphical models in Jupyter.")
    parser.add_argument("--version", action="version", version=version("pgmnb"))
    commands = parser.add_subparsers(dest="command", required=True)
    lab = commands.add_parser(
        "lab",
        help="open the course in JupyterLab",
        description="Copy the notebooks that FOLDER lacks, and open it in JupyterLab. "
        "Other options, such as --no-browser or --port=8890, go to JupyterLab.",
    )
    lab.add_argument(
        "folder", nargs="?", type=Path, default=Path("pgmnb-course"), help="default: ./pgmnb-course"
    )
    chosen, others = parser.parse_known_args(arguments)
    if others and (str(chosen.folder).isdigit() or not all(word.startswith("-") for word in others)):
        parser.error("give one folder, and write JupyterLab's options with '=', as in --port=8890")
    try:
        return open_lab(chosen.folder, others)
    except (PgmnbError, OSError) as error:
        print(f"pgmnb: {error}", file=sys.stderr)
        return 1
