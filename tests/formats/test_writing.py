"""Saving: exactly in our own format, and readably for other tools."""

import io
import os
import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx, raises

import pgmnb as pg
from tests.conftest import ROOT
from tests.formats.samples import SMALL, models, saved
from tests.formats.test_real_files import assert_same_tables, by_peer
from tests.kinds import EXAMPLES, under_priors

MODELS = models()
FORMS = ["bif", "xmlbif", "xdsl", "net"]


@pytest.mark.parametrize("name", MODELS)
def test_every_model_comes_back_from_json_and_from_pickle(name):
    model = MODELS[name]
    assert saved(pg.load(io.StringIO(saved(model)))) == saved(model)
    for back in (pg.load(io.StringIO(saved(model))), pickle.loads(pickle.dumps(model))):
        assert back == model and repr(back) == repr(model)
        assert getattr(back, "groups", None) == getattr(model, "groups", None)


def test_files_of_version_1_open_for_good():
    paths = sorted((ROOT / "tests" / "fixtures" / "models-v1").glob("*.json"))
    assert len(paths) > 40 and all(pg.load(path) == MODELS[path.stem.replace("_", " ")] for path in paths)


@pytest.mark.parametrize(
    "name, old, new, cause",
    [
        ("table", '"version": 1', '"version": 2', "version 2 .* Upgrade"),
        ("table", '"Table"', '"os.system"', "unknown kind"),
        ("table", "0.9", '"0.9"', "not a number"),
        ("function", '"values": [0', '"values": [-1', "-1 is not a position"),
        ("symbols", '"Pow"', '"sympify"', "not a formula"),
        ("symbols", '["Rational", 2, 1]', '["Rational", 99999999, 1]', "limit"),
        ("mapped family", '"formulas": [', '"formulas": ["__import__(1)", ', "must be a formula"),
        ("mixture", '"k": 2', '"k": 2000000000', "limit"),
    ],
)
def test_json_that_must_not_load(name, old, new, cause):
    with raises(pg.FormatError, match=cause):
        pg.load(io.StringIO(saved(MODELS[name]).replace(old, new)))


@given(st.data())
def test_any_names_and_numbers_come_back_or_are_refused(data):
    words = st.text("aZ_07 é\"\\/*%;,(){}<&|\n'", min_size=1, max_size=3).filter(str.strip) | st.sampled_from(
        ["node", "table"]
    )
    rng, cpds = np.random.default_rng(data.draw(st.integers(0, 999))), []
    for name in data.draw(st.lists(words, min_size=1, max_size=3, unique=True)):
        child = pg.Discrete(name, data.draw(st.lists(words, min_size=1, max_size=2, unique=True)))
        parents = [cpd.child for cpd in cpds]
        rows = rng.dirichlet([0.2] * child.size, [p.size for p in parents])
        cpds.append(pg.Table.from_array(child, parents, rows / rows.sum(axis=-1, keepdims=True)))
    network = pg.Network(cpds)
    for form in ["json", *FORMS]:
        try:
            text = saved(network, form)
        except pg.FormatError as error:
            assert form != "json" and "cannot hold the" in str(error)
        else:
            assert pg.load(io.StringIO(text)) == network


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", EXAMPLES)
def test_other_formats_keep_the_distribution_and_what_structure_they_can(name, form):
    network = under_priors(cpd := EXAMPLES[name][0])
    back = pg.load(io.StringIO(saved(network, form)))
    assert pg.expect(back[cpd.child.name], cpd, tolerance=1e-15)
    kind = pg.Deterministic if cpd.deterministic else pg.NoisyMax if name.startswith("noisy") else pg.Table
    assert type(back[cpd.child.name]) is (kind if form == "xdsl" else pg.Table)


def test_a_wide_gate_goes_to_xdsl_without_a_table():
    network = under_priors(pg.NoisyOr(pg.binary("Y"), {pg.binary(f"D{i}"): 0.01 for i in range(200)}))
    assert pg.load(io.StringIO(saved(network, "xdsl"))).prob(Y="1") == approx(network.prob(Y=1))
    with raises(pg.FormatError, match=r"2\^200 rows"):
        saved(network, "bif")


def test_net_holds_conditional_gaussians():
    hybrid = pg.Network(list(MODELS["hybrid"])[:4])
    ours, back = hybrid.given(Y=1)["X"], pg.load(io.StringIO(saved(hybrid, "net"))).given(Y=1)["X"]
    assert (back.mean, back.var) == approx((ours.mean, ours.var), rel=1e-12)


