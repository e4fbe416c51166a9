"""What the noise is like: its shape, how its spread varies, and whether a log scale would help."""

from robust_core.automatic.noise.learning import Learnt, in_data_units, learn_noise
from robust_core.automatic.noise.model import Noise

__all__ = ["Learnt", "Noise", "in_data_units", "learn_noise"]
