"""The explorer's controller, driven by the events that the browser sends."""

import pytest
import sympy
from pytest import approx, raises

import pgmnb as pg
from tests.kinds import S, Y


def send(explorer, **event):
    explorer._on_event(None, event, [])


def test_clicks_observe_retract_and_intervene(ab):
    explorer = pg.explore(ab)
    send(explorer, type="click", node=1, state=1)
    assert explorer.evidence == {"B": 1} and explorer._frame["texts"] == ["33.3%", "66.7%", "0%", "100%"]
    send(explorer, type="mode", mode="Intervene")
    send(explorer, type="click", node=1, state=1)
    assert (explorer.evidence, explorer.interventions) == ({}, {"B": 1}) and explorer.posterior["A"][
        1
    ] == approx(0.2)
    assert explorer.model == ab
    send(explorer, type="click", node=1, state=1)
    assert explorer.interventions == {} and explorer.posterior["B"][1] == approx(0.24)


def test_impossible_changes_keep_the_last_good_state():
    explorer = pg.explore(pg.examples.professor(leak=0.1).given(Q=0, F=0, L="high"))
    send(explorer, type="set", name="L.leak", position=None, value=0, token="t")
    assert "impossible" in explorer.message and explorer._frame["token"] == "t"
    with raises(pg.ImpossibleEvidence):
        explorer.set("L.leak", 0)
    assert explorer.model.parameters["L.leak"].value == 0.1
    explorer.evidence = {"L": "high"}
    assert explorer.message == ""
    explorer.reset()
    assert explorer.evidence == {"Q": 0, "F": 0, "L": "high"}


def test_a_row_stays_normalised_and_survives_a_drag_through_one():
    explorer = pg.explore(pg.Table(S, [0.5, 0.3, 0.2]))
    for value, row in ((0.75, (0.75, 0.15, 0.1)), (1, (1, 0, 0)), (0, (0, 0.6, 0.4))):
        send(explorer, type="set", name="p", position=0, value=value)
        assert explorer.model.parameters["p"].value == approx(row)


@pytest.mark.parametrize("value", [None, 7, -1])
@pytest.mark.parametrize("position", [None, 0])
def test_a_bad_number_in_a_box_is_reported(value, position):
    cpd = pg.Table(Y, 0.5) if position is None else pg.Table(S)
    explorer = pg.explore(cpd)
    send(explorer, type="set", name="p", position=position, value=value)
    assert "must be" in explorer.message and explorer.model == cpd


def test_a_large_table_is_paged():
    explorer = pg.explore(pg.Table(Y, parents=[pg.Discrete(name, range(10)) for name in "PQRST"]))
    send(explorer, type="page", page=explorer._frame["pages"] - 1)
    assert (
        explorer._frame["groups"][-1]["name"] == "p[P=9, Q=9, R=9, S=9, T=9]"
        and len(explorer._frame["groups"]) < 40
    )


def test_a_large_network_moves_to_the_chosen_variable():
    explorer = pg.explore(pg.Network(pg.Table(pg.binary(f"X{i}"), 0.5) for i in range(1000)))
    assert ">X999<" not in explorer._stage
    explorer.select("X999")
    assert ">X999<" in explorer._stage and explorer._frame["groups"][0]["name"] == "X999.p"


def test_a_variable_with_many_states_is_set_from_the_panel():
    explorer = pg.explore(pg.Network([pg.Table(pg.Discrete("M", range(10, 60)))]))
    send(explorer, type="value", value=3)
    assert explorer.evidence == {"M": 13} and explorer._frame["value"]["value"] == 3


def test_any_display_can_follow_the_sliders(ab):
    explorer = pg.explore(ab, lambda model: model.prob(B=1), parameters=["A.p"])
    explorer.set("A.p", 1)
    assert explorer.result == approx(0.8) and "0.8" in explorer._stage


def test_what_cannot_be_explored_is_named(ab):
    with raises(pg.ModelError, match="no parameters"):
        pg.explore(3)
    with raises(pg.ModelError, match="symbol"):
        pg.explore(ab.with_parameters({"B.p[A=0]": sympy.Symbol("q")}))


def test_the_independence_explorer_steps_through_a_context():
    explorer = pg.explore_independence(pg.examples.or_gate())
    for mode, node in (("X", 3), ("Y", 1), ("Context", 0)):
        send(explorer, type="mode", mode=mode)
        send(explorer, type="click", node=node, state=None)
    assert explorer.result.claim == "D ⊥ B | A=0" and not explorer.result
    send(explorer, type="click", node=0, state=None)
    assert explorer.result.claim == "D ⊥ B | A=1" and explorer.result


def test_without_a_kernel_there_is_a_snapshot(ab):
    data, _ = pg.explore(ab.given(B=1))._repr_mimebundle_()
    assert "<img" in data["text/html"] and "0.6667" in data["text/plain"]
