"""Each mistake gets an error that names the thing, and says what is allowed."""

import pytest
from pytest import approx, raises

import pgmnb as pg
from pgmnb.core import limits
from tests.kinds import NOISE, ROWS, A, B, C, L, N, S, Y

MISTAKES = [
    (
        lambda: pg.Network([pg.NoisyOr(A, {C: 1}), pg.NoisyOr(B, {A: 1}), pg.NoisyOr(C, {B: 1})]),
        "cycle: A → B → C → A",
    ),
    (
        lambda: pg.Network([pg.Table(pg.binary("rain"), 0.5), pg.NoisyOr(B, {pg.binary("Rain"): 1})]),
        "Rain is a parent of B, but has no CPD. Did you mean 'rain'",
    ),
    (lambda: pg.Network([pg.Table(A, 0.5), pg.Table(A, 0.2)]), "A has two CPDs"),
    (
        lambda: pg.Network([pg.Table(A, 0.5), pg.NoisyOr(B, {pg.binary("A", "x", "y"): 1})]),
        "Two variables are named A",
    ),
    (lambda: pg.Network([A]), "made of CPDs"),
    (lambda: pg.Network(pg.Table(A, 0.5)), "list of CPDs"),
    (lambda: pg.Network([]), "at least one"),
    (
        lambda: pg.Table(Y, {(0, 0): 0.1, (0, 1): 0.2, (1, 1): 0.9}, [A, B]),
        r"lacks the row P\(Y \| A=1, B=0\)",
    ),
    (lambda: pg.Table(Y, {0: [0.5, 0.6], 1: 0.5}, [A]), r"P\(Y \| A=0\) must sum to 1.* sums to 1.1"),
    (lambda: pg.Table(Y, {0: float("nan"), 1: 0.5}, [A]), r"A=0\) must be a finite number"),
    (lambda: pg.Table(Y, [-0.5, 1.5]), r"must be in \[0, 1\]"),
    (lambda: pg.Table(Y, "0.5"), "one number for each of 0, 1"),
    (lambda: pg.Table(Y, {0: 0.1, 1: 0.8}), r"add parents=\["),
    (lambda: pg.Table(Y, [0.1, 0.8], [A]), "not by position"),
    (lambda: pg.Table(Y, {0: 0.1, 1: 0.8}, [A, B]), "one state for each of A, B"),
    (lambda: pg.Table(Y, {"sunn": 0.1}, [S]), "Did you mean 'sun'"),
    (lambda: pg.Table(S, 0.3), "one number for each of sun, cloud, rain"),
    (lambda: pg.Table(pg.Discrete("T", ["TRUE", "FALSE"]), 0.3), "which state of T is on"),
    (lambda: pg.Table("A", 0.3), "needs variables"),
    (lambda: pg.Table(A, None, [A]), "its own parent"),
    (lambda: pg.Table(A, None, [B, B]), "parent B twice"),
    (lambda: pg.Table(A, ROWS, {B, C}), "in order"),
    (lambda: pg.Table.from_array(Y, [A], [[0.5, 0.5], [0.2, 0.2]]), r"A=1\) must sum"),
    (lambda: pg.Discrete("D", [1, "1"]), "state twice"),
    (lambda: pg.Discrete("D", 3), "must be a list"),
    (lambda: pg.NoisyOr(Y, {A: 1.2}), "strength of A on Y"),
    (lambda: pg.NoisyOr(Y, {S: 0.5}), "which state of S is on"),
    (lambda: pg.NoisyMax(S, {A: [1, 0, 0]}, order=["sun"]), "each state of S once"),
    (lambda: pg.Deterministic(Y, [A, B], lambda a, b: a + b), "fails at A=1, B=1: Y has no state 2"),
    (lambda: pg.Deterministic(Y, [A, B], lambda a: a), "TypeError"),
    (lambda: pg.Deterministic(Y, [A, B], "sum"), "can be 2"),
    (lambda: pg.Deterministic(Y, [A, B], "OR"), "Did you mean 'or'"),
    (lambda: pg.Deterministic(N, [L], "sum"), "needs numbers"),
    (lambda: pg.split(S, {"sun": 0.5}), "no branch for 'cloud', 'rain'"),
    (lambda: pg.split(S, {"sun": 0.5, ("sun", "rain"): 0.1, ...: 0}), "two branches for 'sun'"),
    (lambda: pg.Tree(Y, pg.split(A, {0: 0.1, 1: pg.split(A, {0: 0.2, 1: 0.3})})), "cannot be reached"),
    (
        lambda: pg.Rules(Y, [({A: 0}, 0.2), ({A: 1, S: {"sun", "rain"}}, 0.9)]),
        "No rule for Y covers A=1, S=cloud",
    ),
    (
        lambda: pg.Rules(Y, [({A: 0}, 0.2), ({B: 1}, 0.9), ({A: 1, B: 0}, 0)]),
        "Rules 1 and 2 for Y both cover A=0, B=1",
    ),
    (lambda: pg.Partition(Y, [A, B], "or", {0: 0.1, 1: 0.5, 2: 0.9}), "block"),
    (lambda: pg.Logistic(S, {A: 1}), "Softmax"),
    (lambda: pg.Logistic(Y, {S: 1}), "a weight for each"),
    (lambda: pg.ICI(Y, NOISE, lambda a, b: a - b, lambda z: 0.5), "not commutative"),
    (lambda: pg.ICI(Y, NOISE, lambda a, b: 1 - a * b), "not associative"),
    (lambda: pg.Encapsulated(Y, [A], [pg.NoisyOr(Y, {B: 1})]), "B is a parent of Y, but has no CPD"),
    (lambda: pg.Encapsulated(Y, [A], [pg.Table(A, 0.5), pg.NoisyOr(Y, {A: 1})]), "input A cannot have a CPD"),
    (lambda: pg.examples.asia().given(Smokr="yes"), "no variable 'Smokr'. Did you mean 'Smoker'"),
    (lambda: pg.examples.asia().given(Smoker="Yes"), "Did you mean 'yes'.*'no', 'yes'"),
    (lambda: pg.examples.asia().given({"Smoker": "no"}, Smoker="yes"), "given twice"),
    (lambda: pg.examples.asia().given("Smoker"), "keywords"),
    (lambda: pg.examples.asia().given({pg.binary("Smoker"): 1}), "differs"),
    (lambda: pg.examples.asia().given(Smoker=pg.likelihood([0, 0])), "zero in every state"),
    (lambda: pg.examples.asia().do(Smoker="maybe"), "no state 'maybe'"),
    (lambda: pg.examples.professor().with_parameters({"L.leek": 0.1}), "Did you mean 'L.leak'"),
    (lambda: pg.examples.professor()["L"].given(Q=1), "needs a value for F"),
    (lambda: pg.set_memory_limit("lots"), "8 GB"),
]


