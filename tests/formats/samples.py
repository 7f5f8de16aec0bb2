"""One small network, typed by hand in each format, and one model of every kind."""

import io
from fractions import Fraction

import numpy as np
import pandas as pd
import sympy

import pgmnb as pg
from tests.kinds import EXAMPLES, under_priors

A, B, C = pg.Discrete("A", ["lo", "très"]), pg.Discrete("B", ["x", "y", "z"]), pg.Discrete("C", ["yes", "no"])
YES = {
    ("lo", "x"): 0.1,
    ("lo", "y"): 0.2,
    ("lo", "z"): 0.3,
    ("très", "x"): 0.4,
    ("très", "y"): 0.5,
    ("très", "z"): 0.75,
}
ROWS = {key: [p, round(1 - p, 2)] for key, p in YES.items()}
SMALL = pg.Network([pg.Table(A, [0.25, 0.75]), pg.Table(B, [0.5, 0.3, 0.2]), pg.Table(C, ROWS, [A, B])])
FLAT = "0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6 0.5 0.5 0.75 0.25"

TEXTS = {
    "bif": """// a comment { with a brace
network "n" { property "a; b" ; }
variable "A" { type discrete[2] { "lo" "très" }; }
variable B { property x = 1
  type discrete [ 3 ] { x, y, z }; }
variable C { type discrete [ 2 ] { yes, no }; }
probability ( C | A, B ) { table 0.1 0.2 0.3 0.4 0.5 0.75 0.9 0.8 0.7 0.6 0.5 0.25; }
probability ( "A" ) { default 0.25 0.75; }
probability ( B ) { table 0.5, 0.3, 0.2; }
""",
    "xml": f"""<?xml version="1.0"?>
<!DOCTYPE BIF [ <!ELEMENT BIF ( NETWORK )*> ]>
<BIF VERSION="0.3" xmlns="urn:bif"><NETWORK><NAME>n</NAME>
<VARIABLE TYPE="nature"><NAME>A</NAME><OUTCOME>lo</OUTCOME><OUTCOME>très</OUTCOME></VARIABLE>
<VARIABLE><NAME>B</NAME><OUTCOME>'\\'x\\''</OUTCOME><OUTCOME> y </OUTCOME><OUTCOME>z</OUTCOME></VARIABLE>
<VARIABLE><NAME>C</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME><PROPERTY/></VARIABLE>
<DEFINITION><FOR>A</FOR><TABLE>0.25 0.75</TABLE></DEFINITION>
<DEFINITION><FOR>B</FOR><TABLE>0.5 0.3 <!-- and --> 0.2</TABLE></DEFINITION>
<DEFINITION><FOR>C</FOR><GIVEN>A</GIVEN><GIVEN>B</GIVEN><TABLE>{FLAT}</TABLE></DEFINITION>
</NETWORK></BIF>
""",
    "xdsl": f"""<?xml version="1.0" encoding="ISO-8859-1"?>
<smile version="1.0" id="n"><nodes>
<cpt id="A"><state id="lo" /><state id="très" /><probabilities>0.25 0.75</probabilities></cpt>
<cpt id="B"><state id="x" /><state id="y" /><state id="z" /><probabilities>0.5 0.3 0.2</probabilities></cpt>
<cpt id="C"><state id="yes" /><state id="no" /><parents>A B</parents><probabilities>{FLAT}</probabilities></cpt>
</nodes></smile>
""",
    "net": """net { HR_Desc = "50% of \\"them\\"; { }"; }
node A { states = ("lo" "très"); label = "C:\\\\"; }
discrete node B { states = (x y z); }
node C { states = ("yes" "no"); }
potential ( A | ) { data = ( 0.25 0.75 ); }
potential (B) { data = ( 5e-1 0.3 0.2 ); experience = 10; }
potential (C | A B) { data = (((0.1 0.9) (0.2 0.8) (0.3 0.7))  % A=lo
  ((0.4 0.6) (0.5 0.5) (0.75 0.25))); }
""",
    "dne": """// ~->[DNET-1]->~
bnet N {
visual V1 { nodefont = font {shape= "Arial"; size= 9;}; };
node TITLE { kind = CONSTANT; discrete = FALSE; parents = (); title = "A \\
  note"; };
node A { kind = NATURE; states = (lo, très); parents = (); probs = (0.25); };
node B { numstates = 3; statetitles = ("x", "y", "z"); probs = (0.5, 0.3, 0.2); visual V1 { height = 1; }; };
node C { states = (yes, no); parents = (A, B);
  probs = (0.1, 0.9, 0.2, 0.8, 0.3, 0.7,  // lo
           0.4, 0.6, 0.5, 0.5, 0.75, 0.25); belief = (1, 0); };
};
""",
}
UAI = f"BAYES\n3\n2 3 2\n3\n1 0\n1 1\n3 0 1 2\n\n2 0.25 0.75\n3 0.5 0.3 0.2\n12 {FLAT}\n"


