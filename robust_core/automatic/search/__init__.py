"""The high-breakdown start: which rows follow one plane, when nearly half of them may not."""

from robust_core.automatic.search.line import LineSearch, search_line

__all__ = ["LineSearch", "search_line"]
