"""Reading the published networks, beside pyAgrum's C++ reader and pgmpy's."""

import statistics
import tempfile
from pathlib import Path

import pgmnb as pg
from tests.benchmarks.timing import DATA, heading, isolated, median_seconds, peak, row, seconds, show


def copies(network, n):
    return pg.Network(
        cpd.renamed({name: f"{name}_{i}" for name in cpd.scope}) for i in range(n) for cpd in network
    )


def run():
    import pyagrum as gum
    from pgmpy.readwrite import BIFReader

    BIFReader(str(DATA / "networks" / "asia.bif")).get_model()  # its first use imports much more
    heading("Reading BIF", "Network", "Size", "pgmnb", "pyAgrum", "pgmpy")
    ratios = []
    for path in sorted((DATA / "networks").glob("*.bif"), key=lambda path: path.stat().st_size):
        size, repeats = path.stat().st_size, 31 if path.stat().st_size < 10**5 else 5
        ours = median_seconds(lambda: pg.load(path), repeats)
        try:
            agrum = median_seconds(lambda: gum.loadBN(str(path)), repeats)
        except gum.GumException:  # it refuses states such as <5
            agrum = None
        pgmpy = isolated(lambda: seconds(lambda: BIFReader(str(path)).get_model()), 120)
        ratios.append([theirs and theirs / ours for theirs in (agrum, pgmpy)])
        row(
            path.stem,
            f"{size / 1000:,.0f} kB",
            show(ours),
            *(f"{r:.1f}x" if r else "no answer" for r in ratios[-1]),
        )
    means = (statistics.geometric_mean(filter(None, column)) for column in zip(*ratios))
    row("**geometric mean**", "", "", *(f"**{mean:.1f}x**" for mean in means))

    heading(
        "Diabetes, and ten copies of it",
        "Format",
        "Save",
        "Load",
        "Peak",
        "Save, 10x",
        "Load, 10x",
        "Peak, 10x",
    )
    diabetes = pg.load(DATA / "networks" / "diabetes.bif")
    networks = [copies(diabetes, n) for n in (1, 10)]
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("bif", "xmlbif", "xdsl", "net", "json"):
            cells, path = [], Path(folder, f"copy.{suffix}")
            for network in networks:
                cells += [show(seconds(pg.save, network, path)), show(seconds(pg.load, path))]
                cells.append(peak(lambda: pg.load(path)))
            row(suffix, *cells)
