"""Dimensions, ideals and membership, which families and SEMs share."""

import sympy

from pgmnb.algebra.answers import Dimension, Membership
from pgmnb.algebra.ideal import Ideal
from pgmnb.display import markup as m
from pgmnb.display.dispatch import html
from pgmnb.display.values import verdict_banner


@html.register
def _dimension(dimension: Dimension) -> str:
    head, _, rest = repr(dimension).partition(", ")
    return m.block(m.heading(head.capitalize(), rest))


@html.register
def _ideal(ideal: Ideal) -> str:
    shown = ideal.shown()
    lines = "".join(m.formula(m.number(sympy.Eq(generator, 0, evaluate=False))) for generator in shown)
    rest = f"{len(ideal.polynomials) - len(shown):,} more or longer ones are in .generators. " * (
        len(shown) < len(ideal.polynomials)
    )
    return m.block(m.heading("Ideal", m.escape(ideal.summary)), lines, m.note(rest + m.escape(ideal.reason)))


@html.register
def _membership(verdict: Membership) -> str:
    witness = verdict.witness if verdict.holds else None
    return m.block(verdict_banner(verdict), html(witness.parameters) if witness else "")
