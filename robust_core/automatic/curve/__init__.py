"""The automatic curve: a Gaussian process on the rows that follow it."""

from robust_core.automatic.curve.model import CurveFit, fit_curve

__all__ = ["CurveFit", "fit_curve"]
