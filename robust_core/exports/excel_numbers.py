"""Which text may become a number in Excel, and the number format that shows it as it was."""

import re

import pandas as pd

from robust_core.tables.values.numbers import GROUP_MARKS, MINUS_SIGNS, SWAP_MARKS

EXCEL_DIGITS = 15
MOST_DECIMALS = 30
GENERAL_CHARACTERS = 10  # the General format rounds longer numbers, or gives them an exponent
_CODE = r"^[^0-9.,]*0[0-9]|^\s*\+[0-9 ]+$|^\s*[0-9]+[eE][0-9]+\s*$"  # 02134, +4915…, 2E11
_PARTS = re.compile(
    rf"(?P<prefix>\D*?)(?P<whole>\d+(?:[{GROUP_MARKS}]\d{{2,3}})*|(?=\.\d))"
    r"(?:\.(?P<decimals>\d*))?(?P<exponent>[eEdD][-+]?\d+)?(?P<suffix>.*)",
    re.DOTALL,
)
_SIGNS = re.compile(f"[{MINUS_SIGNS}()]")


class Exact(float):
    """A number that XlsxWriter stores in full. It would round to 16 digits, and a float has 17."""

    def __format__(self, specification: str) -> str:
        return repr(float(self))


def are_codes(texts: pd.Series, values: pd.Series) -> bool:
    """Whether the spelling says more than the number: a leading zero, or 2.1 beside 2.10."""
    return bool(texts.str.contains(_CODE).any()) or texts.str.strip().nunique() > values.nunique()


def are_plain(texts: pd.Series, decimal: str) -> bool:
    """Whether the numbers are bare, and have either no trailing zeros or all the same decimals."""
    mark = re.escape(decimal)
    if texts.str.fullmatch(rf"-?[0-9]+({mark}(0|[0-9]*[1-9]))?(e[-+][0-9]+)?").all():
        return True
    decimals = texts.str.replace(rf"^-?[0-9]+{mark}", "", regex=True)
    return bool(decimals.str.isdecimal().all()) and decimals.str.len().nunique() == 1


def fit_in_excel(texts: pd.Series, values: pd.Series) -> bool:
    """Whether no digit would be lost, as those of a long ID would."""
    long = texts.str.count("[0-9]").gt(EXCEL_DIGITS) & ~texts.str.contains("[eE][-+]")
    return all(
        abs(value) < 10**EXCEL_DIGITS and _significant(text) == _significant(repr(float(value)))
        for text, value in zip(texts[long], values[long], strict=True)
    )


def _significant(text: str) -> str:
    return re.sub(r"e.*|\D", "", text).strip("0")


def number_format(text: str, decimal: str) -> str:
    """Excel's format for showing a number with the decimals, grouping and unit of its `text`."""
    text = text.strip()
    parts = _PARTS.fullmatch(text if decimal == "." else text.translate(SWAP_MARKS))
    if parts is None:
        return "General"
    whole, decimals = parts["whole"], (parts["decimals"] or "")[:MOST_DECIMALS]
    code = "0" if whole.isdecimal() else "#,##0" if whole else "#"
    if decimals:
        code += "." + "0" * len(decimals)
    short = len(whole + decimals) < GENERAL_CHARACTERS and not decimals.startswith("0000")
    if parts["exponent"]:
        code += "E+00"
    elif whole.isdecimal() and short and not decimals.endswith("0"):
        code = "General"
    prefix, suffix = text[: parts.end("prefix")], text[parts.start("suffix") :]
    code = _literal(prefix) + code + _literal(suffix)
    return f"{code};({code})" if "(" in prefix else code


def _literal(text: str) -> str:
    text = text if text.count("(") == text.count(")") > 0 else _SIGNS.sub("", text)
    return '"{}"'.format(text.replace('"', "")) if text else ""
