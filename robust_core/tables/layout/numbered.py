"""Telling a header of numbers, such as years, wavelengths or a plate's 1 to 24, from data."""

from itertools import pairwise

from robust_core.tables.layout.shapes import Line, Shape
from robust_core.tables.values.cells import Kind

COMPARED_ROWS = 30
YEARS = range(1800, 2200)
LONG_RUN = 4  # so many numbers in even steps are no chance


def is_numbered_header(line: Line, below: list[Line], shape: Shape) -> bool:
    """Whether the line's numbers are in an order, or of a size, that those `below` are not."""
    if Kind.WORD in shape.kinds and line.cells == [str(i) for i in range(len(line.cells))]:
        return True  # as pandas numbers its columns
    numbers = line.numbers
    rows = [other.numbers for other in below[:COMPARED_ROWS] if shape.is_data(other)]
    if not numbers or not rows or not shape.is_wide(line) or len(numbers) < shape.values(line):
        return False
    first = min(shape.core)
    corner = not line.cells[first] or line.cells[first] in shape.misfits(line)
    beneath = [[row[i] for i in numbers if i in row] for row in rows]
    own = list(numbers.values())
    unlike = all(_unlike(numbers[i], [row[i] for row in rows if i in row]) for i in numbers)
    if all(number in YEARS for number in own) and len(set(own)) == len(own):
        years_below = any(row and all(number in YEARS for number in row) for row in beneath)
        all_years = all(number in YEARS for row in beneath for number in row)
        return not all_years and (_is_run(own, 2) or (not years_below and first not in numbers))
    if _is_run(own, LONG_RUN - unlike):
        return sum(_is_run(row, len(own)) for row in beneath) < len(beneath) / 2
    return corner and unlike and len(rows) > 1 and all(other.cells[first] for other in below[:2])


def _is_run(numbers: list[float], shortest: int) -> bool:
    steps = {round(after - before, 6) for before, after in pairwise(numbers)}
    return len(numbers) >= shortest and len(steps) == 1 and 0 not in steps


def _unlike(number: float, others: list[float]) -> bool:
    """Whether a number differs from those below it, in size or in being whole."""
    if not others or (number.is_integer() and not any(map(float.is_integer, others))):
        return True
    margin = (max(others) - min(others)) / 2
    return not min(others) - margin <= number <= max(others) + margin