@pytest.mark.parametrize(("mistake", "message"), MISTAKES, ids=[message for _, message in MISTAKES])
def test_mistakes_are_named(mistake, message):
    with raises(pg.ModelError, match=message):
        mistake()


def test_a_table_of_forty_parents_is_refused_at_once():
    parents = [pg.binary(f"X{i}") for i in range(40)]
    for make in (lambda: pg.Table(Y, {}, parents), pg.NoisyOr(Y, dict.fromkeys(parents, 0.5)).to_table):
        with raises(pg.TooLarge, match=r"2\^40 rows.*NoisyOr.*Tree"):
            make()


def test_parent_order_does_not_matter():
    for table in (pg.Table(Y, ROWS, [A, B]), pg.Table(Y, {(b, a): p for (a, b), p in ROWS.items()}, [B, A])):
        network = pg.Network([pg.Table(A, 0.5), pg.Table(B, 0.5), table])
        assert network.given(A=1, B=0)["Y"][1] == approx(0.7) == table.given(A=1, B=0)[1]


def test_a_state_is_never_an_index():
    network = pg.Network([pg.Table(pg.Discrete("D", [1, 2, 3]), [1 / 3] * 3)])
    assert list(network.given(D=1)["D"].probabilities) == [1, 0, 0]
    with raises(pg.ModelError, match="states are 1, 2, 3"):
        network.given(D=0)


def test_which_noisy_or():
    assert pg.NoisyOr(Y, {A: 0.8, B: 0.9}, leak=0.1).given(A=1, B=1)[1] == approx(0.982)
    assert pg.NoisyOr(Y, {A: 0, B: 1}).table[..., 1].tolist() == [[0, 1], [0, 1]]
    assert pg.NoisyOr(Y, {A: 1e-13}, leak=1e-13).given(A=1)[1] == approx(2e-13, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("line", "folder", "cap", "stat"),
    [
        ("0::/pod/box", "pod", "memory.max", "anon"),
        ("4:memory:/gone", "memory", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_a_containers_limit_is_found(tmp_path, line, folder, cap, stat):
    (tmp_path / "cgroup").write_text(f"3:cpu:/\n{line}\n")
    (tmp_path / folder).mkdir()
    (tmp_path / folder / cap).write_text("2000\n")
    (tmp_path / folder / "memory.stat").write_text(f"file 900\n{stat} 500\n")
    assert list(limits.container_headroom(tmp_path / "cgroup", tmp_path)) == [1500]


def test_a_hubs_limit_sets_the_default(monkeypatch):
    monkeypatch.setenv("MEM_LIMIT", str(2 * 10**9))
    assert pg.memory_limit() < 1.4e9
