"""Reading and writing models. A file's content tells its format, and a new file's suffix chooses one."""

import gzip
import io
import json
import os
import re
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from pgmnb.core.errors import FormatError, PgmnbError, did_you_mean, listing
from pgmnb.core.files import decode, write_atomically
from pgmnb.core.variables import State
from pgmnb.network import Network

File = str | os.PathLike[str] | IO[Any]
MOST_BYTES = 2**28  # fifty times the largest published network
_WRITERS = {
    "json": "native",
    "bif": "bif",
    "xmlbif": "xmlbif",
    "bifxml": "xmlbif",
    "xml": "xmlbif",
    "xdsl": "xdsl",
    "net": "hugin",
}
_OPENING = re.compile(r"(?:\s++|(?://|[%#])[^\n]*+|/\*(?>.*?\*/))*+([<{]|\w*+)", re.DOTALL)
_READERS = {
    **dict.fromkeys(["network", "variable", "probability"], "bif"),
    **dict.fromkeys(
        ["net", "node", "class", "discrete", "continuous", "decision", "utility", "potential"], "hugin"
    ),
    "bnet": "netica",
}


def _module(name: str) -> Any:
    return import_module(f"pgmnb.formats.{name}")


@contextmanager
def _named(file: File) -> Iterator[str]:
    """Any fault becomes a `FormatError` that begins with the file's name."""
    path = file if isinstance(file, str | os.PathLike) else getattr(file, "name", "")
    name = os.path.basename(path) if isinstance(path, str | os.PathLike) else ""
    try:
        yield name
    except PgmnbError as error:
        raise FormatError(f"{name or 'In the open file'}: {str(error)[:600]}") from None


def _text(file: File) -> str:
    if isinstance(file, str | os.PathLike):
        if not os.path.exists(path := os.path.expanduser(file)):
            beside = [other.name for other in Path(path).parent.glob("*.*")]
            raise FileNotFoundError(
                f"There is no file {os.path.abspath(path)}.{did_you_mean(Path(path).name, beside)}"
            )
        with open(path, "rb") as opened:
            return _text(opened)
    if not hasattr(file, "read"):
        raise FormatError(f"give a path or an open file, not a {type(file).__name__}.")
    try:
        # A text file's own encoding may be a mere default, so it counts only if the bytes are not UTF-8.
        data = _bounded(file.buffer if isinstance(file, io.TextIOWrapper) else file)
        if data[:2] == b"\x1f\x8b":
            data = _bounded(gzip.GzipFile(fileobj=io.BytesIO(data)))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise FormatError(f"its compression is damaged: {error}.") from None
    text = (
        data.removeprefix("\ufeff")
        if isinstance(data, str)
        else decode(data, getattr(file, "encoding", "windows-1252"))
    )
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _bounded(file: Any) -> Any:
    parts = [file.read(2**16)]
    while parts[-1]:
        parts.append(file.read(min(2 * len(parts[-1]), 2**24)))
        if sum(map(len, parts)) > MOST_BYTES:
            raise FormatError(f"it holds more than the limit of {MOST_BYTES // 2**20} MB.")
    return parts[-1].join(parts)


def load(file: File, *, fastest: str | None = None) -> Any:
    """Read a model from a path or an open file, which may be gzipped.

    The formats are pgmnb's JSON, BIF, XMLBIF, GeNIe's XDSL, Hugin's NET, Netica's DNE, UAI, and pgmpy's
    Gaussian JSON. Only for UAI, `fastest` says which parent varies fastest in a table: the "last", as the
    standard has it, or the "first", as aGrUM writes.
    """
    with _named(file):
        text = _text(file)
        opening = match[1] if (match := _OPENING.match(text)) else ""
        if fastest not in (None, "first", "last") or (fastest and opening.upper() != "BAYES"):
            raise FormatError('fastest= is "first" or "last", and is only for UAI files.')
        if opening == "{":
            return _json(text)
        text = unicodedata.normalize("NFC", text)
        if opening == "<":
            root = _module("elements").parse(text)
            if root.tag in ("bif", "smile"):
                return _module("xmlbif").read(root) if root.tag == "bif" else _module("xdsl").read(root, text)
        elif opening.upper() in ("BAYES", "MARKOV"):
            return _module("uai").read(text, fastest)
        elif opening in _READERS:
            return _module(_READERS[opening]).read(text)
        start = f"begins with {text.strip()[:30]!r}" if text.strip() else "is empty"
        raise FormatError(f"it {start}, so it is not JSON, BIF, XMLBIF, XDSL, NET, DNE or UAI.")


def _json(text: str) -> Any:
    try:
        document = json.loads(text)
        if document.get("format") == "pgmnb":
            return _module("native").read(document)
        if not document.keys() >= {"nodes", "cpds"}:
            raise FormatError("this JSON is neither pgmnb's, nor one of pgmpy's Gaussian networks.")
        return _module("gaussian").read(document)
    except PgmnbError:
        raise
    except json.JSONDecodeError as error:
        raise FormatError(f"line {error.lineno}: it is not well-formed JSON ({error.msg}).") from None
    except RecursionError:
        raise FormatError("it nests too deeply.") from None
    except KeyError as error:
        raise FormatError(f"it lacks the field {error}.") from None
    except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError) as error:
        raise FormatError(f"a field has the wrong type or shape ({error}).") from None


def load_evidence(file: File, network: Network) -> dict[str, State]:
    """The findings in a UAI `.evid` file, ready for `network.given`."""
    with _named(file):
        return dict(_module("uai").read_evidence(_text(file), network))


def save(model: Any, file: File, *, format: str | None = None) -> None:
    """Write a model in the `format` that the suffix names: json, bif, xmlbif, xdsl or net, and then perhaps gz.

    JSON holds any model exactly. The others hold a network's distribution, with states as text. A path
    is replaced in one step, so a failure leaves the old file whole.
    """
    if isinstance(model, str | os.PathLike):
        raise FormatError("The model comes first, as in pg.save(model, path).")
    with _named(file) as name:
        chosen = (format or name.lower().removesuffix(".gz").rpartition(".")[2]).lower().lstrip(".")
        if chosen not in _WRITERS:
            raise FormatError(
                f"end the name with one of {listing(f'.{key}' for key in _WRITERS)}, or pass format=."
            )
        if chosen != "json" and not isinstance(model, Network):
            raise FormatError(f"only a Network can be saved as {chosen}. A .json file holds any model.")
        text = "\n".join([*_module(_WRITERS[chosen]).write(model), ""])
        data = text.encode(errors="backslashreplace")
        if len(data) > MOST_BYTES:
            raise FormatError(
                f"it would pass the limit of {MOST_BYTES // 2**20} MB, and could not be read back."
            )
    if isinstance(file, str | os.PathLike):
        write_atomically(
            Path(file).expanduser(), gzip.compress(data, 6, mtime=0) if name.lower().endswith(".gz") else data
        )
    elif isinstance(file, io.TextIOWrapper):
        file.flush()
        file.buffer.write(data)  # UTF-8, whatever the file was opened as
    else:
        file.write(text if isinstance(file, io.TextIOBase) else data)
