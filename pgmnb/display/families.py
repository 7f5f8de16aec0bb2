"""Families and their fits."""

import itertools
import math

import numpy as np
import sympy

from pgmnb.core.distributions import Joint
from pgmnb.core.errors import count
from pgmnb.display import markup as m
from pgmnb.display import simplex
from pgmnb.display.dispatch import html
from pgmnb.display.learning import fit_header
from pgmnb.display.values import joint_table
from pgmnb.mixtures.base import Family
from pgmnb.mixtures.basic import Independence
from pgmnb.mixtures.fitting import FamilyFit
from pgmnb.mixtures.mixture import Mixture


@html.register
def _family(family: Family) -> str:
    cells = math.prod(family.shape)
    title = m.heading(
        m.escape(family.name[0].upper() + family.name[1:]), count(family.n_parameters, "parameter")
    )
    picture = (
        m.image(simplex.render(family), f"{family.name} in the simplex") if cells in simplex.CORNERS else ""
    )
    return m.block(title, m.row([picture, _formulas(family) if family.unset else _numbers(family)]))


def _formulas(family: Family) -> str:
    if math.prod(family.shape) > 256:
        return html(family.parameters)
    pairs = list(zip(family.coordinates, family.probabilities.flat))
    shown = pairs if len(pairs) <= 8 else [*pairs[:3], pairs[-1]]
    lines = "".join(m.formula(m.number(sympy.Eq(cell, value, evaluate=False))) for cell, value in shown)
    return lines + m.note(f"{len(shown)} of the {len(pairs)} cells." * (len(shown) < len(pairs)))


def _numbers(family: Family) -> str:
    """Heat maps of a table and its components; for many variables, each class's margins."""
    if isinstance(family, Mixture) and isinstance(family.base, Independence) and len(family.shape) > 2:
        return _classes(family)
    if math.prod(family.shape) > 4096:
        return html(family.parameters)
    whole = _heat(family, "The table" * isinstance(family, Mixture))
    if not isinstance(family, Mixture) or len(family.shape) != 2:
        return m.row([whole, html(family.parameters)])
    pairs = itertools.islice(zip(family.components, family.weights), 6)
    return m.row(
        [
            whole,
            *(
                _heat(own, f"{'+' if h else '='} {m.number(w)} × component {h + 1}")
                for h, (own, w) in enumerate(pairs)
            ),
        ]
    )


def _heat(family: Family, title: str) -> str:
    table = family.probabilities
    brief = table if table.dtype == object or len(family.shape) != 2 else table.round(3)
    return (m.heading(title) if title else "") + joint_table(Joint(family.variables, brief))


def _classes(mixture: Mixture) -> str:
    members = mixture.components[: m.MOST_COLUMNS]
    head = [
        [m.header(""), m.header(""), *(m.header(f"Class {h + 1}", right=True) for h in range(len(members)))]
    ]
    rows = [[m.header("Share"), m.cell(""), *map(m.value, mixture.weights[: len(members)])]]
    for variable in mixture.variables[: m.MOST_ROWS]:
        for code, state in enumerate(variable.states):
            values = (own.parameters[variable.name].value[code] for own in members)
            cells = (m.shaded(round(p, 3) if isinstance(p, float) else p) for p in values)
            rows.append([m.header(m.name(variable) * (not code)), m.label(state), *cells])
    return m.table(head, rows, 1 + sum(mixture.shape))


@html.register
def _fit(fit: FamilyFit) -> str:
    model = fit.model
    tidy = {name: np.round(p.value, 12).tolist() for name, p in model.parameters.items()}
    header, scores = fit_header(fit)
    if isinstance(model, Mixture) and isinstance(model.base, Independence) and len(model.shape) > 2:
        return m.block(header, m.row([scores + html(fit.profile()), _classes(model)]))
    return m.block(header, m.row([scores, _numbers(model.with_parameters(tidy))]))
