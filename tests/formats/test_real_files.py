"""Files from the tools themselves, against peers, twins and stored results."""

import csv
import re
import warnings

import numpy as np
import pytest
from pytest import approx, raises

import pgmnb as pg

REFUSED = {
    "refuse_": "influence diagram",
    "dynamic": "dynamic network",
    "equation": "<equation>",
    "v02": "XML is broken: .*line 1",
    "reader3": "n6",
    "pedigree": "must sum to 1",
    "promedus": "Markov network",
}
# pyAgrum reads GeNIe's tables, and the standard's for UAI, in the wrong order; pgmpy misreads aGrUM's.
TRUSTED = {"net": "pyagrum", "xmlbif": "pgmpy", "bif": "pgmpy", "xdsl": "pgmpy"}


def opened(data, name):
    with warnings.catch_warnings(action="ignore"):
        return pg.load(
            data / "formats" / name, **({"fastest": "first"} if name.startswith("uai/agrum") else {})
        )


def by_peer(peer, path):
    if peer == "pyagrum":
        import pyagrum

        return pg.Network.from_pyagrum(pyagrum.loadBN(str(path)))
    from pgmpy import readwrite

    reader = {".bif": readwrite.BIFReader, ".xdsl": readwrite.XDSLReader}.get(
        path.suffix, readwrite.XMLBIFReader
    )
    return pg.Network.from_pgmpy(reader(str(path)).get_model())


def assert_same_tables(ours, theirs, tolerance=1e-6):
    assert ours.variables.keys() == theirs.variables.keys()
    for cpd in ours:
        other = theirs[cpd.child.name]
        assert (
            abs(cpd.table - other.table.transpose([other.scope.index(n) for n in cpd.scope])).max()
            < tolerance
        )


def test_every_file_is_read_whole_or_refused_with_its_cause(data):
    compared = 0
    for row in csv.DictReader((data / "formats" / "peers.tsv").read_text().splitlines(), delimiter="\t"):
        name = row["file"]
        if causes := [cause for key, cause in REFUSED.items() if key in name]:
            with raises(pg.FormatError, match=f"^{name.split('/')[1]}: .*{causes[0]}"):
                opened(data, name)
            continue
        network, peer = opened(data, name), TRUSTED.get(name.split("/")[0])
        assert len(network) == int(row["nodes"]), name
        if peer and row[peer] == "ok" and name != "xdsl/agrum_child.xdsl":
            assert_same_tables(network, by_peer(peer, data / "formats" / name))
            compared += 1
    assert compared >= 20


@pytest.mark.parametrize(
    "name",
    ["xdsl/agrum_child.xdsl", "net/agrum_child.net", "xmlbif/agrum_child.bifxml", "uai/agrum_child.uai"],
)
def test_agrums_child_is_the_published_one(data, name):
    assert_same_tables(opened(data, name), pg.load(data / "networks" / "child.bif"))


def test_twins_agree(data):
    gate, table = (opened(data, f"xdsl/genie_noisyor_cancer2{end}.xdsl") for end in ("", "_cpt"))
    assert isinstance(gate["LungCancer"], pg.NoisyMax)
    assert_same_tables(gate, table, 1e-14)


@pytest.mark.parametrize(
    "name",
    [
        "dne/netica_chest_clinic.dne",
        "dne/netica_old_asia.dne",
        "uai/merlin_chest_clinic.uai",
        "xdsl/genie_asia_diagnosis.xdsl",
        "net/hugin_chest_clinic.net",
    ],
)
def test_each_asia_has_the_same_joint_distribution(data, name):
    def cells(network):
        return np.sort(network.given().joint(network.variables).probabilities.ravel())

    assert cells(opened(data, name)) == approx(cells(pg.load(data / "networks" / "asia.bif")), abs=1e-7)


def test_neticas_own_beliefs(data):
    text = (data / "formats" / "dne" / "netica_chest_clinic.dne").read_text()
    prior = opened(data, "dne/netica_chest_clinic.dne").given()
    stored = re.findall(r"node (\w+) \{(?:(?!\nnode ).)*?belief = \(([\d.]+)", text, re.DOTALL)
    assert len(stored) == 7 and [prior[name].probabilities[0] for name, _ in stored] == approx(
        [float(p) for _, p in stored], abs=1e-6
    )


def test_real_uai_evidence(data):
    network = opened(data, "uai/merlin_chest_clinic.uai")
    evidence = pg.load_evidence(data / "formats" / "uai" / "merlin_chest_clinic.uai.evid", network)
    assert network.prob(evidence) == approx(0.11029, abs=1e-5)  # a positive X-ray in Asia


@pytest.mark.parametrize("suffix", ["xdsl", "uai", "net", "bif", "bifxml"])
def test_what_todays_pyagrum_writes(data, tmp_path, suffix):
    import pyagrum

    alarm = pg.load(data / "networks" / "alarm.bif")
    pyagrum.saveBN(alarm.to_pyagrum(), str(path := tmp_path / f"alarm.{suffix}"))
    assert_same_tables(pg.load(path, **({"fastest": "first"} if suffix == "uai" else {})), alarm)
