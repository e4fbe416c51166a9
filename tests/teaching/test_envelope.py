"""The lesson's claims, checked on what its picture computes."""

import numpy as np
import pytest

from robust_core.teaching.lessons import (
    envelope,
)


def test_the_weight_shown_is_the_cheapest_and_its_bill_is_the_loss():
    result, etas = envelope.compute(), np.linspace(0, 1, 2_001) ** 2
    for r, eta in zip(result.residuals, result.weights, strict=True):
        bills = etas * r**2 + (np.sqrt(etas) - 1) ** 2
        assert eta == pytest.approx(etas[bills.argmin()], abs=1e-3)
        assert envelope.bill(eta, r) == pytest.approx(r**2 / (1 + r**2))


def test_a_larger_residual_counts_for_less():
    assert (np.diff(envelope.compute().weights) < 0).all()
