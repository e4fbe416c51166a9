"""What the noise is like: its shape, how its spread varies, and whether a log scale would help."""

from robust_core.automatic.noise.model import Noise, learn_noise

__all__ = ["Noise", "learn_noise"]
