"""Each format by its rules, on files typed here."""

import gzip
import io
import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx, raises

import pgmnb as pg
from pgmnb import formats
from tests.formats.samples import FLAT, SMALL, TEXTS, UAI, models, saved

MAX = TEXTS["xdsl"].replace(
    "</nodes>",
    """<noisymax id="M"><state id="bad" /><state id="mild" /><state id="none" /><parents>B A</parents>
<strengths>2 0 1 1 0</strengths><parameters>.5 .25 .25 0 .5 .5 0 0 1 .1 .1 .8 0 0 1 0 .1 .9</parameters></noisymax>
<deterministic id="F"><state id="" /><state id="" /><intervals>0 5 inf</intervals><parents>A</parents>
<resultingstates>5..inf 0..5</resultingstates></deterministic></nodes>""",
)
CLG = (
    TEXTS["net"]
    + """continuous node X {} continuous node Y {}
potential (X) { data = normal ( -1.5e0, 4 ); }
potential (Y | X A) { data = ( normal ( 1 + -2 * X, 1 ) normal ( - X * 3, 0 ) ); }
"""
)
GAUSSIAN = json.dumps(
    {
        "nodes": ["b", "a"],
        "arcs": [["a", "b"]],
        "cpds": {
            "a": {"coefficients": {"(Intercept)": [1]}, "variance": [4], "parents": []},
            "b": {"coefficients": {"a": [3], "(Intercept)": [0.5]}, "variance": [2], "parents": ["a"]},
        },
    }
)
ALL = {**TEXTS, "uai": UAI, "max": MAX, "clg": CLG, "gaussian": GAUSSIAN}


@pytest.mark.parametrize("suffix", TEXTS)
def test_however_it_was_saved_it_is_the_same_model(load, tmp_path, suffix):
    text = TEXTS[suffix]
    for data in (
        text.encode(),
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.replace("\n", "\r").encode("cp1252"),
        text.encode("utf-16"),
        text.replace("è", "e\u0300").encode(),
        gzip.compress(text.encode()),
    ):
        assert load(data, f"réseau 1.{suffix.upper()}") == pg.load(io.BytesIO(data)) == SMALL
    (tmp_path / "x").write_bytes(text.encode("cp1252"))
    with (tmp_path / "x").open() as file:
        assert pg.load(file) == pg.load(io.StringIO(text)) == SMALL


def test_xml_may_declare_another_encoding(load):
    text = TEXTS["xdsl"].replace("ISO-8859-1", "windows-1251").replace("très", "да")
    assert load(text.encode("cp1251")).variables["A"].states == ("lo", "да")


def test_genie_keeps_its_structure(load):
    network = load(MAX)
    assert isinstance(network["M"], pg.NoisyMax) and isinstance(network["F"], pg.Deterministic)
    assert list(network["M"].given(B="y", A="lo").values()) == approx([0, 0.1, 0.9])
    assert list(network["M"].given(B="z", A="très").values()) == approx(
        [1 - 0.5 * 0.9, 0.45 - 0.18, 0.25 * 0.8 * 0.9]
    )
    assert network["F"].given(A="lo")["5..inf"] == 1


def test_hugin_gives_variances_and_signed_terms(load):
    network = load(CLG)
    low, high = network.given(A="lo")["Y"], network.given(A="très")["Y"]
    assert (low.mean, low.var, high.mean, high.var) == approx((4, 17, 4.5, 36))


def test_pgmpys_gaussian_json_gives_variances(load):
    found = load(GAUSSIAN).given()["b"]
    assert (found.mean, found.var) == approx((3.5, 38))


def test_a_netica_function_and_levels(load):
    extra = (
        "node F { discrete = FALSE; levels = (0, 1, INFINITY); parents = (A); functable = (#1, #0); };\n};"
    )
    assert load(TEXTS["dne"].removesuffix("};\n") + extra)["F"].given(A="lo")["1..INFINITY"] == 1


def test_a_bif_max_has_a_leak_and_each_causes_own_row(load):
    rows = "property function max; (lo, x) .9 .1; (très, x) .5 .5; (lo, y) .8 .2; (lo, z) 0 1;"
    text = re.sub(r"table 0.1 .*?;", rows, TEXTS["bif"])
    assert load(text)["C"].given(A="très", B="y")["yes"] == approx(0.9 * 0.5 * 0.8)
    with pytest.warns(UserWarning, match="Z is uniform"):
        assert load(text + "variable Z { type discrete [2] {a, b}; }").prob(Z="a") == 0.5


def test_uai_its_two_orders_and_its_evidence(load):
    network = load(UAI)
    assert np.array_equal(network["X2"].table, SMALL["C"].table)
    agrum = UAI.replace("1 0\n1 1\n3 0 1 2", "1 0 # A\n1 1 # B\n3 0 1 2 # C")
    with raises(pg.FormatError, match='fastest="first"'):
        load(agrum)
    assert [load(agrum, fastest=which)["C"].given(A=1, B=0)[0] for which in ("last", "first")] == [0.4, 0.2]
    for text in ("2 2 0 1 2", "1\n2 2 0 1 2"):
        assert pg.load_evidence(io.StringIO(text), network) == {"X2": 0, "X1": 2}
    for text in ("1 3 0", "1 0 2", "2 0 1", "2 0 1 0 0", ""):
        with raises(pg.FormatError):
            pg.load_evidence(io.StringIO(text), network)


