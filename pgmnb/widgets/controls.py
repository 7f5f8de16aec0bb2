"""Sliders for parameters, a page at a time."""

import itertools
import math
from collections.abc import Collection, Mapping
from typing import Any

from pgmnb.core.errors import ModelError
from pgmnb.core.numbers import is_symbolic
from pgmnb.core.parameters import Parameter, Simplex

_SLIDERS = 36  # on one page, unless a single parameter has more


def page_of_controls(
    now: Mapping[str, Parameter],
    start: Mapping[str, Parameter],
    prefix: str,
    names: Collection[str],
    page: int,
) -> dict[str, Any]:
    """The controls on one page. Ranges come from the `start` values, so that they hold still in a drag."""
    first = next(iter(names), None)
    per_page = max(1, _SLIDERS // (now[prefix + first].domain.dimension + 1)) if first else 1
    pages = max(1, math.ceil(len(names) / per_page))
    page = min(max(page, 0), pages - 1)
    shown = itertools.islice(names, page * per_page, (page + 1) * per_page)
    groups = [_control(prefix + name, name, now[prefix + name], start[prefix + name]) for name in shown]
    for position, group in enumerate(groups, page * per_page):
        group["position"] = position
    return {"groups": groups, "page": page, "pages": pages}


def _control(name: str, label: str, parameter: Parameter, start: Parameter) -> dict[str, Any]:
    domain = parameter.domain
    values = parameter.value if isinstance(domain, Simplex) else (parameter.value,)
    if any(map(is_symbolic, values)):
        raise ModelError(f"{name} is the symbol {parameter.value}, and a slider needs a number.")
    low, high = (0.0, 1.0) if isinstance(domain, Simplex) else domain.span(float(start.value))
    if label.startswith("p[") and label.endswith("]"):
        label = label[2:-1]
    return {
        "name": name,
        "label": "" if label == "p" and isinstance(domain, Simplex) else label,
        "states": [str(state) for state in domain.states] if isinstance(domain, Simplex) else None,
        "values": [float(value) for value in values],
        "range": [float(low), float(high)],
    }
