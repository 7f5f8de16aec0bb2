"""One example of each discrete kind, beside its textbook formula for P(child | parents)."""

import itertools
import math

import pgmnb as pg

A, B, C, D, E, F, Y = map(pg.binary, "ABCDEFY")
L = pg.binary("L", off="low", on="high")
S = pg.Discrete("S", ["sun", "cloud", "rain"])
G = pg.Discrete("G", ["none", "mild", "bad"])
N = pg.Discrete("N", [0, 1, 2, 3])


class Majority(pg.CPD):
    """A student's own kind."""

    def __init__(self, child, parents, slip):
        super().__init__(child, parents, slip=pg.Parameter(slip, pg.Interval(0, 1)))

    def conditional(self, *votes):
        slip = self.parameters["slip"].value
        return 1 - slip if 2 * sum(votes) > len(votes) else slip


def on(p):
    return [1.0 - p, float(p)]


def sure(variable, state):
    return [float(s == state) for s in variable.states]


def softmax(*scores):
    return [math.exp(score) / sum(map(math.exp, scores)) for score in scores]


def maximum(*rows):
    result = [0, 0, 0]
    for draws in itertools.product(range(3), repeat=len(rows)):
        result[max(draws)] += math.prod(row[draw] for row, draw in zip(rows, draws))
    return result


def parity_diagram(variables, child=Y):
    even, odd = pg.leaf(0.1, "even"), pg.leaf(0.8, "odd")
    for variable in reversed(variables):
        even, odd = pg.split(variable, {0: even, 1: odd}), pg.split(variable, {0: odd, 1: even})
    return pg.Diagram(child, even)


def decision_list(variables, child=Y):
    rest = 0.05
    for i, variable in reversed(list(enumerate(variables))):
        rest = pg.split(variable, {1: 0.9 / (i + 1), 0: rest})
    return pg.Tree(child, rest)


def first_on(*states):
    return on(0.9 / (states.index(1) + 1) if 1 in states else 0.05)


def votes(a, b):
    pa, pb = 0.1 + 0.6 * a, 0.2 + 0.7 * b
    return on(0.05 * (1 - pa) * (1 - pb) + 0.3 * (pa + pb - 2 * pa * pb) + 0.9 * pa * pb)


ZA, ZB, H = map(pg.binary, ["ZA", "ZB", "H"])
NOISE = [pg.Table(ZA, {0: 0.1, 1: 0.7}, [A]), pg.Table(ZB, {0: 0.2, 1: 0.9}, [B])]
ROWS = {(0, 0): 0.1, (0, 1): 0.2, (1, 0): 0.7, (1, 1): 0.9}
MILD, BAD, LEAK, QUIET = [0.5, 0.4, 0.1], [0.1, 0.3, 0.6], [0.9, 0.08, 0.02], [1, 0, 0]
SIX = [A, B, C, D, E, F]

