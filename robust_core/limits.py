"""The largest inputs we accept. docs/limits.md explains them."""

from robust_core.errors import InputError

MEGABYTE = 2**20

MAX_FILE_BYTES = 500 * MEGABYTE  # keep server.maxUploadSize in .streamlit/config.toml the same
MAX_UNPACKED_BYTES = 1_000 * MEGABYTE
MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000
MAX_LEVELS = 200  # of one category used as a feature
MAX_FEATURES = 500  # once each category is spread over its indicator columns
MAX_STUDY_FITS = 20_000
MAX_STUDY_ROWS = 100_000  # in one data set of a study


def check_limit(amount: int, limit: int, what: str) -> None:
    """Refuse an `amount` of `what` (such as "rows in the file") that is past its `limit`."""
    if amount > limit:
        raise InputError(f"Too many {what}: {amount:,}, and the limit is {limit:,}.")
