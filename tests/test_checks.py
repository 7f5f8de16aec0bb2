"""`pg.expect`: answers that mean the same pass, and near misses do not."""

import json
from decimal import ROUND_HALF_DOWN, ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import pgmnb as pg
from pgmnb.checks.expectation import Expectation
from pgmnb.checks.meaning import meaning

x, y = sympy.symbols("x y")
A, B, C = map(pg.binary, "ABC")
X, Y = map(pg.Continuous, "XY")
WIDE = [pg.binary(f"D{i}") for i in range(200)]
GATE = pg.NoisyOr(C, {A: 0.8, B: 0.9}, leak=0.1)
AB = pg.Network([pg.Table(A, 0.2), pg.Table(B, {0: 0.1, 1: 0.8}, [A])])
BA = pg.Network([pg.Table(B, 0.24), pg.Table(A, {0: 0.04 / 0.76, 1: 0.16 / 0.24}, [B])])
XY = pg.Network([pg.LinearGaussian(X, sd=1), pg.LinearGaussian(Y, {X: 1}, sd=1)])
YX = pg.Network([pg.LinearGaussian(Y, var=2), pg.LinearGaussian(X, {Y: 0.5}, var=0.5)])


def wide(strength, order=1):
    return pg.NoisyOr(C, {v: strength if v.name == "D77" else 0.3 for v in WIDE[::order]}, leak=0.01)


def coins(*pairs):
    return pg.Mixture.of([pg.Binomial(2, theta) for _, theta in pairs], [weight for weight, _ in pairs])


class Agreeable(float):
    def __eq__(self, other):
        return True

    __le__ = __ge__ = __lt__ = __eq__
    __hash__ = float.__hash__

    def __sub__(self, other):
        return 0.0

    __rsub__ = __sub__


