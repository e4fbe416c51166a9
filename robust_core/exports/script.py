"""A Python script that repeats the analysis. Users' text enters it only through `repr`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from robust_core.audit.decisions import positions_of
from robust_core.audit.result import Audit
from robust_core.checking import Check, Rule
from robust_core.columns import find_column
from robust_core.diagnosis import Diagnosis
from robust_core.errors import InputError
from robust_core.exports.summary import plain_value
from robust_core.exports.texts import as_texts
from robust_core.tables import Table
from robust_core.tables.formats.files import unpacked
from robust_core.tables.layout.names import tidy_name
from robust_core.tables.table import Format
from robust_core.tables.values.numbers import TypedNumber

LINE_LENGTH = 88

_SCRIPT = '''"""Repeats a robust regression analysis. It needs the robust-core package."""

{imports}

{reading}
{decisions}{work}

print(diagnosis.verdict)
print(diagnosis.description)
rows = diagnosis.rows.assign(name=diagnosis.row_names.array)
for row in rows[rows["outlier"]].itertuples():
    print(f"  {{row.name}}: {{row.reason}}")
print(*diagnosis.effects()["sentence"], sep="\\n")
if not (coefficients := diagnosis.coefficients()).empty:
    print(coefficients.to_string())

# robust_core.exports turns the diagnosis into the cleaned table, the change log and the report.
'''

_CHECK_SCRIPT = '''"""Repeats a check of a table. It needs the robust-core package."""

{imports}

{reading}
{decisions}{work}

print(result.verdict, *result.findings, sep="\\n")
for cell in result.cells.itertuples():
    print(f"  {{result.row_names[cell.row]}}: {{cell.reason}}")

# robust_core.exports turns the result into the cleaned table, the change log and the report.
'''


def python_script(audit: Audit, path: str | None = None) -> bytes:
    """A script that reads `path` or else the file's name, or holds a table that has no file."""
    path = path or audit.table.file_name
    template, start, names, settings = _work(audit)
    names += ["read_table"] * bool(path) + ["Decision"] * bool(audit.decisions)
    settings |= {"decisions": "decisions"} if audit.decisions else {}
    imports = f"from robust_core import {', '.join(sorted(names))}"
    if path:
        overrides = _literals(audit.table.overrides.chosen())
        reading = _call("table = read_table", [repr(path)], overrides)
    else:
        imports += "\nfrom robust_core.tables import read_pasted"
        reading = _pasted(*(_own_text(audit.table) or _understood(audit.table)))
    work = _call(start, ["table"], settings)
    return template.format(
        imports=imports, reading=reading, decisions=_decisions(audit), work=work
    ).encode()


def _work(audit: Audit) -> tuple[str, str, list[str], dict[str, str]]:
    """The script's template, and the start, the imports and the arguments of its main call."""
    if isinstance(audit, Check):
        settings = {} if audit.chosen is None else {"columns": repr(list(audit.chosen))}
        settings |= {"rules": f"[{', '.join(map(_rule, audit.rules))}]"} if audit.rules else {}
        return _CHECK_SCRIPT, "result = check", ["check"] + ["Rule"] * bool(audit.rules), settings
    assert isinstance(audit, Diagnosis)
    names, settings = (
        ["diagnose"],
        {"response": repr(audit.response), "features": repr(audit.features)},
    )
    settings |= _literals(_choices(audit) | {"false_alarm": audit.false_alarm})
    if audit.estimator is not None:
        names.append(type(audit.estimator).__name__)
        settings["estimator"] = _estimator(audit.estimator)
    return _SCRIPT, "diagnosis = diagnose", names, settings


def _rule(rule: Rule) -> str:
    parts = {name: plain_value(getattr(rule, name)) for name in ("low", "high", "at_most")}
    parts |= {"allowed": rule.allowed and list(map(plain_value, rule.allowed))}
    parts |= {"unique": rule.unique or None}
    given = "".join(f", {name}={value!r}" for name, value in parts.items() if value is not None)
    return f"Rule({rule.column!r}{given})"


