"""The textbook tables in assets/examples, each with its story and its source."""

from dataclasses import replace
from typing import NamedTuple

from robust_core.datasets.dataset import Dataset
from robust_core.errors import InputError
from robust_core.locations import ASSETS
from robust_core.tables import read_table


class Example(NamedTuple):
    label: str
    response: str
    features: tuple[str, ...]
    story: str
    citation: str
    log: tuple[str, ...] = ()


_ROUSSEEUW_LEROY = "Rousseeuw and Leroy (1987), Robust Regression and Outlier Detection"

EXAMPLES = {
    "starsCYG": Example(
        "Star cluster",
        "log.light",
        ("log.Te",),
        "Surface temperature and brightness of 47 stars in the cluster CYG OB1. Hotter stars are "
        "brighter, but four cool giants tip the least squares line the other way.",
        f"{_ROUSSEEUW_LEROY}; data from C. Doom. Through R's robustbase.",
    ),
    "telef": Example(
        "Belgian phone calls",
        "Calls",
        ("Year",),
        "International calls from Belgium, 1950 to 1973. From 1964 to 1969, and in part of the "
        "years on either side, minutes were recorded in place of calls.",
        f"Belgian Statistical Survey; {_ROUSSEEUW_LEROY}. Through R's robustbase.",
    ),
    "hills": Example(
        "Scottish hill races",
        "time",
        ("dist", "climb"),
        "Record times of 35 hill races, by distance and climb. Knock Hill's time was probably "
        "written down an hour too long, and Bens of Jura is far slower than its size explains.",
        "Atkinson (1986), Statistical Science 1. Through R's MASS.",
    ),
    "Animals2": Example(
        "Brains and bodies",
        "brain",
        ("body",),
        "Brain and body weights of 65 species, on log scales. The mammals follow one line; three "
        "dinosaurs, huge and small-brained, flatten it.",
        f"Weisberg (1985), Applied Linear Regression; {_ROUSSEEUW_LEROY}. Through R's robustbase.",
        log=("brain", "body"),
    ),
    "stackloss": Example(
        "Ammonia plant",
        "stack.loss",
        ("Air.Flow", "Water.Temp", "Acid.Conc."),
        "21 days at a plant that turns ammonia into nitric acid. Statisticians have long argued "
        "over days 1, 3, 4 and 21: with so few rows, a verdict is seldom firm.",
        "Brownlee (1960), Statistical Theory and Methodology in Science and Engineering. "
        "Through R's datasets.",
    ),
    "Duncan": Example(
        "Prestige of occupations",
        "prestige",
        ("income", "education"),
        "How 45 US occupations were rated around 1950. Ministers are esteemed beyond their pay, "
        "and railroad engineers are unusual in their inputs yet fit well.",
        "Duncan (1961), A socioeconomic index for all occupations. Through R's carData.",
    ),
    "mcycle": Example(
        "Motorcycle crash test",
        "accel",
        ("times",),
        "A head's acceleration in the milliseconds after a simulated crash. No line fits, and the "
        "noise is uneven, but no row is wrong.",
        "Silverman (1985), Journal of the Royal Statistical Society B 47. Through R's MASS.",
    ),
    "shipments": Example(
        "Dairy shipments",
        "freight",
        ("weight_kg", "distance_km"),
        "Made-up shipments, with the mistakes that such tables collect: slipped digits, pounds for "
        "kilograms, wrong dates and more.",
        "Generated for this app.",
    ),
}


def load_example(name: str) -> Dataset:
    """The example called `name` in `EXAMPLES`."""
    if name not in EXAMPLES:
        raise InputError(f"Unknown example {name!r}. Choose {', '.join(EXAMPLES)}.")
    _, response, features, story, citation, log = EXAMPLES[name]
    # With no file to point to, an exported script carries the cells and so runs anywhere.
    table = replace(read_table(ASSETS / "examples" / f"{name}.csv"), file_name=None)
    return Dataset(table, response, features, log, story, citation)