@pytest.mark.parametrize(
    "suffix, peer",
    [
        ("bif", "pgmpy"),
        ("bif", "pyagrum"),
        ("bifxml", "pgmpy"),
        ("bifxml", "pyagrum"),
        ("xdsl", "pgmpy"),
        ("net", "pyagrum"),
    ],
)
def test_a_peer_reads_what_we_write(tmp_path, suffix, peer):
    network = under_priors(EXAMPLES["softmax"][0]).with_cpds(*under_priors(EXAMPLES["logistic"][0]))
    pg.save(network, path := tmp_path / f"ours.{suffix}")
    assert_same_tables(network, by_peer(peer, path))


@pytest.mark.parametrize(
    "model, name, cause",
    [
        (MODELS["hybrid"], "m.bif", "continuous variable X"),
        (MODELS["hybrid"], "m.net", "B, a discrete child"),
        (MODELS["symbols"], "m.xdsl", "symbols"),
        (MODELS["sem"], "m.net", "only a Network"),
        (EXAMPLES["own kind"][0], "m.json", "to_table"),
        (pg.Table(pg.Discrete("A", [b"a", b"b"])), "m.json", "b'a' cannot be saved"),
        (SMALL.given(), "m.json", r"Save its \.model"),
        (SMALL, "m.txt", "end the name with"),
    ],
)
def test_a_refusal_leaves_the_old_file(tmp_path, model, name, cause):
    (tmp_path / name).write_text("old")
    with raises(pg.FormatError, match=f"^{name}: .*{cause}"):
        pg.save(model, tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    pg.save(SMALL, path := tmp_path / "m.XDSL.GZ")
    monkeypatch.setattr(os, "fsync", full)
    with raises(OSError, match=r"No space.*m\.XDSL\.GZ"):
        pg.save(SMALL.renamed({"A": "Z"}), path)
    assert list(tmp_path.iterdir()) == [path] and pg.load(path) == SMALL


def test_pgmpy_pyagrum_and_networkx_objects():
    from pgmpy.inference import VariableElimination

    hidden, vehicle = SMALL.hide("A"), pg.examples.vehicle()
    assert (
        pg.Network.from_pgmpy(hidden.to_pgmpy()) == pg.Network.from_networkx(hidden.to_networkx()) == hidden
    )
    assert pg.Network.from_pyagrum(SMALL.to_pyagrum()) == SMALL
    peer = SMALL.to_pyagrum()  # its tables do not keep it alive
    assert peer.cpt("C")[{"A": "très", "B": "y"}][0] == SMALL["C"].given(A="très", B="y")["yes"]
    theirs = VariableElimination(SMALL.to_pgmpy()).query(["B"], {"C": "no"}, show_progress=False)
    assert theirs.values == approx(SMALL.given(C="no")["B"].probabilities)
    assert pg.expect(pg.Network.from_pgmpy(vehicle.to_pgmpy()), vehicle, tolerance=1e-12)
    sem = pg.SEM("u -> a -> b; a <-> b", hidden="u")
    assert pg.SEM(sem.to_networkx()) == sem
    graph = nx.DiGraph([("a", "b")])
    with raises(pg.ModelError, match="'states'"):
        pg.Network.from_networkx(graph)
    nx.set_node_attributes(graph, ["x", "y"], "states")
    assert pg.Network.from_networkx(graph).n_parameters == 3


def test_pandas_and_scipy():
    assert EXAMPLES["noisy-and"][0].to_pandas().loc[(0, "high"), 1] == approx(0.18)
    hybrid = MODELS["hybrid"]
    for density in (
        hybrid.given()["X"],
        pg.examples.commute().given()["Minutes"],
        hybrid.given(E=1, B="x", D=0, Y=-2)["X"],
    ):
        frozen = density.to_scipy()
        assert frozen.expect(lb=density.quantile(1e-9), ub=density.quantile(1 - 1e-9)) == approx(
            density.mean, abs=1e-4
        )
        assert frozen.cdf(frozen.ppf([0.2, 0.9])) == approx([0.2, 0.9]) and frozen.std() == approx(density.sd)
    assert hybrid.given().joint("X", "Z").to_scipy().cov == approx(np.array([[1, 0.1], [0.1, 3.01]]))


def test_intervals_go_back_to_genie_as_intervals(tmp_path):
    age, ill = pg.Discrete("age", ["-inf..0", "0..30.5", "30.5..inf"]), pg.binary("ill", "no", "yes")
    net = pg.Network(
        [pg.Table(age, [0.25, 0.25, 0.5]), pg.Table(ill, dict(zip(age.states, (0, 0.5, 1))), [age])]
    )
    pg.save(net, tmp_path / "a.xdsl")
    assert "<intervals>-inf 0 30.5 inf</intervals>" in (tmp_path / "a.xdsl").read_text()
    assert pg.load(tmp_path / "a.xdsl").prob(age="0..30.5", ill="yes") == 0.125
