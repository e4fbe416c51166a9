"""What one column looks like: its levels, their order, and whether its numbers measure anything."""

from functools import cached_property

import numpy as np
import pandas as pd

from robust_core.arrays import Array, Indices
from robust_core.columns.encodings import as_floats, holds_dates, holds_numbers
from robust_core.columns.names import Hint, name_hint
from robust_core.limits import MAX_LEVELS

FEW_LEVELS = 12

_SAMPLE_ROWS = 5_000
_ROWS_PER_LEVEL = 1.8  # pairs, less a few lost halves; text with fewer names rows
_ROWS_PER_CATEGORY = 3
_WORDS_IN_PROSE = 6  # text with this many words in a cell is a comment
_MOST_SET_LEVELS = 30
_MOSTLY = 0.7
_EVEN = 0.2  # counts this near their median are about equal
_STEP = 1e-3  # and steps this near theirs
_BUNCHED = 0.3  # of the range, for the middle half of the rows; evenly used codes take 0.5


class Profile:
    """Facts about a column, each found when first asked for, on the sampled `rows` if possible."""

    def __init__(self, name: str, cells: pd.Series, rows: Indices, first: bool = False) -> None:
        self.name, self.cells, self.rows, self.first = name, cells, rows, first
        self.sample = cells if len(rows) == len(cells) else cells.iloc[rows]
        self.hint = name_hint(name)
        self.numeric = holds_numbers(cells)
        self.text = not (self.numeric or holds_dates(cells))

    @cached_property
    def numbers(self) -> Array:
        """The sample, with NaN for blanks. Whatever is not a number gives its level's index."""
        if self.numeric:
            return as_floats(self.sample)
        codes = self.sample.array.factorize()[0]
        return np.where(codes < 0, np.nan, codes)

    @cached_property
    def present(self) -> Array:
        return self.numbers[~np.isnan(self.numbers)]

    @cached_property
    def counts(self) -> Indices:
        """The sampled rows at each level."""
        exact = self.sample.dtype.kind in "iu"  # long identifiers would collide as floats
        values = self.sample.array.dropna().to_numpy() if exact else self.present
        return np.unique(values, return_counts=True)[1]

    @cached_property
    def levels(self) -> int:
        """The number of distinct values, counted in full only where the sample leaves it open."""
        if self.sample is self.cells:
            return len(self.counts)
        all_differ = len(self.counts) == len(self.rows)
        return self.filled if all_differ else int(self.cells.nunique())

    @cached_property
    def filled(self) -> int:
        return len(self.present) if self.sample is self.cells else int(self.cells.count())

    @cached_property
    def varies(self) -> bool:
        return len(self.counts) > 1 or varies(self.cells)

    @property
    def repeats(self) -> bool:
        """Whether there are about two rows or more to a level."""
        in_sample = len(self.present) >= _ROWS_PER_LEVEL * len(self.counts) > 0
        return in_sample or self.filled >= _ROWS_PER_LEVEL * self.levels

    @property
    def is_binary(self) -> bool:
        return len(self.counts) <= 2 and is_binary(self.cells)

    @cached_property
    def is_prose(self) -> bool:
        return self.text and _is_prose(self.sample)

    @cached_property
    def is_whole(self) -> bool:
        return self.numeric and bool((self.present == np.rint(self.present)).all())

    @cached_property
    def is_identifier(self) -> bool:
        """Whether these are whole numbers whose name says that they label rows, not groups."""
        if not self.is_whole:
            return False
        if self.hint is Hint.SERIAL:
            return self.levels == self.filled
        labels = self.hint in (Hint.IDENTIFIER, Hint.UNIT)
        return self.hint is Hint.REPLICATE or (labels and not self.repeats)

    @cached_property
    def is_counter(self) -> bool:
        """Whether the column counts the rows; in the first column it may skip some numbers."""
        if not self.numeric or len(self.rows) < 3:
            return False
        skipped = np.diff(self.numbers - self.rows)
        return bool((skipped >= 0).all() and self.is_whole if self.first else (skipped == 0).all())

    @cached_property
    def is_design_variable(self) -> bool:
        """Whether the values were set: a few that are used equally often, or even steps."""
        if not self.numeric or len(self.counts) < 3:
            return False
        usual = _middle(self.counts)
        even = np.abs(self.counts - usual) <= _EVEN * usual
        if usual > 1 and len(even) <= _MOST_SET_LEVELS and even.mean() >= _MOSTLY:
            return True
        in_order = self.sample is self.cells
        steps = np.diff(self.numbers if in_order else as_floats(self.cells.iloc[:_SAMPLE_ROWS]))
        step = _middle(steps)
        return bool(step != 0 and np.mean(np.abs(steps - step) <= _STEP * abs(step)) >= _MOSTLY)

    @cached_property
    def is_bunched(self) -> bool:
        """Whether the values crowd into a part of their range, as measurements do."""
        ordered = np.sort(self.present)
        quarter = len(ordered) // 4
        spread = ordered[-1 - quarter] - ordered[quarter]
        return bool(spread < _BUNCHED * (ordered[-1] - ordered[0]))

    @cached_property
    def is_numbering(self) -> bool:
        """Whether whole numbers repeat as codes do: in ascending blocks, or from 1 without gaps."""
        quantity = self.hint in (Hint.QUANTITY, Hint.MONEY, Hint.TIME)
        if quantity or not self.is_whole or len(self.counts) < 2:
            return False
        if len(self.counts) > FEW_LEVELS and self.is_bunched:
            return False
        if len(self.counts) > FEW_LEVELS and (np.diff(self.present) >= 0).all():
            return self.repeats
        highest = self.present.max()
        from_one = highest < len(self.cells) and self.present.min() >= 1 and self.cells.min() == 1
        return bool(from_one and self.repeats and self.levels >= 0.9 * highest)


