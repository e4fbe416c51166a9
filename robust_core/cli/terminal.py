"""Users' text, made safe to print."""

import re

BAD_INPUT = 2  # an exit status, as argparse has it for bad arguments


def one_line(text: str) -> str:
    """`text` without line breaks, or control characters that could steer a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text)
