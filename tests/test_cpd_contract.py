"""What every discrete kind of CPD must do."""

import itertools
import pickle
from xml.etree import ElementTree

import numpy as np
import pytest
from pytest import approx, raises

import pgmnb as pg
from tests.kinds import EXAMPLES, under_priors
from tests.oracle import configurations, enumerate_joint, sum_onto, weighed


@pytest.fixture(params=EXAMPLES)
def name(request):
    return request.param


@pytest.fixture
def cpd(name):
    return EXAMPLES[name][0]


def at_random(cpd, seed=0):
    rng = np.random.default_rng(seed)
    return cpd.with_parameters({name: p.domain.random(rng) for name, p in cpd.parameters.items()})


def test_rows_follow_the_formula(name, cpd):
    table = cpd.to_table()
    for row in configurations(cpd.parents):
        expected = approx(EXAMPLES[name][1](*row.values()))
        assert list(cpd.given(dict(reversed(row.items()))).probabilities) == expected
        assert list(table.given(row).probabilities) == expected


@pytest.mark.parametrize("seen", [0, 1, 2])
def test_inference_matches_enumeration(cpd, seen):
    network = under_priors(at_random(cpd))
    joint = enumerate_joint(network)
    for evidence in configurations([cpd.child, *cpd.parents[-1:]][:seen]):
        weights = weighed(joint, evidence)
        if not (total := sum(p for _, p in weights)):
            with raises(pg.ImpossibleEvidence):
                network.given(evidence).marginals()
            continue
        for _ in range(3):  # the first query, and then the compiled plan
            for variable, found in network.given(evidence).marginals().items():
                assert dict(found) == approx(
                    {s: p / total for (s,), p in sum_onto(weights, [variable]).items()}
                )


def test_spurious_parents_make_no_difference_for_any_numbers(cpd):
    cpd = at_random(cpd)
    for known in itertools.chain(*(itertools.combinations(cpd.parents, size) for size in (0, 1, 2))):
        for context in configurations(known):
            spurious, seen = cpd.spurious_parents(context), {}
            for row in configurations(p for p in cpd.parents if p not in known) if spurious else ():
                found = list(cpd.given(row | context).probabilities)
                assert found == approx(
                    seen.setdefault(tuple(v for k, v in row.items() if k not in spurious), found)
                )


def test_parameters_round_trip_and_leave_the_original_alone(cpd):
    before = {name: p.value for name, p in cpd.parameters.items()}
    changed = at_random(cpd)
    assert type(changed) is type(cpd) and (changed == cpd) == (not before)
    assert {name: p.value for name, p in cpd.parameters.items()} == before
    assert changed.with_parameters(before).table == approx(cpd.table)
    assert cpd.n_parameters == sum(p.domain.dimension for p in cpd.parameters.values())


def test_every_parameter_matters(cpd):
    start, other = at_random(cpd, 1), at_random(cpd, 2)
    for name, parameter in other.parameters.items():
        assert abs(start.with_parameters({name: parameter.value}).table - start.table).max() > 1e-6


def test_bad_names_and_values_are_refused(cpd):
    with raises(pg.ModelError, match="no parameter 'nonsense'"):
        cpd.with_parameters({"nonsense": 0.5})
    with raises(pg.ModelError, match="no parent 'nonsense'"):
        cpd.given(nonsense=1)
    for name in cpd.parameters:
        with raises(pg.ModelError):
            cpd.with_parameters({name: float("nan")})
    with raises(AttributeError):
        cpd.child = pg.binary("other")


def test_renaming_keeps_the_meaning(cpd):
    copy = cpd.renamed({name: f"new {name}" for name in cpd.scope})
    assert copy.scope == tuple(f"new {name}" for name in cpd.scope)
    assert copy.table == approx(cpd.table)
    ours, theirs = (list(under_priors(c).given()[c.child].probabilities) for c in (copy, cpd))
    assert ours == approx(theirs)


@pytest.mark.parametrize("form", ["to_tree", "to_rules", "to_diagram", "to_partition"])
def test_conversions_keep_the_meaning(cpd, form):
    converted = getattr(cpd, form)()
    assert type(converted).__name__.lower() == form[3:] and converted.parents == cpd.parents
    assert converted.table == approx(cpd.table, abs=1e-13)
    assert abs(getattr(cpd, form)(0.15).table - cpd.table).max() <= 0.15 + 1e-12


def test_it_displays_and_explores(cpd):
    assert cpd.child.name in cpd._repr_html_() and cpd.child.name in repr(cpd) and " at 0x" not in repr(cpd)
    assert ElementTree.fromstring(cpd.to_svg()).get("aria-label")
    assert b"<svg" in cpd.to_graphviz().pipe("svg")
    explorer, target = pg.explore(cpd), at_random(cpd)
    assert [group["name"] for group in explorer._frame["groups"]] == list(cpd.parameters)
    for name, parameter in target.parameters.items():
        explorer.set(name, parameter.value)
    assert explorer.model.table == approx(target.table)


def test_it_pickles(name, cpd):
    network = under_priors(cpd)
    network.given().marginals()
    copy = pickle.loads(pickle.dumps(network))
    assert copy == network and dict(copy.given()[cpd.child]) == approx(dict(network.given()[cpd.child]))
