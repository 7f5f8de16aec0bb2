"""Who handed in what: a folder or a zip, as people and learning platforms lay them out.

Zips are read in memory, a member at a time, and are never unpacked.
"""

import io
import os
import re
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pgmnb.core.errors import FormatError, TooLarge
from pgmnb.grading.notebooks import MOST_BYTES

MOST_FILES, MOST_EXPANDED = 50_000, 20 * 10**9
_NOTEBOOK = re.compile(r"\.ipynb(\.json|\.txt)?$", re.IGNORECASE)  # browsers add the second suffix
_CLUTTER = re.compile(r"\..*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini|index\.html?|venv|node_modules")
_EXPORTS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<name>.+)_(?P<id>\d+)_assign(submission|feedback)_.*",  # Moodle
        r".+?_(?P<name>[^_]+)_attempt_\d{4}(-\d\d){5}.*",  # Blackboard
        r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- \w{3,9} \d+, \d{4} .*",  # Brightspace
        r"(?P<name>[^\W\d_][^_]*)_(LATE_)?(?P<id>\d{3,})_\d{5,}_.+",  # Canvas
    )
]


class Student(NamedTuple):
    name: str
    id: str = ""  # the platform's, since two students may share a name


class File(NamedTuple):
    path: tuple[str, ...]
    time: float
    size: int
    read: Callable[[], bytes]

    @property
    def name(self) -> str:
        return "/".join(self.path)

    @property
    def is_notebook(self) -> bool:
        return bool(_NOTEBOOK.search(self.path[-1]))


def find(source: Path, master: Path, out: Path) -> dict[Student, list[File]]:
    """Each student's files, oldest first."""
    if source.is_dir():
        files = list(_in_folder(source, {master.resolve(), out.resolve()}))
    elif _NOTEBOOK.search(source.name) and source.exists():
        files = [_on_disk(source, (source.name,))]
    else:
        files = _unwrapped(_in_zip(source, (), source.name), master.name)
    if len(files) > MOST_FILES or sum(file.size for file in files if file.is_notebook) > MOST_EXPANDED:
        raise TooLarge(
            f"{source.name} holds more than {MOST_FILES:,} files, or {MOST_EXPANDED // 10**9} GB of notebooks."
        )
    found: dict[Student, list[File]] = defaultdict(list)
    for file in files:
        found[_student(file.path[0], len(file.path) > 1)].append(file)
    if not any(file.is_notebook or file.name.lower().endswith(".zip") for file in files):
        raise FormatError(f"{source} holds no notebooks.")
    return {s: sorted(found[s], key=lambda f: (f.time, len(f.name), f.name)) for s in sorted(found)}


def notebooks_in(files: list[File]) -> Iterator[File]:
    """A student's notebooks, with those inside any zip that the student made."""
    for file in files:
        if file.is_notebook:
            yield file
        elif file.name.lower().endswith(".zip"):
            try:
                yield from (f for f in _in_zip(io.BytesIO(file.read()), file.path, "it") if f.is_notebook)
            except FormatError as error:
                yield file._replace(read=partial(_refuse, str(error).rstrip(".")))


def _refuse(reason: str) -> bytes:
    raise FormatError(reason)


def _student(first: str, is_folder: bool) -> Student:
    first = unicodedata.normalize("NFC", first.encode(errors="replace").decode())
    for pattern in _EXPORTS:
        if match := pattern.fullmatch(first):
            return Student(match["name"].strip(), match.groupdict().get("id", ""))
    stem = first if is_folder else Path(_NOTEBOOK.sub(".ipynb", first)).stem
    return Student(re.sub(r" ?\(\d+\)$|( -)? [Cc]opy( \d+)?$|-Copy\d+$", "", stem).strip() or stem)


def _on_disk(path: Path, parts: tuple[str, ...]) -> File:
    def read() -> bytes:
        if path.is_symlink() or not path.is_file():  # a link could lead to the master, or to a classmate
            raise FormatError("it is a link, and not a file")
        try:
            with path.open("rb") as file:
                return file.read(min(path.stat().st_size, MOST_BYTES) + 1)
        except OSError as error:
            raise FormatError(f"it cannot be opened ({error.strerror})") from None

    return File(parts, path.lstat().st_mtime, min(path.lstat().st_size, MOST_BYTES), read)


def _in_folder(top: Path, ours: set[Path]) -> Iterator[File]:
    top = top.resolve()
    for folder, inner, names in os.walk(top):
        here = Path(folder)
        inner[:] = [name for name in inner if not _CLUTTER.fullmatch(name) and here / name not in ours]
        kept = [name for name in names if not _CLUTTER.fullmatch(name) and here / name not in ours]
        for name in [*kept, *(name for name in inner if (here / name).is_symlink())]:
            yield _on_disk(here / name, (*here.relative_to(top).parts, name))
        if here.parent == top and not kept and not inner:  # a student who handed in nothing still gets a row
            yield File((here.name, ""), 0, 0, bytes)


def _in_zip(source: Path | io.BytesIO, inside: tuple[str, ...], name: str) -> list[File]:
    try:
        archive = zipfile.ZipFile(source)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise FormatError(f"{name} is neither a folder nor a whole zip.") from None

    def read(member: zipfile.ZipInfo) -> bytes:
        if member.file_size > MOST_BYTES:
            raise FormatError(f"it is larger than the limit of {MOST_BYTES // 10**6} MB")
        if member.compress_type not in (
            zipfile.ZIP_STORED,
            zipfile.ZIP_DEFLATED,
        ):  # the others expand unbounded
            raise FormatError("it is zipped by an unusual method")
        try:
            with archive.open(member) as file:
                return file.read(member.file_size + 1)
        except Exception as error:  # zipfile and zlib share no base class
            raise FormatError("it is damaged or encrypted inside its zip") from error

    files = []
    for member in archive.infolist():
        parts = [part for part in re.split(r"[/\\]", member.filename) if part not in ("", ".", "..")]
        if parts and not member.is_dir() and not any(map(_CLUTTER.fullmatch, parts)):
            order = float("".join(f"{n:02}" for n in member.date_time))
            files.append(
                File((*inside, *parts), order, min(member.file_size, MOST_BYTES), partial(read, member))
            )
    return files


def _unwrapped(files: list[File], masters_name: str) -> list[File]:
    """Zipping a folder puts that folder around everything. A lone student's folder is not such a wrapper."""
    while len({file.path[0] for file in files}) == 1 and all(len(file.path) > 1 for file in files):
        top = files[0].path[0]
        if any(file.path[1:] == (masters_name,) for file in files) or any(p.fullmatch(top) for p in _EXPORTS):
            break
        files = [file._replace(path=file.path[1:]) for file in files]
    return files
