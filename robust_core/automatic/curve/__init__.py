"""The automatic curve: a Gaussian process on the rows that follow it.

Each layer calls the next: `model` (any number of rows), `precision` (nearly noise-free data),
`detached` (rows beyond a gap), `search` (rival accounts, from `start`), `candidate` (one account),
`evidence` (its tuning) and `basis` (its features).
"""

from robust_core.automatic.curve.model import CurveFit, fit_curve

__all__ = ["CurveFit", "fit_curve"]
