"""Text in, and files out."""

import os
import secrets
import shutil
from pathlib import Path


def decode(data: bytes, legacy: str = "windows-1252") -> str:
    """Text by its byte-order mark, or as UTF-8, or by its XML declaration, or else in a legacy encoding."""
    from bs4.dammit import EncodingDetector, UnicodeDammit

    encodings = ["utf-8", EncodingDetector.find_declared_encoding(data) or legacy, "windows-1252"]
    return UnicodeDammit(data, user_encodings=encodings).unicode_markup or ""


def write_atomically(path: Path, data: bytes) -> None:
    """Whatever happens, the file holds either all that it held before or all of `data`."""
    path = path.resolve()  # through a link, and not over it
    draft = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
