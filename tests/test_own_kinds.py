"""The mistakes that people make in a first CPD of their own, and priors on one."""

import pandas as pd
import pytest

import pgmnb as pg

A, Y = pg.binary("A"), pg.binary("Y")


class Copy(pg.CPD):
    def __init__(self, slip):
        super().__init__(Y, [A], slip=pg.Parameter(slip, pg.Interval(0, 1)))

    def conditional(self, a):
        return abs(a - self.parameters["slip"].value)


class Forgetful(Copy):
    def __init__(self, slip):
        super().__init__(slip)
        self.keep = 1 - slip

    def conditional(self, a):
        return self.keep if a else 1 - self.keep


def test_a_kind_that_ignores_its_parameters_is_refused():
    with pytest.raises(pg.ModelError, match=r"never reads self\.parameters"):
        Forgetful(0.4).with_parameters({"slip": 0.1})


def test_a_bare_number_or_size_is_named():
    with pytest.raises(pg.ModelError, match=r"pg\.Parameter\(value, domain\)"):
        pg.CPD(Y, [A], slip=0.4)
    with pytest.raises(pg.ModelError, match="takes the states"):
        pg.Simplex(3)


@pytest.mark.parametrize("prior", [0, 3])
def test_a_prior_adds_counts_to_a_probability(prior):
    rows = pd.DataFrame({"A": [0, 1] * 5, "Y": [1, 1] + [0, 1] * 4})
    fit = pg.Network([pg.Table(A, 0.5), Copy(0.4)]).fit(rows, prior=prior)
    assert fit.model.parameters["Y.slip"].value == pytest.approx((1 + prior) / (10 + 2 * prior), abs=1e-5)
