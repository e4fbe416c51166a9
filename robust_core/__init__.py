"""Robust regression: which rows are wrong, why, and what the fit is without them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from robust_core.checking import Rule, check
    from robust_core.datasets import generate, load_example
    from robust_core.diagnosis import Decision, diagnose
    from robust_core.errors import InputError
    from robust_core.estimators.gm import KernelGMRegressor
    from robust_core.estimators.robust import RobustRegressor
    from robust_core.estimators.variational import VariationalRegressor
    from robust_core.leverage import kernel_leverage
    from robust_core.tables import read_table

__all__ = [
    "Decision",
    "InputError",
    "KernelGMRegressor",
    "RobustRegressor",
    "Rule",
    "VariationalRegressor",
    "check",
    "diagnose",
    "generate",
    "kernel_leverage",
    "load_example",
    "read_table",
]

# Names load on first use, so that `robust-core --help` does not wait for scikit-learn.
_HOMES = {
    "Decision": "diagnosis",
    "InputError": "errors",
    "KernelGMRegressor": "estimators.gm",
    "RobustRegressor": "estimators.robust",
    "Rule": "checking",
    "VariationalRegressor": "estimators.variational",
    "check": "checking",
    "diagnose": "diagnosis",
    "generate": "datasets",
    "kernel_leverage": "leverage",
    "load_example": "datasets",
    "read_table": "tables",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
