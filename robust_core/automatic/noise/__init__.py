"""What the noise is like: its shape, how its spread varies, and whether a log scale would help."""

from robust_core.automatic.noise.learning import Learnt, learn_noise
from robust_core.automatic.noise.model import Noise

__all__ = ["Learnt", "Noise", "learn_noise"]
