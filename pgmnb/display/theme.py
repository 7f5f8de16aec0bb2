"""One palette and one typeface for diagrams, plots and widgets, in light and dark."""

FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif"
LIGHT = {
    "ground": "#ffffff",
    "card": "#fafbfd",
    "ink": "#1d2733",
    "muted": "#5c6877",
    "line": "#7d8998",
    "border": "#aab4c0",
    "track": "#e4e9ef",
    "accent": "#3b82c9",
    "wash": "#e6f0fa",
    "seen": "#c2690a",
    "glow": "#fdf1e0",
    "do": "#8452b8",
    "good": "#1c8465",
}
DARK = {
    "ground": "#111111",
    "card": "#1c2127",
    "ink": "#e7ebf0",
    "muted": "#a3aebb",
    "line": "#8b97a5",
    "border": "#5b6673",
    "track": "#323a44",
    "accent": "#5a9fe0",
    "wash": "#1b3149",
    "seen": "#f0a447",
    "glow": "#3a2a14",
    "do": "#bb94e8",
    "good": "#4cc39d",
}

# Plain classes and no CSS variables, so that a saved SVG also opens in drawing programs.
_SHAPES = """
@ text{{font-family:{font};font-size:11px}}
@ .title{{font-size:12.5px;font-weight:bold}}
@ .plain .title{{font-size:13px;font-weight:normal}}
@ .number,@ .tag{{text-anchor:end}}
@ .middle{{text-anchor:middle}}
@ .tag{{font-size:10px;font-weight:bold}}
@ .chosen text,@ .trail text{{font-weight:bold}}
@ .edge path,@ .inner,@ .hit,@ .was,@ .group rect{{fill:none}}
@ .edge path{{stroke-width:1.2}}
@ .hidden .box,@ .group rect,@ .was{{stroke-dasharray:5 3}}
@ .was{{stroke-dasharray:3 2;vector-effect:non-scaling-stroke}}
@ .observed .box,@ .intervened .box,@ .soft .box,@ .query .box{{stroke-width:2.2}}
@ .trail path{{stroke-width:3}}
@ .both path{{stroke-dasharray:5 3}}
@ .cut{{opacity:.7}}
@ .cut path{{stroke-dasharray:2 3}}
@ .tick{{stroke-width:1.5}}
@ .area{{fill-opacity:.55}}
@ .frame,@ .locus,@ .mesh,@ .chord{{fill:none}}
@ .locus{{stroke-width:2.5}}
@ .mesh{{stroke-opacity:.55}}
@ .chord{{stroke-width:1.5;stroke-dasharray:5 3}}
@ .end,@ .probe{{stroke-width:2}}
@ .halo{{paint-order:stroke;stroke-width:3px;font-weight:bold;font-size:12px}}
"""
_COLOURS = """
@ .ground,@ .edge rect{{fill:{ground}}}
@ text{{fill:{ink}}}
@ .note,@ .tag,@ .group text{{fill:{muted}}}
@ .box{{fill:{card};stroke:{border}}}
@ .plain .box,@ .inner,@ .group rect{{stroke:{line}}}
@ .test .box{{fill:{wash};stroke:{accent}}}
@ .edge path{{stroke:{line}}}
@ .edge polygon{{fill:{line}}}
@ .track{{fill:{track}}}
@ .bar,@ .area{{fill:{accent}}}
@ .tick,@ .was{{stroke:{ink}}}
@ .observed .box,@ .soft .box{{stroke:{seen}}}
@ .observed .box,@ .determined .box{{fill:{glow}}}
@ .observed .bar,@ .observed .area,@ .observed .tag,@ .soft .tag{{fill:{seen}}}
@ .intervened .box{{stroke:{do}}}
@ .intervened .bar,@ .intervened .area,@ .intervened .tag{{fill:{do}}}
@ .query .box{{stroke:{accent};fill:{wash}}}
@ .trail path,@ .locus,@ .mesh{{stroke:{accent}}}
@ .frame{{stroke:{line}}}
@ .region{{fill:{wash}}}
@ .chord{{stroke:{seen}}}
@ .spot{{fill:{seen}}}
@ .end{{fill:{ground};stroke:{seen}}}
@ .probe{{fill:{ground};stroke:{do}}}
@ .halo{{stroke:{ground}}}
@ .trail polygon{{fill:{accent}}}
"""


def diagram_css(scope: str, dark_scope: str | None = None) -> str:
    """Rules for diagrams under `scope`. Dark colours apply under `dark_scope`, or by the viewer's scheme."""
    light = (_SHAPES + _COLOURS).format(font=FONT, **LIGHT).replace("@", scope)
    dark = _COLOURS.format(**DARK).replace("@", dark_scope or scope)
    return (light + (dark if dark_scope else f"@media (prefers-color-scheme:dark){{{dark}}}")).replace(
        "\n", ""
    )


def variables(palette: dict[str, str]) -> str:
    return "".join(f"--pg-{name}:{colour};" for name, colour in palette.items())
