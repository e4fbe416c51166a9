"""Telling a header of numbers, such as years, wavelengths or a plate's 1 to 24, from data."""

from collections.abc import Callable
from functools import partial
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
    numbers, first = line.numbers, min(shape.core)
    own = list(numbers.values())
    corner = not line.cells[first] or line.cells[first] in shape.misfits(line)
    orderly = _are_years(own) or _rises(own) or _is_run(own, LONG_RUN - 1)
    if not (own and (corner or orderly) and shape.is_wide(line) and len(own) >= shape.values(line)):
        return False
    if not (rows := [other.numbers for other in below[:COMPARED_ROWS] if shape.is_data(other)]):
        return False
    beneath = [[row[i] for i in numbers if i in row] for row in rows]

    def only_here(test: Callable[[list[float]], bool]) -> bool:
        return test(own) and sum(test(row) for row in beneath if row) < len(beneath) / 2

    unlike = [_unlike(numbers[i], [row[i] for row in rows if i in row]) for i in numbers]
    if len(set(own)) == len(own) and only_here(_are_years):
        return first not in numbers or _is_run(own, 2)
    if only_here(partial(_is_run, shortest=max(len(own), LONG_RUN - all(unlike)))):
        return True
    odd = (
        corner or shape.misfits(line) or (shape.label_columns and not shape.has_usual_labels(line))
    )
    if odd and _rises(own) and (only_here(_rises) or sum(unlike) > len(unlike) / 2):
        return True
    return corner and all(unlike) and len(rows) > 1


def _are_years(numbers: list[float]) -> bool:
    return all(number.is_integer() and int(number) in YEARS for number in numbers)


def _rises(numbers: list[float]) -> bool:
    return len(numbers) > 2 and all(before < after for before, after in pairwise(numbers))


def _is_run(numbers: list[float], shortest: int) -> bool:
    steps = {round(after - before, 6) for before, after in pairwise(numbers)}
    return len(numbers) >= shortest and len(steps) == 1 and 0 not in steps


def _unlike(number: float, others: list[float]) -> bool:
    """Whether a number differs from those below it, in size or in being whole."""
    if not others or (number.is_integer() and not any(map(float.is_integer, others))):
        return True
    margin = (max(others) - min(others)) / 2
    return not min(others) - margin <= number <= max(others) + margin
