"""Fits against closed forms, planted parameters, a general optimiser and row-by-row inference."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from pytest import approx, raises
from scipy import optimize, stats

import pgmnb as pg
from pgmnb.learning import batches
from tests.kinds import EXAMPLES, ROWS, A, B, C, S, Y, under_priors
from tests.oracle import random_hybrid, random_network, seeds

X, Z, W = map(pg.Continuous, "XZW")
H = pg.binary("H")
LG = pg.LinearGaussian


def with_gaps(frame, share, seed=0):
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < share)


def scrambled(network, seed=0):
    rng = np.random.default_rng(seed)
    return network.with_parameters({name: p.domain.random(rng) for name, p in network.parameters.items()})


def assert_sound(fit, data):
    assert fit.converged and fit.log_likelihood == approx(fit.model.log_likelihood(data), rel=1e-9)
    assert np.all(np.diff(fit.history) >= 0) and fit.history[-1] == approx(fit.log_likelihood)


@pytest.mark.parametrize("share", [0, 0.2])
@pytest.mark.parametrize("name", EXAMPLES)
def test_every_kind_keeps_its_kind_and_is_recovered(name, share):
    cpd = EXAMPLES[name][0]
    truth = under_priors(cpd)
    data = with_gaps(truth.sample(20_000, 1), share)
    fit = scrambled(truth).fit(data, restarts=3 if cpd.inside else None)
    assert_sound(fit, data)
    assert type(fit.model[cpd.child]) is type(cpd) and fit.log_likelihood >= truth.log_likelihood(data) - 1e-6
    assert abs(fit.model[cpd.child].table - cpd.table).max() < 0.1 and not fit.uninformed


@pytest.mark.parametrize("make", [random_network, random_hybrid])
@settings(max_examples=25)
@given(seed=seeds)
def test_batches_match_one_row_at_a_time(make, seed):
    network = make(np.random.default_rng(seed))
    data = with_gaps(network.sample(7, seed), 0.4, seed).iloc[:, 1:]
    data.iloc[:, 0] = network.sample(7, seed).iloc[:, 1]
    table, total = network.posteriors(data, list(network.variables)), 0
    for label, row in data.iterrows():
        posterior = network.given(row.dropna())
        total += posterior.log_evidence
        assert table.loc[label].to_dict() == approx(posterior.marginals().to_pandas().to_dict(), abs=1e-7)
    assert network.log_likelihood(data, hidden=next(iter(network.variables))) == approx(total)


def test_counts_weights_priors_and_parent_order():
    data = pd.DataFrame({"Y": [1, 0, 1, 0], "B": [0, 0, 1, 1], "A": [1, 1, 0, 0], "n": [7, 3, 2, 8]})
    for parents in ([A, B], [B, A]):
        start = pg.Network([pg.Table(A), pg.Table(B), pg.Table(Y, dict.fromkeys(ROWS, 0.4), parents)])
        fit = start.fit(data, weights="n")
        assert fit.model["Y"].given(A=1, B=0)[1] == approx(0.7) and fit.model["Y"].given(A=0, B=0)[1] == 0.4
    assert fit.uninformed == ("Y.p[B=0, A=0]", "Y.p[B=1, A=1]") and "Y.p[B=0, A=0]" in repr(fit)
    assert fit.model == start.fit(data.loc[data.index.repeat(data.n)]).model
    assert (fit.n, fit.n_parameters, fit.bic) == (20, 6, approx(6 * math.log(20) - 2 * fit.log_likelihood))
    assert start.fit(data, weights=data.n, prior={"Y": 1}).model["Y"].given(A=1, B=0)[1] == approx(8 / 12)


def test_fixed_parameters_stay():
    truth = pg.examples.professor(0.1)
    data = truth.sample(5000, 0)
    fit = truth.fit(data, fixed=["L.leak", "Q"])
    assert (fit.model.parameters["L.leak"], fit.model["Q"], fit.n_parameters) == (
        truth.parameters["L.leak"],
        truth["Q"],
        3,
    )
    with raises(pg.ImpossibleEvidence, match=r"Row \d+ is impossible.*Q=0, F=0, L=high"):
        pg.examples.professor().fit(data, fixed="L.leak")
    assert pg.examples.professor().fit(data).model.parameters["L.leak"].value == approx(0.1, abs=0.02)
    assert pg.examples.professor().log_likelihood(data) == -math.inf


def test_em_reaches_what_a_general_optimiser_does(ab):
    data = with_gaps(ab.sample(300, 0), 0.3)
    best = optimize.minimize(
        lambda p: -ab.with_parameters(dict(zip(ab.parameters, p))).log_likelihood(data),
        [0.5] * 3,
        bounds=[(0.01, 0.99)] * 3,
    )
    assert [p.value for p in ab.fit(data).model.parameters.values()] == approx(best.x, abs=1e-4)


def test_chunks_do_not_change_the_fit(monkeypatch):
    network = pg.examples.asia()
    data = with_gaps(network.sample(3000, 0), 0.3)
    whole = network.fit(data, max_iter=2)
    monkeypatch.setattr(batches, "_CHUNK_ENTRIES", 5000)
    assert network.fit(data, max_iter=2).history == approx(whole.history) and not whole.converged
    assert "NOT converged" in repr(whole) and "Not converged" in whole._repr_html_()


def test_rows_far_below_the_smallest_float():
    items = [
        pg.Table(pg.binary(f"X{i}"), {0: 0.01, 1: 0.02} if i < 200 else {0: 0.02, 1: 0.01}, [H])
        for i in range(400)
    ]
    network, data = (
        pg.Network([pg.Table(H, 0.5), *items], hidden="H"),
        {cpd.child.name: [1, 0] for cpd in items},
    )
    assert network.posteriors(data).to_numpy() == approx(0.5)
    assert network.log_likelihood(data, weights=[1, 0]) == approx(-1703.44, abs=0.01)


def test_hidden_node_likelihood(ab):
    assert ab.log_likelihood(pd.DataFrame({"B": [1]}), hidden=["A"]) == approx(math.log(0.24))
    with raises(pg.ModelError, match=r"no column 'A'.*hidden=\['A'\]"):
        ab.fit(pd.DataFrame({"B": [1]}))


def test_symmetry_is_broken_and_classes_come_in_one_order():
    items = [pg.Table(v, {0: a, 1: b}, [H]) for v, a, b in zip((A, B, C), (0.1, 0.2, 0.15), (0.9, 0.8, 0.7))]
    truth = pg.Network([pg.Table(H, 0.3), *items])
    data = truth.given().joint(A, B, C).to_pandas().reset_index()
    uniform = pg.Network(pg.Table(cpd.child, parents=cpd.parents) for cpd in truth)
    for seed in range(4):
        fit = uniform.fit(data, hidden="H", weights=1000 * data.probability, seed=seed, restarts=1 + seed)
        assert [p.value for p in fit.model.parameters.values()] == approx(
            [p.value for p in truth.parameters.values()], abs=1e-3
        )
        assert fit.n_parameters == 7
    meaningful = uniform.with_parameters({"A.p[H=0]": 0.8, "A.p[H=1]": 0.2})
    assert meaningful.fit(data, hidden="H", weights=1000 * data.probability).model.prob(H=1) == approx(
        0.7, abs=1e-3
    )


def test_what_missing_values_leave_uninformed(ab):
    fit = ab.fit(pd.DataFrame({"A": [0, 0, 1, 1, None], "B": [0, 1, None, None, None]}))
    assert fit.uninformed == ("B.p[A=1]",) and fit.model.parameters["B.p[A=1]"].value == 0.8
    assert fit.n == 4 and "1 row with no value" in repr(fit)
    assert ab.fit({"A": [0, 1]}, hidden="B").uninformed == ("B.p[A=0]", "B.p[A=1]")


@pytest.mark.parametrize(("origin", "unit"), [(0, 1), (1e9, 1), (0, 1e-9)])
def test_a_linear_gaussian_is_least_squares_in_any_units(origin, unit):
    rng = np.random.default_rng(0)
    x = rng.normal(size=500)
    z = 1 + 2 * x + rng.normal(size=500)
    line, data = stats.linregress(x, z), {"X": origin + unit * x, "Z": z}
    fit = pg.Network([LG(X, sd=1), LG(Z, {X: 0}, var=1)]).fit(data)
    assert fit.model.parameters["Z.weight[X]"].value * unit == approx(line.slope)
    assert fit.model.parameters["Z.var"].value == approx(np.var(z - line.slope * x)) and not fit.remarks
    assert_sound(fit, data)


def test_a_fixed_intercept_and_collinear_parents():
    x = np.arange(1.0, 9)
    z = 3 + x + np.sin(x)
    through_origin = pg.Network([LG(X, sd=1), LG(Z, {X: 0}, sd=1)]).fit({"X": x, "Z": z}, fixed="Z.intercept")
    assert through_origin.model.parameters["Z.weight[X]"].value == approx(x @ z / (x @ x))
    twice = pg.Network([LG(X, sd=1), LG(W, sd=1), LG(Z, {X: 0, W: 0}, sd=1)]).fit(
        {"X": x, "W": 2 * x, "Z": z}
    )
    assert twice.uninformed == ("Z.weight[X]", "Z.weight[W]")


def test_gaussian_em_has_andersons_closed_form():
    data = pg.Network([LG(X, sd=1), LG(Z, {X: 2}, intercept=1, sd=1)]).sample(400, 0)
    data.loc[data.Z > 2, "X"] = None
    line = stats.linregress(data.dropna().Z, data.dropna().X)
    fit = pg.Network([LG(X, sd=1), LG(Z, {X: 0}, sd=1)]).fit(data)
    assert fit.model.given()["X"].mean == approx(line.intercept + line.slope * data.Z.mean(), abs=1e-5)
    assert_sound(fit, data)


@pytest.mark.parametrize("hidden", [(), "Way"])
def test_a_clg_is_recovered_with_gaps(hidden):
    truth = pg.examples.commute()
    data = with_gaps(truth.sample(4000, 0), 0.15)
    fit = pg.learn("Way, Distance -> Minutes", data, hidden={"Way": 2} if hidden else ())
    assert_sound(fit, data)
    assert sorted(fit.model["Minutes"].linear_form.weights.ravel()) == approx([2, 3], abs=0.25)
    assert fit.log_likelihood > truth.log_likelihood(data, hidden=hidden)


def test_a_collapsing_variance_is_avoided_or_named():
    mixture = pg.Network([pg.Table(H), pg.CLG(X, dict.fromkeys([0, 1], LG(X, sd=1)), [H])])
    data = {"X": [*np.linspace(-2, 2, 30), 50.0]}
    fit = mixture.fit(data, hidden="H")
    assert math.isfinite(fit.log_likelihood) and ("collapsed" in repr(fit)) == (
        fit.model["X"].linear_form.sds.min() < 0.01
    )
    assert "collapsed" in repr(mixture.fit({**data, "H": [0] * 30 + [1]}))
    assert mixture.fit(data, hidden="H", prior=1).model["X"].linear_form.sds.min() > 1


def test_logistic_regression_and_separation():
    start = pg.Network([LG(X, sd=1), pg.Logistic(Y, {X: 0})])
    data = start.with_parameters({"Y.weight[X]": 2, "Y.bias": -1}).sample(500, 0)
    best = optimize.minimize(
        lambda w: np.logaddexp(0, (1 - 2 * data.Y) * (w[0] * data.X + w[1])).sum(), [0, 0]
    )
    fit = start.fit(data)
    assert [p.value for p in fit.model["Y"].parameters.values()] == approx(
        best.x, abs=1e-4
    ) and not fit.remarks
    assert start.fit(data.assign(X=1e6 + 1000 * data.X)).model.parameters["Y.weight[X]"].value == approx(
        best.x[0] / 1000, rel=1e-4
    )
    split = data.assign(Y=data.X > 0)
    assert (
        "Perfect separation" in repr(start.fit(split)) and start.fit(split).model["Y"].given(X=0.1)[1] > 0.99
    )
    assert not start.fit(split, prior=1).remarks
    with raises(pg.ModelError, match="Y is a discrete child of X"):
        start.fit(with_gaps(data, 0.1))
    assert start.posteriors({"X": [None], "Y": [1]}).iloc[0, 0] == approx(0)


def test_a_threshold_goes_between_its_states():
    start = pg.Network([LG(X, sd=1), pg.Threshold(S, X, [0, 1])])
    assert list(start.fit({"X": [3, 4, 6, 10], "S": ["sun", "sun", "cloud", "rain"]}).model["S"].cuts) == [
        5,
        8,
    ]
    with raises(pg.ImpossibleEvidence, match="No threshold fits"):
        start.fit({"X": [3, 4], "S": ["rain", "sun"]})


def test_trees_are_learned_from_data():
    hiring = pg.examples.hiring()
    fit = pg.learn("Letter, SAT, Applied -> Job", hiring.sample(5000, 0), kinds={"Job": pg.Tree})
    assert fit.model["Job"].n_parameters == 4 and fit.model.independent(
        "Job", "Letter", context={"SAT": "high"}
    )
    parity = under_priors(
        pg.Partition(Y, [A, B, S], lambda a, b, s: a ^ b, {0: 0.1, 1: 0.9})
    ).with_parameters({"A.p": 0.5, "B.p": 0.5})
    tree = pg.learn("A, B, S -> Y", parity.sample(3000, 0), kinds={"Y": pg.Tree}).model["Y"]
    assert tree.n_parameters == 4 and tree.spurious_parents({}) == {"S"}


def test_learning_from_a_graph_in_any_form():
    network = pg.examples.professor(0.1)
    data = network.sample(3000, 0)
    fits = [
        pg.learn(graph, data)
        for graph in ("Q -> L <- F", "Q -> L\nF → L;", network.edges, network.to_networkx())
    ]
    assert all(fit.model == fits[0].model for fit in fits)
    noisy = pg.learn("Q, F -> L", data, kinds={"L": pg.NoisyOr}, variables=[network.variables["L"]])
    assert noisy.log_likelihood == approx(network.fit(data).log_likelihood) and noisy.bic < fits[0].bic
    for text in ("Q -> -> L", "Q <-> L", "Q ->", '"Q -> L'):
        with raises(pg.ModelError, match="graph's text"):
            pg.learn(text, data)


def test_an_interrupt_leaves_everything_usable(ab, monkeypatch):
    data = with_gaps(ab.sample(200, 0), 0.3)
    before, expected = data.copy(), ab.fit(data).model

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, raises(KeyboardInterrupt):
        patch.setattr(batches.Shared, "absorb", interrupt)
        ab.fit(data)
    assert data.equals(before) and ab.fit(data).model == expected


@pytest.mark.parametrize("n", [30, 400, 2000])
def test_separation_is_named_at_any_size_and_only_then(n):
    for seed in range(5):
        x, noise = np.random.default_rng(seed).normal(size=(2, n))
        assert "Perfect separation" in repr(pg.learn("X -> C", {"X": x, "C": x > 0.3}))
        assert not pg.learn("X -> C", {"X": x, "C": x + noise > 0.3}).notes
        partly = {"X": x, "D": np.arange(n) < 8, "C": (noise > 0) | (np.arange(n) < 8)}
        assert "weight[D]" in repr(pg.learn("X, D -> C", partly))


def test_weights_are_frequencies_under_a_prior_too():
    data = pd.DataFrame({"X": [0.5, 1.5, 100.5], "w": [100, 100, 1]})
    weighted, repeated = (
        pg.learn("X", data, weights="w", prior=5),
        pg.learn("X", data.loc[data.index.repeat(data.w)], prior=5),
    )
    assert weighted.model.given()["X"].sd == approx(repeated.model.given()["X"].sd)
    with raises(pg.ModelError, match="discrete child of X"):
        pg.learn("X -> A, B", {"A": [0, 1, 1], "B": [0, 1, 1]}, hidden=[X])
