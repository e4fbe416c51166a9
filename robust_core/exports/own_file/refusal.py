"""What the user is told when their own file cannot take a change."""

from robust_core.errors import InputError


def refusal(cause: str) -> InputError:
    """The cause, and the way out."""
    return InputError(f"{cause}. Take the cleaned table instead.")