def profiles(frame: pd.DataFrame) -> dict[str, Profile]:
    """A profile of each column, all on the same rows."""
    size = len(frame)
    # With 8 √n rows drawn at random, levels of only two rows still show some 30 repeats.
    drawn = max(_SAMPLE_ROWS, int(8 * np.sqrt(size)))
    if size <= drawn:
        rows = np.arange(size)
    else:
        rows = np.sort(np.random.default_rng(0).choice(size, drawn, replace=False))
    return {name: Profile(name, frame[name], rows, at == 0) for at, name in enumerate(frame)}


def varies(cells: pd.Series) -> bool:
    if not holds_numbers(cells):
        return cells.nunique() > 1
    numbers = as_floats(cells)
    return bool(np.fmin.reduce(numbers, initial=np.inf) < np.fmax.reduce(numbers, initial=-np.inf))


def is_binary(cells: pd.Series) -> bool:
    """Whether the cells, blanks apart, are 0 and 1, true and false, or text of two levels."""
    if holds_dates(cells):
        return False
    levels = cells.dropna().unique()
    return len(levels) == 2 and (not holds_numbers(cells) or set(levels) == {0, 1})


def is_time(name: str, cells: pd.Series) -> bool:
    return holds_dates(cells) or (holds_numbers(cells) and name_hint(name) is Hint.TIME)


def is_category(cells: pd.Series) -> bool:
    """Whether the cells are text that sorts the rows into a few groups."""
    if holds_numbers(cells) or holds_dates(cells):
        return False
    most = min(MAX_LEVELS, cells.count() / _ROWS_PER_CATEGORY)
    return 1 < cells.nunique() <= most and not _is_prose(cells)


def ranks(numbers: Array) -> Array:
    """Ranks, with their mean for ties."""
    _, level, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[level]


def correlation(x: Array, y: Array) -> float:
    """Pearson's correlation, or 0 where either is constant."""
    if len(x) < 2:
        return 0.0
    x, y = x - x.mean(), y - y.mean()
    return float(x @ y / (np.linalg.norm(x) * np.linalg.norm(y) or 1))


def _is_prose(cells: pd.Series) -> bool:
    words = [len(str(level).split()) for level in cells.unique()[:100].tolist() if pd.notna(level)]
    return bool(words) and bool(_middle(np.array(words)) >= _WORDS_IN_PROSE)


def _middle(values: Array | Indices) -> float:
    """The upper median, which is one of the values."""
    return float(np.sort(values)[len(values) // 2])
