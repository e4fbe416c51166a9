"""Linear algebra on one thread.

NumPy and SciPy each bring their own BLAS, whose idle threads spin. A solver that alternates
between the two, on matrices too small to share out, can run fifty times slower than on one thread.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)  # finding the loaded libraries takes milliseconds


@contextmanager
def one_thread() -> Iterator[None]:
    """A context, or as `@one_thread()` a decorator."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield
