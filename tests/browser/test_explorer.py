"""The explorer in JupyterLab. Assertions are on the numbers that are painted."""

import re
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

from tests.browser.lab import CHROMIUM, close, in_kernel, run_all, running_lab
from tests.conftest import need

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    need(CHROMIUM, "Chromium is not on PATH, and PGMNB_CHROMIUM is not set")
    with running_lab(tmp_path_factory.mktemp("lab")) as running:
        yield running


def state(page, name):
    return page.get_by_role("button", name=name, exact=True).first


def painted(page, name):
    return state(page, name).locator(".number")


def test_the_lab_opens_on_the_tour_behind_a_token(lab):
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    )
    with pytest.raises(urllib.error.HTTPError, match="403"):
        opener.open(f"{lab.url}/api/contents")
    assert "/lab/tree/00-tour.ipynb" in opener.open(f"{lab.url}/?token={lab.token}").url


def test_the_tour_shows_untrusted_and_then_comes_alive(lab):
    page = lab.open("00-tour.ipynb")
    picture = page.locator(".jp-OutputArea img").first
    expect(picture).to_be_in_viewport()
    assert picture.evaluate("image => image.naturalWidth") > 300
    run_all(page)
    state(page, "Breathless = yes").click()
    expect(painted(page, "Bronchitis = yes")).to_have_text("83.4%")
    state(page, "Either = no").click()
    state(page, "Cancer = yes").click()
    expect(page.get_by_role("status").filter(has_text="impossible")).to_contain_text("Either=no, Cancer=yes")
    expect(painted(page, "Cancer = yes")).to_have_text("0%")

    state(page, "Reset").click()
    state(page, "Intervene").click()
    state(page, "Cancer = no").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(painted(page, "X-ray = yes")).to_have_text("98.0%")
    expect(painted(page, "Smoker = yes")).to_have_text("50.0%")
    expect(page.locator(".pg-stage .edge.cut")).to_have_count(1)
    page.keyboard.press("Space")
    expect(painted(page, "X-ray = yes")).to_have_text("11.0%")
    expect(page.locator(".jp-RenderedText[data-mime-type*=stderr]")).to_have_count(0)
    close(page)


def test_alarm_follows_clicks_and_a_fast_drag(lab, data):
    page = lab.run(
        f"import time, pgmnb as pg\nexplorer = pg.explore(pg.load({str(data / 'networks' / 'alarm.bif')!r}))\n"
        "heard = []\nexplorer.on_msg(lambda _, event, __: (heard.append(event), time.sleep(0.2)))\nexplorer",
        dark=True,
    )
    state(page, "BP = LOW").click()
    state(page, "CVP = HIGH").click()
    expect(painted(page, "HYPOVOLEMIA = TRUE")).to_have_text("83.7%")
    assert painted(page, "BP = LOW").evaluate("text => getComputedStyle(text).fill") == "rgb(231, 235, 240)"

    state(page, "HYPOVOLEMIA").click()
    slider = page.get_by_role("slider", name="HYPOVOLEMIA.p: TRUE")
    page.locator(".pg-toolbar").scroll_into_view_if_needed()
    expect(slider).to_be_in_viewport()
    expect(painted(page, "HYPOVOLEMIA = TRUE")).to_be_in_viewport()
    slider.evaluate("""async slider => { for (let step = 21; step <= 75; step++) {
        slider.value = step / 100; slider.dispatchEvent(new Event("input"));
        await new Promise(r => setTimeout(r, 4)) } }""")
    expect(painted(page, "HYPOVOLEMIA = TRUE")).to_have_text("98.4%")
    expect(page.get_by_role("slider", name="HYPOVOLEMIA.p: FALSE")).to_have_value("0.25")
    assert in_kernel(page, "explorer.model.parameters['HYPOVOLEMIA.p'].value") == "(0.75, 0.25)"
    assert int(in_kernel(page, "sum(event['type'] == 'set' for event in heard)")) < 25

    slider.press("ArrowLeft")
    expect(painted(page, "HYPOVOLEMIA = TRUE")).to_have_text("98.3%")
    slider.hover()
    page.mouse.down()
    page.mouse.move(0, slider.bounding_box()["y"], steps=5)
    page.mouse.up()
    expect(painted(page, "HYPOVOLEMIA = TRUE")).to_have_text("0%")
    in_kernel(page, "explorer.reset()")
    expect(painted(page, "HYPOVOLEMIA = TRUE")).to_have_text("20.0%")

    stage = page.locator(".pg-stage")
    assert stage.evaluate("e => e.scrollHeight > e.clientHeight")
    state(page, "Show the whole diagram").click()
    assert stage.evaluate("e => e.scrollHeight <= e.clientHeight && e.scrollWidth <= e.clientWidth")
    close(page)


def test_a_cpd_and_odd_names(lab):
    page = lab.run(
        "import pgmnb as pg\npg.explore(pg.NoisyOr(pg.binary('$y$'), {pg.binary('<img src=x>'): 0.5}))",
    )
    page.get_by_role("spinbutton", name="leak").select_text()
    page.keyboard.type("0.5\n")
    expect(page.locator(".pg-stage")).to_contain_text("0.75")
    expect(page.locator(".pg-panel")).to_contain_text("strength[<img src=x>]")
    expect(page.locator("img[src=x], mjx-container")).to_have_count(0)
    close(page)


def test_the_independence_explorer(lab):
    page = lab.run("import pgmnb as pg\npg.explore_independence(pg.examples.xor_gate(), 'D', 'E')")
    expect(page.locator(".pg-stage .edge.trail")).to_have_count(2)
    state(page, "B").click()
    state(page, "C").click()
    expect(page.locator(".pg-status")).to_have_text(re.compile(r"D ⊥ E \| B, C: independent"))
    expect(page.locator(".pg-stage .determined")).to_contain_text("A")
    close(page)


def test_the_triangle_follows_sliders_and_clicks(lab):
    page = lab.run(
        "import pgmnb as pg\npg.explore(pg.Mixture.of([pg.Binomial(2, 0.2), pg.Binomial(2, 0.7)], [0.5, 0.5]))"
    )
    page.get_by_role("slider", name="2.theta").fill("0.8")
    expect(page.locator(".pg-status")).to_contain_text("p = (0.34, 0.32, 0.34)")
    page.locator("[data-plane]").click(position={"x": 210, "y": 100})
    expect(page.locator(".pg-status")).to_contain_text("is outside")
    close(page)


def test_a_number_as_evidence_and_a_progress_bar_that_leaves_nothing(lab):
    page = lab.run(
        "import pgmnb as pg\nexplorer = pg.explore(pg.examples.commute())\nexplorer.select('Minutes')\nexplorer",
        "import time\nfrom pgmnb.core.progress import progress\nwith progress('Fitting') as tick:\n"
        "    for _ in range(25):\n        time.sleep(0.1)\n        tick()",
    )
    page.get_by_role("slider", name="Value of Minutes").fill("22")
    expect(painted(page, "Way = bike")).to_have_text("57.2%")
    stored = page.evaluate(
        "() => JSON.stringify(jupyterapp.shell.currentWidget.model.toJSON().cells[1].outputs)"
    )
    assert "display_data" in stored and "Fitting" not in stored
    close(page)
