"""The first paper's estimator: relax, round and re-optimise, with a checkable lower bound."""

from robust_core.relaxation.certificate import Relaxation
from robust_core.relaxation.checker import recheck
from robust_core.relaxation.solution import METHODS, SOLVERS, Bounds, Solution, solve

__all__ = ["METHODS", "SOLVERS", "Bounds", "Relaxation", "Solution", "recheck", "solve"]
