"""Data to try things on: the textbook examples, and generated data that keeps its truth."""

from robust_core.datasets.contamination import CONTAMINATIONS
from robust_core.datasets.dataset import Dataset
from robust_core.datasets.examples import EXAMPLES, load_example
from robust_core.datasets.generator import Sample, generate
from robust_core.datasets.shapes import SHAPES

__all__ = ["CONTAMINATIONS", "EXAMPLES", "SHAPES", "Dataset", "Sample", "generate", "load_example"]