def saved(model, form="json"):
    pg.save(model, file := io.StringIO(), format=form)
    return file.getvalue()


def models():
    t, (X, Y, Z), (D, E) = sympy.Symbol("t", positive=True), map(pg.Continuous, "XYZ"), map(pg.binary, "DE")
    odd = pg.Discrete(
        'hair "len" $x$', [(0, (1, "a")), "très\nlong", 2.5, True, Fraction(1, 3), np.inf, 10**30]
    )
    cut = pg.Discrete("cut", pd.cut([1, 5], 2).categories)
    cases = {
        1: pg.LinearGaussian(Y, {Z: 2}, sd=0),
        0: pg.LinearGaussian(Y, {X: -1 / 3}, intercept=1e-9, var=2),
    }
    heater = pg.examples.heater()
    sem = pg.SEM(
        'f -> a, b, "c d"; a <-> b; alone', hidden="f", fixed={"f -> a": 1}, tied=[["f -> c d", "f -> b"]]
    )
    found = {name: cpd for name, (cpd, _) in EXAMPLES.items() if name != "own kind"}
    return found | {
        "odd states": pg.Network(
            [pg.Table(odd), pg.Table(cut), pg.Table(pg.Discrete("On", ["ab", "c"], on="ab"), 0.1)]
        ),
        "fractions": under_priors(pg.NoisyOr(D, {E: Fraction(4, 5)}, Fraction(1, 7))).hide("E"),
        "symbols": pg.Network([pg.Table(D, t**2 / 3), pg.Logistic(E, {D: sympy.log(t)}, 0.5)]),
        "hybrid": pg.Network(
            [
                pg.Table(D, 0.3),
                pg.LinearGaussian(X, sd=1),
                pg.LinearGaussian(Z, {X: 0.1}, var=3),
                pg.CLG(Y, cases, [D]),
                pg.Threshold(B, Y, [-1, 2]),
                pg.Logistic(E, {X: 1.5, B: {"z": 1}}),
            ]
        ),
        "reordered max": pg.NoisyMax(B, {D: [0.1, 0.2, 0.7]}, order=["z", "x", "y"]).to_ici(),
        "logistic as ici": EXAMPLES["logistic"][0].to_ici(),
        "leaf only": pg.Tree(D, 0.5, [E]),
        "machine": pg.examples.espresso_machine(),
        "opened": pg.examples.espresso_machine().opened(),
        "component": heater,
        "binomial": pg.Binomial(3, Fraction(1, 4), name="Heads"),
        "mixture": pg.Mixture(pg.Independence(A, 3), 2).at_random(0),
        "unset mixture": pg.Mixture(pg.Binomial(2), 2).with_parameters({"1.theta": t}),
        "network family": pg.Mixture(pg.family(SMALL, hidden="A"), 2),
        "mapped family": pg.family([[t / (2 + t), 1 / (2 + t)], [0, 1 / (2 + t)]], domains={t: (0, np.inf)}),
        "sem": sem.with_parameters({"f -> b": 0.5, "1 -> a": 2.0, "a <-> b": t}),
        "projected sem": pg.SEM("u -> a, b; a -> b", hidden="u").project(),
    }
