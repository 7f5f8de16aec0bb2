"""Reading networks from files."""

import gzip
import io
import os
import unicodedata
from pathlib import Path

from pgmnb.core.errors import FormatError, ModelError, did_you_mean
from pgmnb.formats import bif
from pgmnb.network import Network

MOST_BYTES = 2**29  # a hundred times the largest published network


def load(path: str | os.PathLike[str]) -> Network:
    """Read a network from a BIF file (`.bif` or `.bif.gz`, in UTF-8), in full double precision."""
    path = Path(path).expanduser()
    zipped = path.suffix.lower() == ".gz"
    if (suffix := Path(path.stem if zipped else path).suffix.lower()) != ".bif":
        raise FormatError(
            f"{path.name}: pgmnb reads .bif and .bif.gz files, not {suffix or 'files with no suffix'}."
        )
    if not path.exists():
        beside = [other.name for other in path.parent.glob("*.*")]
        raise FileNotFoundError(f"There is no file {path.absolute()}.{did_you_mean(path.name, beside)}")
    try:
        with gzip.open(path) if zipped else path.open("rb") as file:
            data = file.read(MOST_BYTES + 1) if zipped or path.stat().st_size > MOST_BYTES else file.read()
        if len(data) > MOST_BYTES:
            raise FormatError(f"it holds more than the limit of {MOST_BYTES // 2**20} MB")
        return bif.read(
            unicodedata.normalize("NFC", io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read())
        )
    except UnicodeDecodeError as error:
        raise FormatError(f"{path.name} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None
    except (FormatError, ModelError, gzip.BadGzipFile, EOFError) as error:
        raise FormatError(f"{path.name}: {error}") from None
