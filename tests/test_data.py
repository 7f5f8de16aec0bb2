"""A table as people have it gives the fit of the clean one, or an error that names the cause."""

import io

import numpy as np
import pandas as pd
import pytest
from pytest import raises

import pgmnb as pg

NETWORK = pg.examples.professor(0.1)
CLEAN = pd.DataFrame(
    {"Q": [0, 1, 1, 0, 1, 0], "F": [0, 0, 1, 1, 1, 0], "L": ["low", "high", "high", "low", "high", "high"]}
)

FORMS = {
    "categories in another order": lambda d: d.assign(L=pd.Categorical(d.L, ["unused", "high", "low"])),
    "booleans": lambda d: d.assign(Q=d.Q == 1, L=d.L == "high"),
    "floats": lambda d: d.assign(Q=d.Q * 1.0),
    "numbers as text": lambda d: d.assign(Q=d.Q.astype(str) + ".0", F=" " + d.F.astype(str)),
    "booleans as text": lambda d: d.assign(Q=d.Q.map({0: "FALSE", 1: "True"})),
    "nullable": lambda d: d.convert_dtypes(),
    "objects": lambda d: d.astype(object),
    "extra columns, any order": lambda d: d.assign(id=range(6), note=[[]] * 6).iloc[:, ::-1],
    "empty rows": lambda d: d.reindex(range(-1, 8)),
    "blank cells for empty rows": lambda d: pd.concat([d, pd.DataFrame([[" ", "", ""]], columns=d.columns)]),
    "spaces and case": lambda d: d.assign(L=[" Low", "HIGH\xa0", "high ", "low", "High", "high"]),
    "untidy headers": lambda d: d.rename(columns={"Q": " q", "L": "L "}),
    "a dict": lambda d: d.to_dict("list"),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_same_fit(form):
    assert NETWORK.fit(FORMS[form](CLEAN)).model == NETWORK.fit(CLEAN).model


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (
            CLEAN.assign(L=["low", "hihg", *["low"] * 4]),
            r"Column 'L' has 'hihg' in row 1. Did you mean 'high'\? .*'low', 'high'",
        ),
        (CLEAN.assign(L=[0, 1, 1, 0, 1, 1]), "has 0 in row 0"),
        (CLEAN.assign(Q=[1, 2, 2, 1, 2, 1]), "has 2 in row 1.*are 0, 1"),
        (CLEAN.assign(Q=[0, 1, -1, 0, 1, 0]), "has -1 in row 2"),
        (CLEAN.assign(Q=[0, 1, 0.5, 0, 1, 0]), "has 0.5"),
        (CLEAN.assign(Q=[0, 1, "?", 0, 1, 0]), r"has '\?'"),
        (pd.concat([CLEAN, CLEAN.Q], axis=1), "several columns for Q"),
        (CLEAN.iloc[:0], "no rows"),
        (CLEAN.to_numpy(), "DataFrame"),
        (pd.read_csv(io.StringIO(CLEAN.to_csv(sep=";", index=False))), "sep=';'"),
    ],
)
def test_errors_name_the_column_the_value_and_the_states(table, message):
    with raises(pg.ModelError, match=message):
        NETWORK.fit(table)


def test_case_is_ignored_only_where_one_state_can_be_meant():
    genes = pg.Network([pg.Table(pg.Discrete("G", ["AA", "Aa", "aa"]))])
    assert genes.fit({"G": ["AA", "Aa", "Aa", "aa"]}).model["G"].given()["Aa"] == 0.5
    with raises(pg.ModelError, match="'aA'"):
        genes.fit({"G": ["aA"]})


def test_a_state_that_pandas_read_as_missing_is_noticed():
    network, text = pg.Network([pg.Table(pg.Discrete("Flow", ["None", "Mild"]))]), "Flow,id\nNone,1\nMild,2\n"
    with raises(pg.ModelError, match="keep_default_na=False"):
        network.fit(pd.read_csv(io.StringIO(text)))
    assert network.fit(pd.read_csv(io.StringIO(text), keep_default_na=False)).model.prob(Flow="None") == 0.5


@pytest.mark.parametrize("value", ["1,5", "n/a", np.inf])
def test_continuous_columns_hold_numbers(value):
    network = pg.Network([pg.LinearGaussian(pg.Continuous("X"), sd=1)])
    assert network.fit({"X": ["1", " 2.0", "", 3]}).model.given()["X"].mean == 2
    with raises(pg.ModelError, match="in row 1, and X needs a finite number"):
        network.fit({"X": [1.0, value]})


@pytest.mark.parametrize(
    "weights", [[1] * 5, [1, -1, 1, 1, 1, 1], [1, None, 1, 1, 1, 1], [0] * 6, "w", pd.Series(1, range(1, 7))]
)
def test_bad_weights(weights):
    with raises(pg.ModelError, match="weight"):
        NETWORK.fit(CLEAN, weights=weights)


def test_variables_are_read_off_untidy_columns():
    data = {
        "a": ["Yes", "yes ", "Yes", "no", None],
        "n": [1.0, 2, None, 2, 1],
        "x": [0.5, 1, 2, 3, 4],
        "t": ["TRUE", False, True, "", False],
    }
    found = pg.learn("a; n; x; t", data).model.variables
    assert list(found.values()) == [
        pg.binary("a", "no", "Yes"),
        pg.Discrete("n", [1, 2]),
        pg.Continuous("x"),
        pg.binary("t"),
    ]
    with raises(pg.ModelError, match="mixes numbers with '-'"):
        pg.learn("x", {"x": [*np.arange(20) / 3, "-"]})
    with raises(pg.ModelError, match="30 different labels"):
        pg.learn("id", {"id": [f"row {i}" for i in range(30)]})


def test_a_misspelt_evidence_column_is_not_ignored():
    with raises(pg.ModelError, match="Did you mean 'Smokr'"):
        pg.examples.asia().posteriors({"Asia": ["yes"], "Smokr": ["no"]})
