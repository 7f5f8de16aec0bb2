"""What a user waits for: a slider's repaint in JupyterLab, and a first diagram in a fresh process."""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.timing import DATA, compare, heading, median_seconds
from tests.browser.lab import close, running_lab

ALARM = str(DATA / "networks" / "alarm.bif")
SLIDERS = {
    "pgmnb": f"""
import pgmnb as pg
explorer = pg.explore(pg.load({ALARM!r}).given(BP="LOW", CVP="HIGH"))
explorer.select("HYPOVOLEMIA")
explorer""",
    "bare": """
import ipywidgets as w
slider, label = w.FloatSlider(0.2, min=0, max=1, step=0.01), w.Label("start")
slider.observe(lambda change: setattr(label, "value", f"is {change.new}"), "value")
w.VBox([slider, label.add_class("watched")])""",
    "pyAgrum": f"""
import ipywidgets as w, pyagrum as gum, pyagrum.lib.notebook as gnb
bn = gum.loadBN({ALARM!r})
@w.interact(p=w.FloatSlider(0.2, min=0, max=1, step=0.01))
def show(p):
    bn.cpt("HYPOVOLEMIA").fillWith([p, 1 - p])
    gnb.showInference(bn, evs={{"BP": "LOW", "CVP": "HIGH"}})""",
}
WATCHED = {"pgmnb": ".pg-stage svg", "bare": ".watched", "pyAgrum": ".jp-RenderedSVG"}
# From the key press to the first frame that is drawn after the watched content has changed.
ARM = """(selector) => { window.moved = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error("nothing was repainted")), 20000);
    const content = () => document.querySelector(selector)?.innerHTML, before = content();
    let start;
    document.addEventListener("keydown", () => (start = performance.now()), {capture: true, once: true});
    const observer = new MutationObserver(() => {
        if (start === undefined || !content() || content() === before) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    });
    observer.observe(document.body, {subtree: true, childList: true, characterData: true, attributes: true});
}) }"""
FIRST = {
    "pgmnb": f"import pgmnb as pg; assert '<img' in pg.load({ALARM!r}).given(BP='LOW')._repr_html_()",
    "pyAgrum": "import pyagrum as gum, pyagrum.lib.notebook as gnb; "
    f"assert '<svg' in gnb.getInference(gum.loadBN({ALARM!r}), evs={{'BP': 'LOW'}})",
}


def repaint(lab, name, moves):
    page = lab.run(SLIDERS[name])
    page.locator(WATCHED[name]).first.wait_for()
    page.locator(".jp-OutputArea").get_by_role("slider").first.focus()
    times = []
    for move in range(moves):
        page.wait_for_timeout(300 + 7 * move)  # not in step with the screen's frames
        page.evaluate(ARM, WATCHED[name])
        page.keyboard.press("ArrowRight")
        times.append(page.evaluate("() => window.moved") / 1000)
    close(page)
    return statistics.median(times)


def run():
    """pyAgrum's diagrams need Graphviz's `dot` on PATH."""
    heading("In JupyterLab and from a cold start, on ALARM", "Work", "pgmnb", "Baseline", "Ratio")
    with tempfile.TemporaryDirectory() as home, running_lab(Path(home)) as lab:
        # In turns, so that a busy spell on the machine falls on both.
        turns = [[repaint(lab, name, 20) for name in ("pgmnb", "bare")] for _ in range(5)]
        own, bare = map(statistics.median, zip(*turns))
        compare("Slider to repaint, beside a bare slider and label", own, bare)
        compare("Slider to repaint, beside pyAgrum's `showInference`", own, repaint(lab, "pyAgrum", 5))
    cold = [
        median_seconds(
            lambda: subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
        )
        for script in FIRST.values()
    ]
    compare("Fresh process to first posterior diagram, beside pyAgrum", *cold)
