import pickle

import numpy as np
import pytest

from robust_core import InputError
from robust_core.objective.losses import ABSOLUTE, HUBER, LOSSES, SQUARED, get_loss

VARIATIONAL = [loss for loss in LOSSES.values() if not loss.convex]
each_variational_loss = pytest.mark.parametrize("loss", VARIATIONAL, ids=lambda loss: loss.name)
R = np.linspace(-6, 6, 97)

TEXTBOOK = {
    "clipped_l2": np.minimum(R**2, 1),
    "clipped_l1": np.minimum(abs(R), 1),
    "geman_mcclure": R**2 / (1 + R**2),
    "geman_reynolds": abs(R) / (1 + abs(R)),
    "leclerc": 1 - np.exp(-(R**2)),
    "tukey": np.where(R**2 < 3, 1 - (1 - R**2 / 3) ** 3, 1),
    "cauchy": np.log(1 + R**2),
    "l2": R**2,
    "l1": abs(R),
    "huber": np.where(abs(R) < 1, R**2, 2 * abs(R) - 1),
}


@pytest.mark.parametrize("name", TEXTBOOK)
def test_rho_is_the_textbook_loss(name):
    assert LOSSES[name].rho(R) == pytest.approx(TEXTBOOK[name])


@each_variational_loss
def test_rho_is_the_lower_envelope_of_its_variational_form(loss):
    eta = np.linspace(0, 1, 4_001) ** 2
    envelope = (np.outer(loss.base(R), eta) + loss.psi(eta)).min(axis=1)
    assert loss.rho(R) == pytest.approx(envelope, abs=1e-5)


@each_variational_loss
def test_the_weight_attains_the_envelope_for_any_term(loss):
    t = np.linspace(-3, 30, 100)
    assert loss.eta(t) * t + loss.psi(loss.eta(t)) == pytest.approx(loss.g(t))


@each_variational_loss
def test_the_derivatives_of_psi_match_finite_differences(loss):
    eta, h = np.linspace(0.05, 0.95, 19), 1e-6
    slope = (loss.psi(eta + h) - loss.psi(eta - h)) / (2 * h)
    curvature = (loss.psi_slope(eta + h) - loss.psi_slope(eta - h)) / (2 * h)
    assert loss.psi_slope(eta) == pytest.approx(slope, abs=1e-6)
    assert loss.penalty.curvature(eta) == pytest.approx(curvature, abs=1e-5)


@pytest.mark.parametrize("base", [SQUARED, ABSOLUTE, HUBER], ids=lambda base: base.name)
def test_a_base_loss_is_the_conjugate_of_its_conjugate(base):
    nu = np.linspace(-1, 1, 4_001) * min(base.lipschitz, 15)
    assert base(R) == pytest.approx((np.outer(R, nu) - base.conjugate(nu)).max(axis=1), abs=1e-5)


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("huber", 1.345),
        ("tukey", 4.685 / np.sqrt(3)),
        ("cauchy", 2.385),
        ("leclerc", 2.985),
        ("clipped_l2", 2.795),
    ],
)
def test_tuning_gives_the_published_constants_for_95_percent_efficiency(name, published):
    assert LOSSES[name].tuning == pytest.approx(published, abs=2e-3)


@pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)
def test_weights_fall_from_one_and_stay_within_bounds(loss):
    weights = loss.weight(np.linspace(0, 50, 200))
    assert weights[0] == 1
    assert (np.diff(weights) <= 0).all()
    assert weights[-1] >= 0


def test_losses_know_their_kind():
    convex = {name for name, loss in LOSSES.items() if loss.no_relaxation}
    assert convex == {"l2", "l1", "huber"}
    assert LOSSES["tukey"].bounded
    assert not any(LOSSES[name].bounded for name in [*convex, "cauchy", "trimmed"])


def test_a_loss_survives_pickling():
    assert pickle.loads(pickle.dumps(LOSSES["tukey"])) is LOSSES["tukey"]


def test_an_unknown_loss_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"'hubber'.*huber"):
        get_loss("hubber")
