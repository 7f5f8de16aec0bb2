"""Line plots, drawn by Matplotlib in the diagrams' palette."""

import io
import re

from pgmnb.core.plots import Plot
from pgmnb.display import markup, theme
from pgmnb.display.dispatch import html
from pgmnb.display.text import shorten

_SERIES = [("accent", "-"), ("seen", "--"), ("good", "-."), ("do", ":"), ("muted", (0, (5, 1, 1, 1, 1, 1)))]


def render(plot: Plot) -> str:
    import matplotlib.style
    from matplotlib.figure import Figure

    ink, muted = theme.LIGHT["ink"], theme.LIGHT["muted"]
    style = {
        **dict.fromkeys(["text.color", "axes.labelcolor"], ink),
        **dict.fromkeys(["xtick.color", "ytick.color"], muted),
        **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon", "text.parse_math"], False),
        "axes.edgecolor": theme.LIGHT["border"],
        "grid.color": theme.LIGHT["track"],
        "axes.axisbelow": True,
        "font.size": 9,
        "svg.fonttype": "none",
        "svg.hashsalt": "pgmnb",
    }
    with matplotlib.style.context("default"), matplotlib.rc_context(style):  # type: ignore[arg-type]
        figure = Figure(figsize=(4.7, 2.7), layout="constrained")
        axes = figure.subplots()
        lines = [
            axes.plot(plot.x, y, color=theme.LIGHT[colour], linestyle=dashes, linewidth=1.8)[0]
            for i, y in enumerate(plot.lines.values())
            for colour, dashes in [_SERIES[i % len(_SERIES)]]
        ]
        bands = [
            axes.fill_between(
                plot.x,
                *edges,
                color=theme.LIGHT["accent"],
                alpha=0.7 * (i / len(plot.bands)) ** 2,
                linewidth=0,
            )
            for i, edges in enumerate(plot.bands.values(), 1)
        ]
        for point in plot.marks:
            axes.plot(*point, "o", color=theme.LIGHT["seen"])
        for name in set(plot.log) & {"x", "y"}:
            getattr(axes, f"set_{name}scale")("log")
            getattr(axes, f"{name}axis").set_major_formatter("{x:g}")
            getattr(axes, f"{name}axis").set_minor_formatter("")
        axes.set(xlabel=shorten(plot.xlabel, 70), ylabel=shorten(plot.ylabel, 44))
        if plot.ticks:
            step, slanted = -(-len(plot.ticks) // 24), max(map(len, plot.ticks)) * len(plot.ticks) > 45
            labels = [shorten(tick, 20) for tick in plot.ticks[::step]]
            axes.set_xticks(
                plot.x[::step], labels, rotation=50 * slanted, ha="right" if slanted else "center"
            )
        axes.grid(axis="y")
        if len(lines) > 1 or bands:
            axes.legend([*lines, *bands], [shorten(name) for name in (*plot.lines, *plot.bands)])
        figure.savefig(file := io.StringIO(), format="svg", metadata={"Date": None, "Creator": None})
    document = file.getvalue()[file.getvalue().index("<svg") :]
    document = re.sub(
        r'width="([\d.]+)pt" height="[\d.]+pt"',
        lambda m: f'width="{float(m[1]) * 4 / 3:.0f}"',
        document,
        count=1,
    )
    document = re.sub(r"font-family: [^;\"]*", f"font-family: {theme.FONT}", document)
    for name, colour in theme.LIGHT.items():
        document = document.replace(f": {colour}", f": var(--pg-{name}, {colour})")
    dark = f"<style>@media (prefers-color-scheme:dark){{svg{{{theme.variables(theme.DARK)}}}}}</style>"
    return document.replace("<defs>", dark + "<defs>", 1)


@html.register
def _plot(plot: Plot) -> str:
    return markup.block(
        markup.image(
            render(plot), f"A plot of {', '.join([*plot.lines, *plot.bands])} against {plot.xlabel or 'x'}"
        )
    )
