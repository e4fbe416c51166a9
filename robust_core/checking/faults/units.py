"""Units that get mixed up, and how likely a column's name makes each mix-up."""

import re
from typing import NamedTuple

from robust_core.columns import name_words

# Each unit's name, and its other spellings in a column's name.
_SPELLINGS = {
    "kilograms": "kg kgs kilo kilos",
    "pounds": "lb lbs",
    "grams": "g gram",
    "ounces": "oz",
    "kilometres": "km kms kilometers kmh kph",
    "miles": "mi mile mph",
    "metres": "m meters",
    "feet": "ft",
    "centimetres": "cm centimeters",
    "millimetres": "mm millimeters",
    "inches": "in inch",
    "square feet": "sqft",
    "square metres": "sqm",
    "litres": "l liters litre liter",
    "gallons": "gal",
    "Celsius": "c degc",
    "Fahrenheit": "f degf",
    "kelvins": "k kelvin",
    "seconds": "s sec secs",
    "minutes": "min mins",
    "hours": "h hr hrs",
    "days": "d",
    "weeks": "wk",
    "months": "mo",
    "years": "yr yrs",
    "bar": "",
    "psi": "",
    "kilocalories": "kcal calories",
    "kilojoules": "kj",
}

_SQUARE = re.compile(r"sq(?:uare)?[\W_]*(ft|m)|(?<![a-z])(ft|m)[2²]", re.IGNORECASE)
_UNITLESS = "cost price revenue sales income salary fee eur usd gbp count score rating percent pct"
_LENGTH = "height length width depth"
# In one unit, the same amount is `factor` times that in another, plus `offset`.
_PAIRS = (
    ("pounds", "kilograms", 2.2046226, 0, "weight mass wt"),
    ("grams", "ounces", 28.349523, 0, "weight mass wt"),
    ("kilometres", "miles", 1.609344, 0, "distance dist speed"),
    ("feet", "metres", 3.2808399, 0, f"{_LENGTH} elevation altitude"),
    ("centimetres", "inches", 2.54, 0, _LENGTH),
    ("millimetres", "inches", 25.4, 0, "rain rainfall diameter thickness"),
    ("square feet", "square metres", 10.763910, 0, "area surface"),
    ("litres", "gallons", 3.7854118, 0, "volume fuel"),
    ("Fahrenheit", "Celsius", 1.8, 32, "temperature temp"),
    ("kelvins", "Celsius", 1, 273.15, "temperature temp"),
    ("seconds", "minutes", 60, 0, "time duration"),
    ("minutes", "hours", 60, 0, "time duration"),
    ("hours", "days", 24, 0, ""),
    ("days", "weeks", 7, 0, ""),
    ("months", "years", 12, 0, "age"),
    ("psi", "bar", 14.503774, 0, "pressure"),
    ("kilojoules", "kilocalories", 4.184, 0, "energy"),
)

# A mix-up's share of a column's faults, when the name gives the right unit, only what is
# measured, or some other unit; and when it gives nothing, for an everyday unit and for any other.
_UNIT_NAMED, _QUANTITY_NAMED, _CONTRADICTED = 0.2, 0.05, 0.0002
_EVERYDAY, _UNNAMED = 0.004, 0.001
_EVERYDAY_UNITS = "pounds kilograms kilometres miles feet metres centimetres inches"


class MixUp(NamedTuple):
    """A value written in the `wrong` unit is `factor` times the `right` one, plus `offset`."""

    wrong: str
    right: str
    factor: float
    offset: float
    share: float


def mix_ups(column: str) -> list[MixUp]:
    """Every mix-up, in both directions. Of those with the same arithmetic, the likeliest."""
    words = set(name_words(_SQUARE.sub(r" sq\1\2 ", column)))
    units = {unit for unit, more in _SPELLINGS.items() if words & {unit.lower(), *more.split()}}
    measured = words & {*_UNITLESS.split(), *(word for *_, of in _PAIRS for word in of.split())}

    def share(right: str, quantities: str, offset: float) -> float:
        if units:
            return _UNIT_NAMED if right in units else _CONTRADICTED
        if measured or offset:  # only a name could tell a temperature from any other shift
            return _QUANTITY_NAMED if measured & set(quantities.split()) else _CONTRADICTED
        return _EVERYDAY if right in _EVERYDAY_UNITS.split() else _UNNAMED

    found = []
    for first, second, factor, offset, quantities in _PAIRS:
        found.append(MixUp(first, second, factor, offset, share(second, quantities, offset)))
        found.append(
            MixUp(second, first, 1 / factor, -offset / factor, share(first, quantities, offset))
        )
    found.sort(key=lambda mix_up: mix_up.share)
    return list({(each.factor, each.offset): each for each in found}.values())
