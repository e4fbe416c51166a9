"""The lesson's claims, checked on what its picture computes."""

import numpy as np
import pytest

from robust_core.teaching.lessons import (
    masking,
)


@pytest.fixture(scope="module")
def intrusions():
    return masking.compute().intrusions


def test_residual_weights_alone_never_see_the_intruders(intrusions):
    for each in intrusions:
        assert each.by_residual.eta_[-each.intruders :].mean() > 0.7
        assert each.by_residual.predict([[0]]) < -2.5


def test_leverage_weights_catch_a_few_and_not_many(intrusions):
    caught = [each.caught for each in intrusions]
    assert caught[0] and not caught[-1] and caught == sorted(caught, reverse=True)
    for each in intrusions:
        assert each.gm.predict([[0]]) == pytest.approx(0 if each.caught else -3, abs=0.6)


def test_the_leverage_is_the_formula_shown(intrusions):
    each = intrusions[3]
    n = len(each.x)
    centring = np.eye(n) - 1 / n
    K = centring @ np.exp(-each.gm.gamma * np.subtract.outer(each.x, each.x) ** 2) @ centring
    hat = K @ np.linalg.inv(K + each.gm.reg * np.eye(n)) + 1 / n
    assert each.leverage == pytest.approx(hat.diagonal()[-each.intruders :].mean())


def test_a_group_shares_out_its_leverage_until_it_is_masked(intrusions):
    for each in intrusions:
        assert each.leverage == pytest.approx(1 / (each.intruders + each.gm.reg), rel=0.15)
    assert intrusions[0].leverage > intrusions[0].cutoff
    assert intrusions[-1].leverage < intrusions[-1].cutoff


def test_trusted_points_unmask_the_group_and_a_straight_line_sees_nothing(intrusions):
    for each in intrusions:
        assert each.against_trusted > 3 * each.cutoff
        assert each.for_a_line == pytest.approx(1 / len(each.x), rel=0.02)  # the least possible
