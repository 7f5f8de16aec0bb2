"""Conversions, independent causes and components."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from pytest import approx, raises

import pgmnb as pg
from tests.kinds import EXAMPLES, A, B, N, S, Y, parity_diagram
from tests.oracle import enumerate_joint, pick, random_cpd, seeds, sum_onto


@given(seeds)
def test_any_chain_of_conversions_keeps_the_rows(seed):
    rng = np.random.default_rng(seed)
    start = cpd = random_cpd(
        rng, "Y", [A, S, B, N], pick(rng, ["tree", "rules", "diagram", "partition", "function"])
    )
    for _ in range(4):
        cpd = getattr(cpd, pick(rng, ["to_tree", "to_rules", "to_diagram", "to_partition", "to_table"]))()
        assert cpd.table == approx(start.table, abs=1e-13)
    tolerance = rng.random() / 3
    assert (
        abs(
            getattr(cpd, pick(rng, ["to_tree", "to_rules", "to_diagram"]))(tolerance).table - start.table
        ).max()
        <= tolerance + 1e-12
    )


def test_five_rules_need_six_leaves():
    rules = pg.examples.five_rules()
    assert rules.to_tree().n_parameters == rules.to_table().to_tree().n_parameters == 6
    assert rules.to_table().to_rules().n_parameters == rules.to_diagram().n_parameters == 5


def test_a_noisy_table_gives_back_its_tree():
    tree = pg.examples.job_tree()
    noise = np.random.default_rng(0).uniform(-0.01, 0.01, (2, 2, 2, 1)) * [1, -1]
    table = pg.Table.from_array(tree.child, tree.parents[::-1], (tree.table + noise).transpose(2, 1, 0, 3))
    assert table.to_tree().n_parameters == 8
    assert set(table.to_tree(0.02).parameters) == set(tree.parameters)


def test_a_reduced_diagram_finds_a_good_order():
    xs = [pg.binary(f"X{i}") for i in range(8)]
    pairs = pg.Deterministic(Y, xs, lambda *v: int(any(v[i] and v[i + 4] for i in range(4))))
    assert len(pairs.to_diagram().nodes) == 8  # 30 in the declared order
    assert len(parity_diagram(xs).to_table().to_diagram().nodes) == 15


def test_conversion_keeps_fractions():
    table = pg.Table(Y, dict.fromkeys(itertools.product((0, 1), repeat=2), Fraction(1, 3)), [A, B])
    assert table.to_tree().parameters["p"].value == Fraction(1, 3)


@pytest.mark.parametrize("name", ["noisy-or", "noisy-and", "noisy-max", "logistic"])
def test_independent_causes_equal_their_ici_form(name):
    cpd = EXAMPLES[name][0]
    assert cpd.to_ici().parents == cpd.parents and cpd.to_ici().table == approx(cpd.table)
    assert 'class="group"' in pg.draw(cpd, opened=True).to_svg()


def test_a_gate_with_a_reversed_order():
    gate = pg.NoisyMax(S, {A: [0.5, 0.3, 0.2], B: [0.1, 0.2, 0.7]}, order=["rain", "cloud", "sun"])
    assert dict(gate.given(A=1, B=1)) == approx({"sun": 0.55, "cloud": 0.31, "rain": 0.14})
    assert gate.to_ici().table == approx(gate.table)


def test_sums_of_decimals_meet_their_states():
    tenths = [pg.Discrete(name, [0.1, 0.2]) for name in "PQR"]
    total = pg.Deterministic(pg.Discrete("T", [0.3, 0.4, 0.5, 0.6]), tenths, "sum")
    assert total.given(P=0.1, Q=0.1, R=0.1)[0.3] == 1


def test_opening_a_machine_changes_no_probability():
    machine = pg.examples.espresso_machine()
    opened, outer = machine.opened(), ["Coffee", "Lamp", "Old"]
    assert "Pressure/motor/worn" in opened and "Pressure/motor/worn" not in machine.opened(1)
    assert dict(machine.given().joint(outer)) == approx(sum_onto(enumerate_joint(opened), outer))
    assert set(machine.given().marginals()) == set(machine.variables)


def test_copies_of_a_component_have_their_own_insides():
    heater = pg.examples.heater()
    second = heater.renamed({"Hot": "Steam", "Lamp": "Lamp 2"})
    network = pg.Network([*(pg.Table(v, 0.5) for v in heater.inputs), heater, second])
    posterior = network.given(Power="yes", Scale="no")
    assert (
        posterior.prob(Hot="no", Lamp="no")
        == approx(0.05 + 0.95 * 0.01 * 0.02)
        == heater.given(posterior.evidence)["no", "no"]
    )
    assert posterior.prob(Hot="yes", Steam="yes") == approx((0.95 * 0.99) ** 2)
    with raises(pg.ModelError, match="states differ"):
        heater.renamed({"Power": pg.binary("Mains")})


def test_an_inner_name_may_also_be_used_outside():
    inner = pg.Encapsulated(Y, [A], [pg.NoisyOr(B, {A: 0.5}), pg.NoisyOr(Y, {B: 1})])
    network = pg.Network([pg.Table(A, 1), pg.Table(B, 0.5), inner])
    assert network.given(B=0)["Y"][1] == approx(0.5)


def test_inner_variables_are_summed_and_never_maximised():
    spread = pg.Table(N, {0: [0.4, 0, 0, 0.6], 1: [0.25, 0.25, 0.25, 0.25]}, [A])
    network = pg.Network(
        [pg.Table(A, 0.5), pg.Encapsulated(Y, [A], [spread, pg.Deterministic(Y, [N], lambda n: int(n < 3))])]
    )
    assert network.given(Y=1).mpe() == {"A": 1}
