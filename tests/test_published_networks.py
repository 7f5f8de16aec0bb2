"""The real networks, against pyAgrum's reader and its inference."""

import math
import random
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

import pgmnb as pg
from tests.peers import coded, possible_evidence

SMALL = ["asia", "cancer", "earthquake", "survey", "sachs", "alarm", "insurance", "hepar2", "andes"]


@pytest.mark.parametrize("name", [*SMALL, "pathfinder", "munin1", "link"])
def test_tables_match_the_peers_reader(data, name):
    import pyagrum as gum

    path = data / "networks" / f"{name}.bif"
    network, peer = pg.load(path), gum.loadBN(str(path))
    assert set(network.variables) == peer.names()
    for cpd in network:
        assert cpd.child.states == peer.variable(cpd.child.name).labels()
        expected = peer.cpt(cpd.child.name).reorganize(list(reversed(cpd.scope))).toarray()
        np.testing.assert_allclose(cpd.table, expected, atol=2e-6)  # it reads in single precision


@pytest.mark.parametrize("name", [*SMALL, "child", "pathfinder", "barley", "diabetes", "munin"])
def test_posteriors_match_the_peer(data, name):
    import pyagrum as gum

    network, rng = pg.load(data / "networks" / f"{name}.bif"), random.Random(0)
    engine = gum.ShaferShenoyInference(network.to_pyagrum())
    for _ in range(3):
        evidence = possible_evidence(network, 3, rng)
        engine.setEvidence(coded(network, evidence))
        posterior = network.given(evidence)
        for variable, found in posterior.marginals().items():
            np.testing.assert_allclose(found.probabilities, engine.posterior(variable).toarray(), atol=1e-11)
        assert posterior.log_evidence == approx(np.log(engine.evidenceProbability()), abs=1e-9)


def test_the_mpe_matches_the_largest_cell_of_the_peers_joint(data):
    network = pg.load(data / "networks" / "sachs.bif")
    peer = network.to_pyagrum()
    joint = math.prod((peer.cpt(node) for node in peer.nodes() - {0}), start=peer.cpt(0))
    assert network.prob(network.given().mpe()) == approx(joint.max())


def test_odd_state_names_and_double_precision(data):
    child = pg.load(data / "networks" / "child.bif")
    assert child.variables["CO2Report"].states == ("<7.5", ">=7.5")
    assert child["HypoxiaInO2"].given(CardiacMixing="Transp.", LungParench="Normal")["Moderate"] == 0.18


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the address space, as only Linux does")
@pytest.mark.parametrize("name", ["link", "munin1"])
def test_the_hardest_get_an_answer_or_a_refusal_in_a_gigabyte(data, name):
    script = f"""
import os, random, resource
os.environ["OPENBLAS_NUM_THREADS"] = "1"
resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
import pgmnb as pg
from tests.peers import possible_evidence
network = pg.load({str(data / "networks" / name)!r} + ".bif")
for n in (0, 5, 40, 120):
    posterior = network.given(possible_evidence(network, n, random.Random(n)))
    for query in (posterior.marginals, posterior.mpe):
        try:
            print(len(query()))
        except pg.TooLarge:
            print("refused")
"""
    lines = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert len(lines) == 8 and lines[0] == {"link": "724", "munin1": "186"}[name]
