"""HTML that survives an untrusted notebook: inline styles, translucent colours, and images for SVG."""

import base64
import html
import re
from collections.abc import Iterable, Sequence

from pgmnb.core.numbers import Number, is_symbolic, show
from pgmnb.display import svg
from pgmnb.display.scenes import Scene
from pgmnb.display.text import shorten, xml

MOST_ROWS, MOST_COLUMNS = 32, 12
BLUE, AMBER, GREY = "59,130,201", "217,130,30", "128,138,150"
_SMALLEST = 0.68  # an image shrinks to fit its cell down to this scale, and then scrolls


def escape(value: object) -> str:
    """Text that stays text. MathJax does not look for its delimiters across elements."""
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(str(value)))


def name(value: object) -> str:
    return escape(shorten(value, 60))


def number(value: Number) -> str:
    if is_symbolic(value):
        import sympy

        # SymPy sets a symbol's name as LaTeX, so any name that is not a plain word is made text.
        odd = {
            s: _latex_text(s.name)
            for s in value.free_symbols
            if not re.fullmatch(r"[^\W_]+(_[^\W_]+)*", s.name)
        }
        for s in value.free_symbols:  # SymPy would run two words of a subscript together
            if match := re.fullmatch(r"(lambda|omega|sigma)_([^\W_]+)_([^\W_]+)", s.name):
                odd[s] = rf"\{match[1]}_{{\mathrm{{{match[2]},\,{match[3]}}}}}"
        latex = sympy.latex(value, symbol_names=odd).replace(r"\frac", r"\dfrac")  # inline fractions are tiny
        return f"${html.escape(latex)}$"
    if isinstance(value, tuple):
        return f"({', '.join(map(number, value[:MOST_COLUMNS]))}{', …' * (len(value) > MOST_COLUMNS)})"
    return escape(show(value)).replace("-", "−")


def _latex_text(text: str) -> str:
    return r"\mathrm{" + "".join(c if c.isalnum() else rf"\unicode{{{ord(c)}}}" for c in text) + "}"


def block(*parts: str) -> str:
    return f'<div style="font-size:13px;line-height:1.45;margin:2px 0">{"".join(parts)}</div>'


def heading(title: str, detail: str = "") -> str:
    return (
        f'<div style="margin-bottom:6px"><b>{title}</b> <span style="opacity:0.72;margin-left:6px">'
        f"{detail}</span></div>"
    )


def note(text: str) -> str:
    return f'<div style="opacity:0.72;font-size:12px;margin-top:4px">{text}</div>' if text else ""


def callout(content: str, colour: str) -> str:
    style = f"border-left:4px solid rgb({colour});background-color:rgba({colour},0.1);padding:6px 12px"
    return f'<div style="{style};margin-bottom:6px;max-width:640px">{content}</div>'


def formula(text: str) -> str:
    return f'<div style="margin:6px 0;font-size:14px">{text}</div>'


def row(parts: Iterable[str]) -> str:
    cells = "".join(f'<div style="margin:0 28px 8px 0;max-width:100%">{part}</div>' for part in parts if part)
    return f'<div style="display:flex;flex-wrap:wrap;align-items:flex-start">{cells}</div>'


def image(document: str, description: str) -> str:
    """JupyterLab strips inline SVG from untrusted notebooks, but shows it as an image."""
    size = re.search(r'<svg[^>]* width="([\d.]+)', document)
    least = round(float(size[1]) * _SMALLEST) if size else 0
    data = base64.b64encode(document.encode()).decode()
    return (
        f'<div style="overflow:auto;max-height:1400px"><img alt="{xml(description)}" '
        f'style="max-width:100%;min-width:{least}px;margin:0;display:block" src="data:image/svg+xml;'
        f'base64,{data}"></div>'
    )


def figure(scene: Scene) -> str:
    return image(svg.render(scene), scene.description) + note(escape(scene.caption))


def cell(content: str, style: str = "", span: int = 1) -> str:
    wide = f' colspan="{span}"' * (span > 1)
    return f'<td{wide} style="padding:3px 10px;border:none;white-space:nowrap;text-align:left;{style}">{content}</td>'


def label(value: object) -> str:
    return cell(name(value))


def value(amount: Number) -> str:
    return cell(number(amount), "text-align:right")


def shaded(p: Number, top: float = 1) -> str:
    depth = 0 if is_symbolic(p) else 0.5 * float(p) / top
    return cell(number(p), f"text-align:right;background-color:rgba({BLUE},{depth + 1e-9:.2f})")


def bar(share: Number, signed: bool = False) -> str:
    """A share of 1 as a bar; if `signed`, from a middle line to either side."""
    if is_symbolic(share):
        return cell("")
    length = 120 * abs(float(share)) / (1 + signed) + 1e-9
    start = 0 if not signed else 60 - length * (share < 0)
    fill = f"background-color:rgb({AMBER if share < 0 else BLUE})"
    inner = f'<div style="margin-left:{start:.1f}px;width:{length:.1f}px;height:10px;{fill}"></div>'
    return cell(
        f'<div style="width:120px;background-color:rgba({GREY},0.2)">{inner}</div>', "vertical-align:middle"
    )


def header(content: str, right: bool = False, span: int = 1) -> str:
    return cell(
        content, f"font-weight:bold;text-align:{'center' if span > 1 else 'right' if right else 'left'}", span
    )


def table(
    head: Sequence[Sequence[str]], body: Iterable[Sequence[str]], total: int = 0, noun: str = "rows"
) -> str:
    """Rows of ready cells. At most `MOST_ROWS` are taken from `body`, out of `total`."""
    rows = [cells for cells, _ in zip(body, range(MOST_ROWS))]
    rule = f"border-bottom:1px solid rgba({GREY},%s)"
    lines = [
        f'<tr style="background:none;{rule % weight if weight else "border:none"}">{"".join(cells)}</tr>'
        for cells, weight in [
            *((cells, 0.8 * (cells is head[-1])) for cells in head),
            *((cells, 0.18) for cells in rows),
        ]
    ]
    return (
        '<div style="overflow:auto"><table style="border-collapse:collapse;margin:0;font-size:13px;color:inherit;'
        f'table-layout:auto;width:auto"><tbody>{"".join(lines)}</tbody></table></div>'
    ) + note(f"The first {len(rows)} of {total:,} {noun}." * (total > len(rows)))
