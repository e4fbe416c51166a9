"""The parts of a column's model, against sums, closed forms and refits."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from robust_core import check
from robust_core.checking.faults.slips import slips
from robust_core.checking.model.digits import Digits, places
from robust_core.checking.model.marginal import Marginal
from robust_core.checking.model.mixture import mixture_shares
from robust_core.checking.model.noise import Noise


def test_places_agree_with_the_written_digits():
    texts = ["128.4", "-0.00632", "1200", "7", "999.999", "1000", "0.1", "53117.3"]
    first, last = places(np.array(texts, float))
    assert first == pytest.approx([100, 0.001, 1000, 1, 100, 1000, 0.1, 10000])
    assert last == pytest.approx([0.1, 0.00001, 100, 1, 0.001, 1000, 0.1, 0.1])


def test_mixture_shares_are_those_that_made_the_data():
    rng = np.random.default_rng(0)
    x = np.where(rng.random(20_000) < 0.3, rng.normal(3, 1, 20_000), rng.normal(0, 1, 20_000))
    likelihoods = np.array([stats.norm.pdf(x, 3), stats.norm.pdf(x)])
    assert mixture_shares(likelihoods, np.ones(len(x)), 0.1) == pytest.approx([0.3, 0.7], abs=0.01)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(200, 20, 500).round(),
        lambda rng: rng.lognormal(4, 0.5, 500).round(),
        lambda rng: rng.poisson(6, 500) + 1.0,
        lambda rng: (rng.normal(100, 15, 500) / 10).round() * 10 + (rng.random(500) < 0.3),
    ],
    ids=["Gaussian", "skewed", "counts", "heaped"],
)
def test_the_chances_of_all_whole_numbers_sum_to_one(draw):
    marginal = Marginal.fit(draw(np.random.default_rng(0)))
    total = marginal.chances(marginal.place(np.arange(-500.0, 3_000))).mass.sum()
    assert total == pytest.approx(1, abs=0.12)


def test_a_value_does_not_vouch_for_itself():
    values = np.append(np.random.default_rng(0).normal(200, 20, 300).round(), 310)
    with_it, without = Marginal.fit(values), Marginal.fit(values[:-1])
    held_out = with_it.chances(with_it.placed, held_out=True).mass[-1]
    refitted = without.chances(without.place(values[-1:])).mass[0]
    assert 0.2 < held_out / refitted < 5
    assert with_it.chances(with_it.placed).mass[-1] > 5 * held_out


@pytest.mark.parametrize("freedom", [3, 50])
def test_the_noise_learns_its_tail(freedom):
    truth = stats.t(freedom)
    noise = Noise.fit(truth.rvs(20_000, random_state=0), np.ones(20_000))
    at = np.array([-3.0, -1, 0.2, 2])
    assert noise.density(at) == pytest.approx(truth.pdf(at), rel=0.2)
    assert noise.quantiles(np.array([0.025, 0.975])) == pytest.approx(
        truth.interval(0.95), rel=0.08
    )


@pytest.mark.parametrize(
    ("written", "cause", "right"),
    [
        (428.6, "has two digits swapped", 248.6),
        (248.6, "has two digits swapped", 284.6),
        (-748.6, "has a wrong digit", -248.6),
        (2448.6, "has a digit twice", 248.6),
        (2.486, "is 100 times too small", 248.6),
        (548.1, "looks like pounds instead of kilograms", 248.6),
    ],
)
def test_each_slip_lists_the_right_value(written, cause, right):
    digits = Digits.fit(np.random.default_rng(0).uniform(100, 400, 200).round(1), 100)
    offered = [
        value
        for faults, values, chances in slips("kg", digits, np.array([written]))
        for fault, value, chance in zip(faults, values[:, 0], chances[:, 0], strict=True)
        if fault.cause == cause and chance > 0
    ]
    assert pytest.approx(right) in offered


@pytest.mark.parametrize("rows", [300, 9_000])
def test_the_expected_range_holds_most_right_values(rows):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 10, rows).round(2)
    frame = pd.DataFrame({"x": x, "y": (x**1.5 * rng.lognormal(3, 0.1, rows)).round(1)})
    checker = check(frame).weighing.checker
    others = checker.predictors.rows(np.arange(rows))
    low, _, high = checker.models[1].forecast(others, np.zeros((2, rows))).expected()
    assert 0.92 < np.mean((low <= frame["y"]) & (frame["y"] <= high)) < 0.98
    assert np.median(high / low) == pytest.approx(np.exp(2 * 1.96 * 0.1), rel=0.05)
