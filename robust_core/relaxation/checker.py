"""Recheck a certificate of R1 with NumPy alone: `python checker.py certificate.json`.

This file shares no code with the solver, on purpose, and runs on its own.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

G: dict[str, Callable[[np.ndarray], np.ndarray]] = {  # for t ≥ 0; below that, g(t) = t
    "clipped_l2": lambda t: np.minimum(t, 1),
    "clipped_l1": lambda t: np.minimum(t, 1),
    "geman_mcclure": lambda t: t / (1 + t),
    "geman_reynolds": lambda t: t / (1 + t),
    "leclerc": lambda t: 1 - np.exp(-t),
    "tukey": lambda t: 1 - (1 - np.minimum(t, 3) / 3) ** 3,
    "cauchy": lambda t: np.log(1 + t),
}
# Each base loss's conjugate is (first number) · ν², where |ν| ≤ (second number).
CONJUGATES = {"squared": (0.25, np.inf), "absolute": (0.0, 1.0), "huber": (0.25, 2.0)}


def recheck(certificate: str | bytes, g: Callable[[np.ndarray], np.ndarray] | None = None) -> float:
    """The bound that a certificate proves, to compare with its "r1". `g` is for other losses."""
    given = json.loads(certificate)
    features, y, v, nu, b = (
        np.array(given[key]) for key in ("features", "y", "weights", "nu", "b")
    )
    curvature, limit = CONJUGATES[given["base"]]
    if np.abs(nu).max() > limit:
        raise ValueError("The certificate is not valid: ν exceeds the slope of the base loss.")

    t = y / given["scale"] * nu - curvature * nu**2 + b
    if given["keep"] is None:
        total = v @ ((g or G[given["loss"]])(np.maximum(t, 0)) + np.minimum(t, 0))
    else:
        order = np.argsort(t)
        kept = np.minimum(np.cumsum(v[order]), v.sum() * given["keep"] / len(v))
        total = np.diff(kept, prepend=0) @ t[order]

    # √V (AAᵀ + (b1ᵀ + 1bᵀ)/2) √V = U J Uᵀ has the nonzero eigenvalues of R J Rᵀ, where U = QR.
    A = nu[:, None] * features / given["scale"] / np.sqrt(2 * given["lam"])
    R = np.linalg.qr(np.sqrt(v)[:, None] * np.column_stack([A, b, np.ones(len(b))])).R
    J = np.eye(R.shape[1])
    J[-2:, -2:] = [[0, 0.5], [0.5, 0]]
    return max(0.0, float(total - max(0, np.linalg.eigvalsh(R @ J @ R.T)[-1])))


if __name__ == "__main__":
    print("The objective is at least", recheck(Path(sys.argv[1]).read_bytes()))