def _choices(diagnosis: Diagnosis) -> dict[str, Any]:
    """Each as it was made, so that the script fits this model whatever would be chosen later."""
    assessment = diagnosis.assessment
    if not assessment.automatic:
        return {"log": list(diagnosis.log)}
    made = {
        n: list(v) if isinstance(v, tuple) else v for n, v in diagnosis.choices._asdict().items()
    }
    line = assessment.straight and not diagnosis.interactions
    return {"kernel": "linear" if line else diagnosis.kernel, **made}


def _estimator(estimator: Any) -> str:
    defaults = type(estimator)().get_params()
    changed = {name: v for name, v in estimator.get_params().items() if v != defaults[name]}
    for name, value in changed.items():
        if value is not None and not pd.api.types.is_scalar(value):
            raise InputError(f"A script cannot spell out the estimator's own {name}.")
    arguments = ", ".join(f"{name}={plain_value(value)!r}" for name, value in changed.items())
    return f"{type(estimator).__name__}({arguments})"


def _decisions(audit: Audit) -> str:
    if not audit.decisions:
        return ""
    table, lines = audit.table, ["decisions = [  # rows count from 0"]
    positions = positions_of(table.frame, [decision.row for decision in audit.decisions])
    for position, decision in zip(positions.tolist(), audit.decisions, strict=True):
        parts = [position, decision.action]
        if decision.action == "correct":
            # As it was understood: 04/03/2024 may mean another day in the script's copy of a table.
            column = find_column(table.frame, decision.column)
            value = table.read_typed(column, decision.value)
            if isinstance(value, TypedNumber):
                value = decision.value if table.origin else value.digits
            parts += [column, plain_value(value)]
        call = f"Decision({', '.join(map(repr, parts))})"
        lines.append(f"    {call},  # row {table.file_rows[position]} of the file")
    return "\n".join([*lines, "]\n"])


def _own_text(table: Table) -> tuple[str, dict[str, Any]] | None:
    """Pasted cells as they came, with the overrides that they were read by."""
    if table.origin is None or table.origin.format is not Format.TEXT:
        return None
    text = str(unpacked(table.origin.content), table.options.encoding or "utf-8", "replace")
    return text, replace(table.overrides, encoding=None).chosen()


def _understood(table: Table) -> tuple[str, dict[str, Any]]:
    """The cells as they were understood, so that reading them again involves no guess."""
    frame = table.frame
    texts = pd.DataFrame({name: as_texts(frame[name]) for name in frame})
    valued = frame.select_dtypes(["number", "datetime", "datetimetz"], exclude="timedelta").columns
    texts[valued] = texts[valued].replace("", "NA")  # a row of empty cells would be skipped
    options: dict[str, Any] = {"separator": ",", "decimal": ".", "header_row": 1, "first_row": 2}
    options |= {"last_row": len(frame) + 1, "keep_totals": True}
    options["number_columns"] = list(
        map(tidy_name, frame.select_dtypes("number", exclude="timedelta"))
    )
    options["text_columns"] = [tidy_name(name) for name in frame if name not in valued]
    return texts.to_csv(index=False, lineterminator="\n"), options


def _pasted(text: str, options: dict[str, Any]) -> str:
    cells = "".join(f"    {line!r}\n" for line in text.splitlines(keepends=True))
    return f"cells = (\n{cells})\n" + _call("table = read_pasted", ["cells"], _literals(options))


def _literals(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: repr(value) for name, value in values.items()}


def _call(start: str, positional: list[str], named: Mapping[str, str]) -> str:
    arguments = positional + [f"{name}={value}" for name, value in named.items()]
    line = f"{start}({', '.join(arguments)})"
    if len(line) <= LINE_LENGTH:
        return line
    return f"{start}(\n" + "".join(f"    {argument},\n" for argument in arguments) + ")"


def check_scriptable(audit: Audit) -> None:
    """Raise what `python_script` would, without writing out the table."""
    _work(audit)