EXAMPLES = {
    "table": (pg.Table(Y, ROWS, [A, B]), lambda a, b: on(ROWS[a, b])),
    "root": (pg.Table(S, {"rain": 0.2, "sun": 0.5, "cloud": 0.3}), lambda: [0.5, 0.3, 0.2]),
    "function": (
        pg.Deterministic(L, [S, A], lambda s, a: "high" if s == "sun" and a else "low"),
        lambda s, a: on(s == "sun" and a),
    ),
    "or": (pg.Deterministic(Y, [A, L, C], "or"), lambda a, l, c: on(a or l == "high" or c)),
    "and": (pg.Deterministic(L, [A, B, C], "and"), lambda a, b, c: on(a and b and c)),
    "xor": (pg.Deterministic(Y, [A, B, C], "xor"), lambda a, b, c: on(a ^ b ^ c)),
    "count": (pg.Deterministic(N, [A, L, C], "count"), lambda a, l, c: sure(N, a + (l == "high") + c)),
    "sum": (pg.Deterministic(N, [A, B, C], "sum"), lambda *xs: sure(N, sum(xs))),
    "max": (pg.Deterministic(N.renamed("M"), [A, N, C], "max"), lambda *xs: sure(N, max(xs))),
    "min": (
        pg.Deterministic(G, [G.renamed(name) for name in "PQR"], "min"),
        lambda *xs: sure(G, min(xs, key=G.states.index)),
    ),
    "tree": (
        pg.Tree(G, pg.split(S, {("sun", "cloud"): pg.split(A, {0: LEAK, 1: MILD}), ...: BAD})),
        lambda s, a: BAD if s == "rain" else MILD if a else LEAK,
    ),
    "wide tree": (decision_list(SIX), first_on),
    "rules": (
        pg.Rules(Y, [({A: 0}, 0.2), ({A: 1, S: {"sun", "rain"}}, 0.9), ({S: "cloud", A: 1}, 0.6)]),
        lambda a, s: on(0.2 if not a else 0.6 if s == "cloud" else 0.9),
    ),
    "wide rules": (decision_list(SIX).to_rules(), first_on),
    "diagram": (parity_diagram([A, B, C]), lambda *xs: on(0.8 if sum(xs) % 2 else 0.1)),
    "wide diagram": (parity_diagram([*SIX, H]), lambda *xs: on(0.8 if sum(xs) % 2 else 0.1)),
    "partition": (
        pg.Partition(Y, [A, N], lambda a, n: a == n, {True: 0.9, False: 0.3}),
        lambda a, n: on(0.9 if a == n else 0.3),
    ),
    "counting partition": (
        pg.Partition(Y, [A, B, C], "count", {n: 0.1 + 0.2 * n for n in range(4)}),
        lambda *xs: on(0.1 + 0.2 * sum(xs)),
    ),
    "noisy-or": (
        pg.NoisyOr(L, {A: 0.8, B: 0.9, S: {"cloud": 0.1, "rain": 0.5}}, leak=0.1),
        lambda a, b, s: on(1 - 0.9 * 0.2**a * 0.1**b * {"sun": 1, "cloud": 0.9, "rain": 0.5}[s]),
    ),
    "noisy-and": (
        pg.NoisyAnd(Y, {A: 0.8, L: 0.6}, leak=0.1),
        lambda a, l: on(0.9 * 0.2 ** (1 - a) * 0.4 ** (l == "low")),
    ),
    "noisy-max": (
        pg.NoisyMax(G, {A: MILD, S: {"cloud": MILD, "rain": BAD}}, leak=LEAK),
        lambda a, s: maximum(LEAK, MILD if a else QUIET, {"sun": QUIET, "cloud": MILD, "rain": BAD}[s]),
    ),
    "logistic": (
        pg.Logistic(L, {A: 2.0, S: {"cloud": -1, "rain": 0.5}}, bias=-0.5),
        lambda a, s: softmax(0, -0.5 + 2 * a - (s == "cloud") + 0.5 * (s == "rain")),
    ),
    "softmax": (
        pg.Softmax(G, {"mild": {A: 1, B: -1}, "bad": {A: 2}}, bias={"mild": 0.3, "bad": -1}),
        lambda a, b: softmax(0, 0.3 + a - b, 2 * a - 1),
    ),
    "ici": (pg.ICI(Y, NOISE, "sum", {0: 0.05, 1: 0.3, 2: 0.9}), votes),
    "ici with own operation": (pg.ICI(Y, NOISE, lambda x, y: x + y, lambda z: [0.05, 0.3, 0.9][z]), votes),
    "encapsulated": (
        pg.Encapsulated(
            Y,
            [A, B],
            [pg.Encapsulated(H, [A], [NOISE[0], pg.NoisyOr(H, {ZA: 0.5}, 0.2)]), pg.Table(Y, ROWS, [H, B])],
        ),
        lambda a, b: on(ROWS[1, b] + (ROWS[0, b] - ROWS[1, b]) * 0.8 * (1 - 0.5 * (0.1 + 0.6 * a))),
    ),
    "own kind": (Majority(Y, [A, B, C], 0.1), lambda *xs: on(0.9 if sum(xs) > 1 else 0.1)),
}


def under_priors(cpd):
    """The CPD below independent, uneven parents."""
    weights = {p: [code + 2 + i % 2 for code in range(p.size)] for i, p in enumerate(cpd.parents)}
    return pg.Network([*(pg.Table(p, [w / sum(ws) for w in ws]) for p, ws in weights.items()), cpd])