@pytest.mark.parametrize(
    "form, old, new, cause",
    [
        ("bif", "probability ( B )", "// ", "B has no table"),
        ("xml", '"nature"', '"decision"', "A is a decision node"),
        ("xml", "</VARIABLE>", "", "line 10"),
        ("xml", "<!ELEMENT", '<!ENTITY e SYSTEM "nothing.txt"> <!ELEMENT', "entities"),
        ("xml", "DEFINITION", "PROBABILITY", "not part of XMLBIF 0.3"),
        ("xml", FLAT, FLAT[:-5], "the table of C has 11 numbers, and needs 12"),
        ("xdsl", "0.25 0.75", "0.35 0.75", r"P\(A\) must sum to 1"),
        ("xdsl", "</nodes>", '<noisyadder id="N" /></nodes>', "N is a node of the type <noisyadder>"),
        ("xdsl", "</nodes>", '</nodes><dynamic><cpt id="A" /></dynamic>', "A is a temporal node"),
        ("xdsl", "<parents>A", "<parents>Q", "no variable 'Q'"),
        ("max", "2 0 1 1 0", "2 2 1 1 0", "strengths of M"),
        ("max", ".5 .25 .25", ".5 .25 .5", "strength of B on M must sum to 1"),
        ("net", "node C", "utility C", "line 4: C is a utility node"),
        ("net", "node C", "instance C : Other ()", "line 4: .* not supported"),
        (
            "net",
            "data = ( 0.25 0.75 )",
            "model_data = ( Distribution (1, 3) )",
            "line 5: A has an expression",
        ),
        ("net", "0.2 );", "0.2 )", "line 6: expected one"),
        ("net", "(C | A B)", "(C A | B)", "several variables"),
        ("net", "( A | ) { data = ( 0.25 0.75 )", "( A | C ) { data = ( 1 0 1 0 )", "cycle"),
        ("clg", "X * 3", "X * X", "mean of Y"),
        ("clg", ", 4 )", ", -4 )", r"X\.var"),
        ("dne", "node C", "whenchanged = 1 node C", "not a plain node"),
        ("dne", "kind = NATURE", "kind = DECISION", "line 6: A is a decision node"),
        ("dne", "(A, B);", "(A, B); delays = ((0), (1));", "C is a temporal node"),
        ("dne", "probs = (0.25)", 'equation = "A () = 1"', "convert that to a table"),
        ("dne", "  // lo\n           0.4, 0.6, 0.5, 0.5, 0.75, 0.25", "", "has 6 numbers"),
        ("dne", "0.3, 0.2)", "@undef, @undef)", "@undef"),
        ("uai", "BAYES", "MARKOV", "Markov network"),
        ("uai", "2 3 2", "2 300000000 2", "size of variable 1"),
        ("uai", "1 1\n", "1 0\n", "X0 has 3 numbers"),
        ("gaussian", '"arcs": [["a", "b"]]', '"arcs": []', "a -> b"),
        ("gaussian", '"a": [3], ', "", "b needs a coefficient"),
    ],
)
def test_refusals_name_the_file_the_place_and_the_cause(load, form, old, new, cause):
    assert old in ALL[form]
    with raises(pg.FormatError, match=f"^given.{form}: .*{cause}"):
        load(ALL[form].replace(old, new), f"given.{form}")


def test_limits_on_size_nesting_and_declared_tables(load, monkeypatch):
    names = [f"V{i}" for i in range(40)]
    wide = "".join(f"variable {name} {{ type discrete [2] {{a, b}}; }}" for name in names)
    for text, cause in [
        (f"{wide} probability ({', '.join(names)}) {{ default 1 0; }}", r"2\^39 rows"),
        ("network " + "{" * 10**5, "deeper than"),
        ('{"a":' * 10**5, "too deeply"),
        ("", "is empty"),
        (gzip.compress(b"network")[:-3], "damaged"),
    ]:
        with raises(pg.FormatError, match=cause):
            load(text)
    monkeypatch.setattr(formats, "MOST_BYTES", 2**20)
    with raises(pg.FormatError, match="limit of 1 MB"):
        load(gzip.compress(b" " * 2**21))


SOURCES = [*ALL.values(), *map(saved, models().values())]
JUNK = [
    *'{}()[]<>;,|="%/#\\ \n-',
    "0",
    "1",
    "2",
    "-1",
    "1e999",
    "nan",
    "null",
    "true",
    '"A"',
    "[]",
    "{}",
    "9" * 12,
]


@settings(max_examples=20 * settings().max_examples)
@given(st.sampled_from(SOURCES), st.randoms(use_true_random=True))
def test_a_damaged_file_is_refused_or_valid(text, rng):
    pieces = re.findall(r'"[\w ]*"|[\w.]+|.', text, re.DOTALL)
    at = rng.randrange(len(pieces))
    lost = rng.choice([0, 1, 1, 1, 1, 2, 5, len(pieces)])
    pieces[at : at + lost] = rng.choice([[], [rng.choice(JUNK)], [rng.choice(pieces)]])
    try:
        model = pg.load(io.StringIO("".join(pieces)))
    except pg.FormatError:
        return
    assert pg.load(io.StringIO(saved(model))) == model
    if isinstance(model, pg.Network) and not model.has_continuous and not model.exact:
        assert all(sum(found.values()) == approx(1) for found in model.given().marginals().values())


def test_an_open_file_brings_its_code_page(tmp_path):
    text = "variable A { type discrete [2] { да, нет }; } probability (A) { table 0.5, 0.5; }"
    for encoding in ("cp1251", "utf-8"):
        (tmp_path / "a.bif").write_bytes(text.encode(encoding))
        with open(tmp_path / "a.bif", encoding="cp1251") as file:
            assert pg.load(file).variables["A"].states == ("да", "нет")
