"""What shows across rows and not in one cell: repeats, a change of unit, and broken rules.

A finder is a function that yields `Pattern`s, and a line in one of the lists below.
"""

from robust_core.checking.checker import Checker
from robust_core.checking.patterns.bounds import dates_out_of_order, shares_out_of_range
from robust_core.checking.patterns.categories import broken_lookups, lone_levels
from robust_core.checking.patterns.cells import placeholders, unreadable_cells
from robust_core.checking.patterns.pattern import Pattern
from robust_core.checking.patterns.relations import exact_relations
from robust_core.checking.patterns.repeats import repeated_ids, repeated_rows, stuck_values
from robust_core.checking.patterns.units import other_units
from robust_core.checking.sheet import Sheet

# The cells of these would mislead the models, so they are sought first.
_IN_THE_SHEET = (
    placeholders,
    stuck_values,
    other_units,
    repeated_rows,
    repeated_ids,
    shares_out_of_range,
    dates_out_of_order,
    broken_lookups,
    lone_levels,
)
_OF_THE_MODELS = (exact_relations, unreadable_cells)


def patterns_in_sheet(sheet: Sheet) -> list[Pattern]:
    return [each for find in _IN_THE_SHEET for each in find(sheet)]


def patterns_in_models(checker: Checker) -> list[Pattern]:
    return [each for find in _OF_THE_MODELS for each in find(checker)]
