"""pgmnb's own JSON, which holds any model exactly. `docs/formats.md` has the schema."""

import json
from collections.abc import Iterator
from typing import Any

from pgmnb.core.errors import FormatError
from pgmnb.cpds.base import CPD
from pgmnb.cpds.collection import CPDSet
from pgmnb.formats.native import networks

VERSION = 1


def write(model: Any) -> Iterator[str]:
    if isinstance(model, CPD | CPDSet):
        entry = networks.dump(model)
    elif type(model).__module__.startswith(("pgmnb.mixtures", "pgmnb.sem")) and hasattr(
        model, "with_parameters"
    ):
        from pgmnb.formats.native import families

        entry = families.dump(model)
    else:
        advice = " Save its .model." * hasattr(model, "model")
        raise FormatError(f"a {type(model).__name__} is not a model that can be saved.{advice}")
    # A line for each variable and CPD, so that two versions of a model can be compared.
    parts = []
    for key, value in {"format": "pgmnb", "version": VERSION, **entry}.items():
        listed = key in ("variables", "cpds") and value
        text = "[\n  " + ",\n  ".join(map(_text, value)) + "\n ]" if listed else _text(value)
        parts.append(f' "{key}": {text}')
    yield "{\n" + ",\n".join(parts) + "\n}"


def _text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def read(document: dict[str, Any]) -> Any:
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise FormatError(f"its version, {version!r}, should be a whole number.")
    if version > VERSION:
        raise FormatError(
            f"it is in version {version} of the format, and this pgmnb reads up to {VERSION}. Upgrade pgmnb."
        )
    if document["model"] in networks.MODELS:
        return networks.load(document)
    from pgmnb.formats.native import families

    return families.load(document)
