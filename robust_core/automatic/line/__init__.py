"""The search for a straight line or plane."""

from robust_core.automatic.line.model import LineFit, fit_line

__all__ = ["LineFit", "fit_line"]
