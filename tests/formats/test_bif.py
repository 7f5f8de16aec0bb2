import pytest
from pytest import approx, raises

import pgmnb as pg

KEYS = [(level, sky) for level in ("lo", "hi") for sky in ("<5", "5-12", "très")]
TEXT = """network garden { property author = "nobody; really" ; }
// Rows are matched by label, whatever their order.
variable Level { type discrete [ 2 ] { lo, hi }; property position = (1, 2); }
variable Sky { type discrete [ 3 ] { <5, 5-12, très }; }
variable Wet { type discrete [ 2 ] { yes, no }; }
probability ( Level ) { table 0.123456789012345, 0.876543210987655; }
probability ( Sky ) { table 0.333333, 0.333333, 0.333333; }
probability ( Wet | Level, Sky ) {
  (hi, très) 0.2, 0.8;
  (lo, <5) 0.9, 0.1; /* the rest: */
  default 0.5, 0.5;
}
"""


def test_rows_by_label_defaults_and_rounding(load):
    network = load(TEXT)
    assert network["Wet"].table[..., 0].tolist() == [[0.9, 0.5, 0.5], [0.5, 0.5, 0.2]]
    assert network["Level"].given()["lo"] == 0.123456789012345
    assert network["Sky"].given()["très"] == approx(1 / 3, abs=1e-15)


def test_a_flat_table_has_the_child_slowest(load):
    flat = (
        TEXT[: TEXT.index("probability ( Wet")]
        + 'probability ( "Wet" "Level" ) { table 0.6 0.05 0.4 0.95 ; }'
    )
    assert load(flat)["Wet"].given(Level="hi")["yes"] == 0.05


def test_rows_in_either_usual_order_or_in_none(load):
    rows = [
        f"({level}, {sky}) {p}, {1 - p};" for (level, sky), p in zip(KEYS, [0, 0.125, 0.25, 0.5, 0.75, 1])
    ]
    head = TEXT[: TEXT.index("  (hi")]
    for order in ([0, 1, 2, 3, 4, 5], [0, 3, 1, 4, 2, 5], [5, 0, 1, 2, 3, 4]):
        network = load(head + "".join(rows[i] for i in order) + "}")
        assert network["Wet"].table[..., 0].tolist() == [[0, 0.125, 0.25], [0.5, 0.75, 1]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.2, 0.8", "0.5, 0.6", r"line 8: P\(Wet \| Level=hi, Sky=très\) must sum to 1"),
        ("0.333333, 0.333333, 0.333333", "0.3, 0.3, 0.3", "must sum to 1"),
        ("0.2, 0.8", "0.2", "has 1 number, and needs 2"),
        ("0.2, 0.8", "nan, 0.8", "finite"),
        ("0.2, 0.8", "0.2, x", "'x'"),
        ("  default 0.5, 0.5;", "", r"lacks the row \(lo, 5-12\)"),
        ("(hi, très)", "(lo, <5)", "repeats the row"),
        ("(hi, très)", "(high, très)", "Did you mean 'hi'"),
        ("| Level,", "| Levl,", "Did you mean 'Level'"),
        ("[ 3 ]", "[ 4 ]", "declares 4 states and lists 3"),
        ("variable Sky", "node Sky", "line 4"),
        ("probability ( Sky )", "probability ( Sky | Wet )", "needs 6"),
        ("  default", "  property function max;\n default", "other than 'max' with a row for each cause"),
    ],
)
def test_faults_are_named(load, old, new, message):
    with raises(pg.FormatError, match=rf"net\.bif: .*{message}"):
        load(TEXT.replace(old, new))


def test_a_wrong_path_or_kind_of_file(load, tmp_path):
    (tmp_path / "alarm.bif").touch()
    with raises(FileNotFoundError, match=r"Did you mean 'alarm\.bif'"):
        pg.load(tmp_path / "alram.bif")
    with raises(pg.FormatError, match=r"\.csv"):
        load("a,b", "table.csv")