# The expected value, its options, some right answers and some wrong ones.
CASES = {
    "number": (
        1 / 3,
        {},
        [0.333, Fraction(1, 3), sympy.Rational(1, 3), np.float32(1 / 3), np.array(1 / 3)],
        [0.33, "0.333", [1 / 3], float("nan"), Agreeable(7), x, True],
    ),
    "small": (2e-6, {}, [2.001e-6], [0, 3e-6]),
    "whole": (1000, {}, [1000.0, np.int8(10) * 100.0], [1001, 1000.4, 10**400]),
    "tolerance": (0.5, {"tolerance": 0.1}, [0.4, 0.6], [0.61]),
    "truth": (
        False,
        {},
        [np.False_, sympy.false, AB.independent("A", "B")],
        [0, True, None, "", pg.Verdict(None, "", "undecided", "")],
    ),
    "text": ("Bronchitis", {}, [" bronchitis", pg.binary("Bronchitis")], ["Cancer", {"Bronchitis"}]),
    "formula": (
        (x + y) ** 2 / 2,
        {},
        [0.5 * x**2 + x * y + y**2 / 2, (sympy.Symbol("x", positive=True) + y) ** 2 / 2],
        [(x + y) ** 2, 2 * x**2, 0.5, "(x + y)**2/2", x > y],
    ),
    "high power": (
        1 - x**80 * y**20 / 2**20,
        {},
        [(2**20 - x**80 * y**20) / 2**20],
        [1 - x**81 * y**20 / 2**20],
    ),
    "identity": (x, {}, [x * (sympy.sin(y) ** 2 + sympy.cos(y) ** 2)], [sympy.Min(x, 0.8), sympy.zoo * x]),
    "scale": (
        x**2 - 4 * y,
        {"up_to": "scale"},
        [y - x**2 / 4, sympy.Eq(x**2, 4 * y), sympy.Poly(x**2 - 4 * y)],
        [0, sympy.Integer(0), x * (x**2 - 4 * y), x**2 + 4 * y],
    ),
    "set": ({"A", "B"}, {}, [["B", "A", "A"], (A, B), frozenset("AB")], [{"A"}, {"A", "B", "C"}, "AB"]),
    "singleton": ({"A"}, {}, ["A", A], [set()]),
    "close set": ({1.0, 1.1}, {"tolerance": 0.1}, [[1.05, 0.95]], [[0.95, 0.96]]),
    "order": (
        [{"A": 1}, {"B": 0}],
        {"up_to": "order"},
        [[{B: 0}, {"A": 1}]],
        [[{"A": 1}, {"A": 1}], [{"A": 1}]],
    ),
    "matrix": (np.eye(2), {}, [[[1, 0], [0, 1]], sympy.eye(2)], [[1, 0, 0, 1], np.eye(3), [[1, 0]]]),
    "distribution": (
        AB.given(B=1)["A"],
        {},
        [[0.333, 0.667], {1: 2 / 3, 0: 1 / 3}, pd.Series([1 / 3, 2 / 3])],
        [[0.667, 0.333], {1: 2 / 3}, 2 / 3, {0: 1 / 3, 1: 2 / 3, 2: 0.5}],
    ),
    "joint": (
        AB.given().joint("A", "B"),
        {},
        [BA.given().joint("B", "A")],
        [AB.given(A=1).joint("A", "B"), AB.given().joint("A")],
    ),
    "density": (XY.given()["Y"], {}, [YX.given()["Y"]], [XY.given()["X"]]),
    "cpd": (
        GATE,
        {},
        [
            GATE.to_table(),
            GATE.to_rules(),
            pg.NoisyOr(C, {B: 0.9, WIDE[0]: 0, A: 0.8}, 0.1),
            pg.NoisyOr(C, {A: 0.8, B: 0.9, **dict.fromkeys(WIDE, 0)}, 0.1),
        ],
        [pg.NoisyOr(C, {B: 0.8, A: 0.9}, 0.1), pg.NoisyOr(C, {A: 0.8}, 0.1), GATE.renamed({"C": "Z"}), AB],
    ),
    "state order": (
        pg.Table(A, 0.2),
        {},
        [pg.Table(pg.Discrete("A", [1, 0]), [0.2, 0.8])],
        [pg.Table(pg.Discrete("A", [1, 0]), [0.8, 0.2])],
    ),
    "wide cpd": (wide(0.5), {}, [wide(0.5, order=-1)], [wide(0.55)]),
    "symbolic cpd": (pg.Table(A, x), {}, [pg.NoisyOr(A, {}, leak=x)], [pg.Table(A, 1 - x), pg.Table(A, 0.5)]),
    "gaussian": (
        XY["Y"],
        {},
        [pg.LinearGaussian(Y, {X: 1}, var=1), pg.CLG(Y, {0: XY["Y"], 1: XY["Y"]}, [A])],
        [pg.LinearGaussian(Y, {X: 1.02}, sd=1), pg.LinearGaussian(Y, sd=1)],
    ),
    "logistic": (
        pg.Logistic(A, {X: 2}, 1),
        {},
        [pg.Softmax(A, {0: {X: -2}}, {0: -1})],
        [pg.Logistic(A, {X: 2.1}, 1)],
    ),
    "threshold": (
        pg.Threshold(A, X, 25),
        {},
        [pg.Threshold(A, X, [25.0])],
        [pg.Threshold(A, X, 25.2), pg.Threshold(A, Y, 25)],
    ),
    "network": (
        AB,
        {},
        [
            BA,
            AB.with_cpds(GATE),
            AB.fit(pd.DataFrame({"A": [0, 0, 1, 1], "B": [0, 1, 0, 1]}), weights=[72, 8, 4, 16]),
        ],
        [AB.do(A=1), pg.Network([AB["A"]]), XY],
    ),
    "gaussian network": (XY, {}, [YX], [XY.with_parameters({"Y.sd": 2}), AB]),
    "mixture": (
        coins((0.3, 0.2), (0.7, 0.8)),
        {},
        [coins((0.7, 0.8), (0.3, 0.2))],
        [coins((0.7, 0.2), (0.3, 0.8)), pg.Mixture(pg.Binomial(2), 2), coins((1, 0.62))],
    ),
    "sem": (
        pg.SEM("a -> b; b <-> c"),
        {},
        [pg.SEM("c <-> b; b <- a")],
        [pg.SEM("b -> a; b <-> c"), pg.SEM("a -> b -> c")],
    ),
    "type": (pg.NoisyOr, {}, [GATE], [GATE.to_table(), 0.5]),
    "int type": (int, {}, [3, 3.0], [3.5, "3", True]),
    "interval": (pg.Interval(0, 1), {}, [0, Fraction(1, 2)], [1.1, x, float("nan")]),
    "function": (
        lambda a, b: a + b,
        {"inputs": [(1, 2), (2, 2)]},
        [lambda a, b: b + a],
        [lambda a, b: a * b, [3, 4], lambda a, b: None],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_right_answers_pass_and_wrong_ones_get_the_hint(name):
    expected, options, right, wrong = CASES[name]
    for answer in [*right, *[expected] * (name not in ("type", "int type", "interval"))]:
        assert pg.expect(answer, expected, **options)
        if "inputs" not in options:  # as the grader gets them
            sent, kept = json.loads(json.dumps([meaning(answer), Expectation.of(expected, **options)]))
            assert not Expectation(*kept).fault(sent)
    hints = r"Think\.|no answer yet|should be a function" + "|is close" * (name == "number")
    for answer in [*wrong, ..., object()]:
        with pytest.raises(pg.CheckFailed, match=hints):
            pg.expect(answer, expected, "Think.", **options)


@given(st.integers(1000, 9999), st.integers(-12, 4), st.sampled_from([ROUND_HALF_UP, ROUND_HALF_DOWN]))
def test_three_figures_pass_whichever_way_a_tie_is_rounded(digits, power, rounding):
    for exact in (Decimal(digits).scaleb(power), Decimal(digits // 10 * 10 + 5).scaleb(power)):
        assert pg.expect(float(Context(3, rounding).plus(exact)), float(exact))
        with pytest.raises(pg.CheckFailed):
            pg.expect(float(exact) * 1.03, float(exact))


def test_a_known_mistake_has_its_own_hint():
    with pytest.raises(pg.CheckFailed, match=r"^The leak\.$"):
        pg.expect(0.875, 0.8875, "Think.", mistakes={0.875: "The leak."})


@pytest.mark.parametrize(
    "expected, options",
    [
        (None, {}),
        (len, {}),
        (object(), {}),
        (1, {"up_to": "sign"}),
        (1, {"tolerance": -1}),
        ([], {"inputs": []}),
    ],
)
def test_a_check_that_could_not_work_is_refused(expected, options):
    with pytest.raises(pg.ModelError):
        pg.expect(1, expected, **options)


@pytest.mark.parametrize(
    "answer, expected, hint",
    [
        (0.89, 0.8875, "three significant figures"),
        (0.88, 0.8875, "Think"),
        (1 - sympy.Symbol("l"), 1 - sympy.Symbol("leak"), "and not l"),
        (None, 0.5, "must return"),
    ],
)
def test_a_slip_of_the_pen_is_not_taken_for_a_wrong_method(answer, expected, hint):
    with pytest.raises(pg.CheckFailed, match=hint):
        pg.expect(answer, expected, "Think.")
