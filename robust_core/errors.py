"""How the core refuses bad input."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The input cannot be used, and the message tells the user why. Any other error is a bug."""


@contextmanager
def checking_input() -> Iterator[None]:
    """Around a library's own input check, whose `ValueError` is a refusal too."""
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from error
