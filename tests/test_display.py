"""Displays are safe, bounded, repeatable, and say what the model says."""

import base64
import os
import re
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
import sympy

import pgmnb as pg
from tests.kinds import ROWS, A, B, Y

ODD = ["(0, 5]", "très long", "<b>", 'a"b', "$x$", "back\\n", "&amp;", "</svg><script>"]


class Page(HTMLParser):
    def __init__(self, thing):
        super().__init__()
        self.tags, self.texts, self.images = set(), [], []
        self.feed(thing._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            found = dict(attributes)
            assert found["alt"]
            self.images.append(base64.b64decode(found["src"].removeprefix("data:image/svg+xml;base64,")))

    def handle_data(self, data):
        self.texts.append(data)


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")]


def odd_network():
    hair, other = pg.Discrete("hair len", ODD), pg.binary('<i>"$\\')
    return pg.Network([pg.Table(hair), pg.Tree(other, pg.split(hair, dict.fromkeys(ODD, 0.5)))])


def everything():
    network = odd_network()
    posterior, names = network.given({"hair len": "<b>"}), list(network.variables)
    machine = pg.examples.espresso_machine()
    return [
        *network,
        *network.variables.values(),
        *(network, network.parameters, network.parameters["hair len.p"], posterior, posterior.marginals()),
        *(posterior["hair len"], posterior.joint(names), posterior.plan(), network.given().steps(names[1])),
        *(
            network.independent(*names),
            network.numerically_independent(*names),
            network.spurious_contexts(*names),
        ),
        *(pg.likelihood({"<b>": 1}), pg.side_by_side({"<script>": network}), machine, pg.examples.heater()),
        *(pg.draw(machine, opened=True), pg.draw(pg.examples.heater(), opened=False), machine.given()),
    ]


@pytest.mark.parametrize("thing", everything(), ids=lambda thing: type(thing).__name__)
def test_html_needs_no_trust_and_text_stays_text(thing):
    page = Page(thing)
    assert page.tags <= {
        "div",
        "span",
        "b",
        "i",
        "sub",
        "table",
        "tbody",
        "tr",
        "td",
        "img",
        "details",
        "summary",
    }
    assert not any("$" in text and text != "$" for text in page.texts)  # MathJax would typeset it
    assert '<i>"' not in thing._repr_html_() and " at 0x" not in repr(thing)
    assert all(texts(image) for image in page.images)


def test_odd_names_are_shown_as_typed():
    network = odd_network()
    assert set(ODD) | set(network.variables) <= set(texts(network.given().to_svg()))
    assert all(state in "".join(Page(network["hair len"]).texts) for state in ODD)
    assert set(ODD) <= set(texts(list(network)[1].to_graphviz().pipe("svg")))
    assert set(network.variables) <= set(texts(network.to_graphviz().pipe("svg")))


def test_a_symbols_name_is_not_latex(ab):
    html = ab.with_parameters({"A.p": sympy.Symbol(r"\href{x}$")}).given()["A"]._repr_html_()
    assert r"\href" not in html and html.count("$") == 4


def test_the_table_shows_each_row_under_its_own_states():
    for table, row in (
        (pg.Table(Y, ROWS, [A, B]), "1 0 0.3 0.7"),
        (pg.Table(Y, {k[::-1]: p for k, p in ROWS.items()}, [B, A]), "0 1 0.3 0.7"),
    ):
        assert row in " ".join(Page(table).texts)


def test_a_posterior_shows_numbers_ticks_and_evidence(ab):
    svg = ab.given(B=1).to_svg()
    assert {"33.3%", "66.7%", "seen", "100%"} <= set(texts(svg))
    assert re.findall(r'class="tick" d="M([\d.]+)', svg)[:2] == ["41.6", "10.4"]
    assert 'class="tick"' not in ab.given().to_svg()


def test_borders_mark_deterministic_and_hidden_nodes():
    network = pg.examples.asia().hide("Cancer")
    assert network.to_svg().count('class="inner"') == network.to_svg().count('class="node hidden') == 1
    assert (
        "peripheries=2" in network.to_graphviz().source and "rounded,dashed" in network.to_graphviz().source
    )


def test_a_cpd_counts_its_parameters_beside_the_tables():
    assert "4 parameters; the full table has 8" in pg.examples.job_tree()._repr_html_()
    wide = pg.NoisyOr(Y, {pg.binary(f"X{i}"): 0.5 for i in range(200)})
    assert "201 parameters; the full table has 2^200" in wide._repr_html_()


def test_large_things_give_bounded_displays():
    chain = [pg.binary(f"X{i}") for i in range(1000)]
    network = pg.Network(
        [pg.Table(chain[0], 0.5), *(pg.NoisyOr(chain[i], {chain[i - 1]: 0.9}) for i in range(1, 1000))]
    )
    table = pg.Table(Y, parents=[pg.Discrete(name, range(10)) for name in "PQRST"])
    many = pg.Network([pg.Table(pg.Discrete("M", range(5000)))])
    for thing in (
        network,
        network.given(X500=1),
        network.parameters,
        table,
        table.parameters,
        many.given(),
        many["M"],
    ):
        assert len(thing._repr_html_()) < 120_000 and len(repr(thing)) < 4000
    assert "of 100,000 rows" in table._repr_html_() and "of 1,000 variables" in network._repr_html_()
    assert "X500" in texts(network.given(X500=1).to_svg()) and "X900" in texts(
        pg.draw(network, around="X900").to_svg()
    )


def python(script, **environment):
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env={**os.environ, **environment}
    )
    assert done.returncode == 0, done.stderr
    return done


def test_displays_repeat_exactly_and_need_no_dot():
    script = "from tests.test_display import *; print([(t._repr_html_(), repr(t)) for t in everything()])"
    first, second = (python(script, PYTHONHASHSEED=seed, PATH="") for seed in "12")
    assert first.stdout == second.stdout and first.stderr == ""


def test_graphviz_renders_to_a_file(ab, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    ab.to_graphviz().render(outfile=tmp_path / "ab.png", cleanup=True)
    assert [path.read_bytes()[1:4] for path in tmp_path.iterdir()] == [b"PNG"]


def test_import_and_a_first_diagram_load_no_heavy_library():
    script = (
        "import sys, pgmnb as pg; pg.examples.asia().given(Asia='yes')._repr_html_(); print(*sys.modules)"
    )
    loaded = set(python(script).stdout.split())
    assert not loaded & {"sympy", "scipy", "pandas", "matplotlib", "ipywidgets", "anywidget", "networkx"}


def test_a_model_draws_when_it_is_the_first_thing_shown():
    assert "<svg" in python("import pgmnb as pg; print(pg.draw(pg.SEM('A -> B')).to_svg())").stdout
