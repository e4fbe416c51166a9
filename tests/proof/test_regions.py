"""Every bound lies below the function that it stands for, everywhere in its region."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robust_core.objective.losses import ABSOLUTE, HUBER, SQUARED
from robust_core.proof import frontier, rows
from robust_core.proof.boxes import Boxes
from robust_core.proof.frontier import Frontier
from robust_core.proof.minorants import parabola_below
from robust_core.proof.rows import Rows
from tests.proof.problems import NONCONVEX, awkward_problems, contaminated

UNTRIMMED = [name for name in NONCONVEX if name != "trimmed"]


@pytest.mark.parametrize("base", [SQUARED, ABSOLUTE, HUBER], ids=lambda base: base.name)
def test_parabolas_lie_below_the_clipped_loss_at_every_magnitude(base):
    random = np.random.default_rng(0)
    cap, size, reach = 10 ** random.uniform(-4, 4, (3, 20_000))
    size[::10] = 0
    variance = reach**2 * 10 ** random.uniform(-3, 0.3, len(reach))
    value, slope, curvature = parabola_below(base, cap, size, reach, variance)
    move = np.linspace(-1, 1, 101)[:, None] * reach
    excess = value + slope * move + curvature * move**2 - np.minimum(base(size + move), cap)
    assert (excess <= 1e-9 * cap).all()


def test_a_parabola_is_far_tighter_than_the_chord_for_a_row_off_the_fit():
    cap, size, reach, variance = np.array([[1.0], [5.0], [8.0], [9.0]])
    value, _, curvature = parabola_below(SQUARED, cap, size, reach, variance)
    chord_on_average = (size**2 + variance) / (size + reach) ** 2
    assert value + curvature * variance > 3 * chord_on_average


@settings(max_examples=150)
@given(awkward_problems(rows=(1, 30), coefficients=(1, 11)), st.integers(0, 99))
def test_no_fit_in_a_box_is_below_its_bound(problem, seed):
    random = np.random.default_rng(seed)
    count = problem.features.shape[1]
    fit = problem.refit(np.ones(len(problem.y)))
    boxes = Boxes(problem, fit, 0.999 * problem.value(fit))
    centres = fit @ boxes.axes + 10 ** random.uniform(-4, 1, (8, 1)) * random.normal(
        size=(8, count)
    )
    halves = 10 ** random.uniform(-4, 1, (8, 1)) * random.uniform(0.2, 1, (8, count))
    bounds = boxes.bound(np.stack([centres - halves, centres + halves], axis=1)).lower
    places = random.uniform(-2, 2, (30, count)).clip(-1, 1)  # half of them on a face
    for centre, half, bound in zip(centres, halves, bounds, strict=True):
        least = min(problem.value(boxes.axes @ (centre + half * place)) for place in places)
        assert bound <= least * (1 + 1e-9)


@pytest.mark.parametrize("loss", NONCONVEX)
def test_nothing_outside_the_first_box_is_good_enough(loss):
    problem, theta = contaminated(20, 2, loss)
    enough = 0.999 * problem.value(theta)
    boxes = Boxes(problem, theta, enough)
    angles = np.linspace(0, 2 * np.pi, 200)
    circle = boxes.root[1, 0] * np.column_stack([np.cos(angles), np.sin(angles)])
    assert min(map(problem.value, circle)) >= boxes.outside >= enough * (1 - 1e-12)


@pytest.mark.parametrize("steps", [0, 2, 14])
@given(problem=awkward_problems(UNTRIMMED, coefficients=(7, 9)))
def test_ranges_of_rows_give_true_bounds_however_early_their_solver_stops(steps, problem):
    random = np.random.default_rng(0)
    fits = [problem.refit(random.random(len(problem.y)) ** 4) for _ in range(5)]
    terms = np.array([problem.terms(theta) for theta in fits])
    regions = np.stack([terms * random.random(terms.shape), terms * 1.5 + 1e-9], axis=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rows, "_NEWTON_STEPS", steps)
        bounds = Rows(problem).bound(regions).lower
    assert (bounds <= np.array([problem.value(theta) for theta in fits]) * (1 + 1e-9)).all()


def test_a_full_frontier_dives_and_still_closes_every_region(monkeypatch):
    problem, theta = contaminated(60, 5)
    enough = 0.999 * problem.value(theta)

    def most_bytes():
        boxes = Boxes(problem, theta, enough)
        boxes.batch = 8
        open_regions = Frontier(boxes)
        sizes = []
        for _ in itertools.takewhile(lambda _: not open_regions.exhausted, range(20_000)):
            open_regions.advance(enough)
            sizes.append(open_regions.bytes)
        assert open_regions.lower >= enough
        return max(sizes)

    unlimited = most_bytes()
    monkeypatch.setattr(frontier, "MAX_BYTES", 2_000)
    assert most_bytes() < unlimited / 2
