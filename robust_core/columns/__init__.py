"""Find columns by name, and guess their roles: response, features, groups and label."""

from robust_core.columns.groups import guess_groups
from robust_core.columns.guess import (
    Columns,
    guess_columns,
    guess_label,
    unused_columns,
    usable_features,
)
from robust_core.columns.names import find_column, find_columns, name_words
from robust_core.columns.profile import is_binary, is_category, is_time, varies
from robust_core.columns.response import usable_responses

__all__ = [
    "Columns",
    "find_column",
    "find_columns",
    "guess_columns",
    "guess_groups",
    "guess_label",
    "is_binary",
    "is_category",
    "is_time",
    "name_words",
    "unused_columns",
    "usable_features",
    "usable_responses",
    "varies",
]
