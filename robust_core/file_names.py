"""What the files made from a user's own are called."""

import re
from pathlib import PurePath


def stem_of(file_name: str, sheet: str | None = None) -> str:
    """How their names start. Two sheets of one workbook never get the same."""
    stem = PurePath(file_name.removesuffix(".gz")).stem
    escaped = re.sub(r'[\x00-\x1f%/\\:*?"<>|]', lambda mark: f"%{ord(mark[0]):02X}", sheet or "")
    return f"{stem}-{escaped}" if escaped else stem


def suffix_of(file_name: str) -> str:
    """Such as ".xlsx" or ".csv.gz"."""
    packed = ".gz" * file_name.endswith(".gz")
    return PurePath(file_name.removesuffix(packed)).suffix + packed
