"""Samples against exact frequencies, and standard errors against the errors that really occur."""

import numpy as np
import pytest
from hypothesis import given, settings
from pytest import approx, raises

import pgmnb as pg
from tests.kinds import EXAMPLES, Y, under_priors
from tests.oracle import enumerate_joint, random_evidence, random_network, seeds, sum_onto, weighed


def assert_frequencies(frame, weights, names):
    expected, n = sum_onto(weights, names), len(frame)
    counts, total = frame.value_counts(names).to_dict(), sum(expected.values())
    for key, p in expected.items():
        assert abs(counts.get(key, 0) - n * p / total) <= 5.5 * (n * p / total) ** 0.5 + 3 * (p > 0)


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_kind_samples_its_distribution(name):
    network = under_priors(EXAMPLES[name][0])
    assert_frequencies(network.sample(20_000, seed=0), enumerate_joint(network), list(network.variables))


@settings(max_examples=30)
@given(seeds)
def test_posterior_samples_are_exact(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng)
    evidence = random_evidence(rng, network)
    weights = weighed(enumerate_joint(network), evidence)
    if not any(p for _, p in weights):
        with raises(pg.ImpossibleEvidence):
            network.given(evidence).sample(5)
        return
    assert_frequencies(network.given(evidence).sample(20_000, rng), weights, list(network.variables))


def test_seeds_types_and_wide_parents():
    network = pg.examples.professor()
    assert network.sample(50, 1).equals(network.sample(50, 1)) and not network.sample(50, 1).equals(
        network.sample(50, 2)
    )
    assert network.sample(5).dtypes.astype(str).tolist() == ["int64", "int64", "category"]
    wide = under_priors(pg.NoisyOr(Y, {pg.binary(f"X{i}"): 0.005 for i in range(200)}))
    assert wide.sample(20_000, 0)["Y"].mean() == approx(wide.prob(Y=1), abs=0.015)
    for n in (0, 2.5, "many"):
        with raises(pg.ModelError, match="whole number"):
            network.sample(n)
    with raises(pg.TooLarge):
        network.sample(10**13)


def test_standard_errors_are_the_size_of_the_errors():
    posterior = pg.examples.asia().given({"X-ray": "yes", "Breathless": pg.likelihood([0.2, 0.9])})
    estimates = [posterior.estimate(4000, seed) for seed in range(150)]
    for pairs, truth in [
        ([(e["Cancer"]["yes"], e["Cancer"].se[1]) for e in estimates], posterior["Cancer"]["yes"]),
        ([(e.log_evidence, e.log_evidence.se) for e in estimates], posterior.log_evidence),
        (
            [(p, p.se) for e in estimates for p in [e.prob(Smoker="yes", Either="no")]],
            posterior.prob(Smoker="yes", Either="no"),
        ),
    ]:
        scores = np.array([(value - truth) / se for value, se in pairs])
        assert abs(scores.mean()) < 0.3 and 0.8 < scores.std() < 1.2
    assert (
        "Approximate" in estimates[0]._repr_html_()
        and "±" in repr(estimates[0])
        and "±" in estimates[0].to_svg()
    )


def test_collapsed_weights_are_not_an_answer():
    with raises(pg.TooLarge, match="collapsed"):
        pg.examples.vehicle(30).given({f"Z{t}": t for t in range(1, 31)}).estimate(10_000, 0)
    with raises(pg.TooLarge, match="impossible or very unlikely"):
        pg.examples.professor().given(Q=0, F=0, L="high").estimate(1000, 0)
    with raises(pg.ModelError, match=r"estimate\(\)"):
        pg.examples.commute().given(Minutes=20).sample(5)
