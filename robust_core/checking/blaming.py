"""A check's reasons: what a cell was held against, and then what may have happened to it."""

from typing import NamedTuple

from robust_core.audit.blame import Blame, Repair
from robust_core.checking.reasons import Finding, Reasons


class Suspect(NamedTuple):
    """A cell, or a whole row, with its reason and its repairs."""

    finding: Finding
    blame: Blame


def blame_cell(reasons: Reasons, finding: Finding, likeliest: Finding) -> Suspect:
    """The `likeliest` cell of a row also lists its rivals' repairs; any other has only its own."""
    position, column, *_, pattern = finding
    name = reasons.sheet.names[column] if column >= 0 else None
    repairs, columns, cause = reasons.contenders(finding)
    if pattern and pattern.fault:
        reason = repairs[0].sentence if repairs else pattern.reason(position)
        return Suspect(finding, Blame(reason, name, repairs, cause))
    if not repairs or name not in (each.column for each in repairs[0].decisions):
        cause = None
    if finding is not likeliest:
        repairs = tuple(r for r, at in zip(repairs, columns, strict=True) if at == column)
        cause = cause if repairs and len(repairs[0].decisions) == 1 else None
    reason = reasons.held_against(finding)
    if pattern and finding is not likeliest and pattern is likeliest.pattern and not repairs:
        reason += f". Perhaps it is {name} that is wrong"
    written = reasons.sheet.written(column, position)
    sentences = [_with_pronoun(each.sentence, str(name), written) for each in repairs]
    if cause:
        reason += ". " + sentences[0].replace("it ", "It ", sentences[0].startswith("it "))
    elif len(repairs) == 1:
        reason += f". Perhaps {sentences[0]}"
    elif repairs:
        reason += ". Several repairs fit. Either " + "; or ".join(sentences)
    return Suspect(finding, Blame(reason, name, repairs, cause))


def _with_pronoun(sentence: str, name: str, written: str) -> str:
    """For a reason that has already given the cell's name and value."""
    starts = {f"{name} is {written}, ": "it is ", f"{name} {written} ": "it ", f"{name} ": "it "}
    for start, pronoun in starts.items():
        if sentence.startswith(start) and not sentence.startswith(f"{name} and "):
            return pronoun + sentence.removeprefix(start)
    return sentence


def blame_row(suspects: list[Suspect]) -> Blame:
    """That of its likeliest cell. Any others that are surely wrong too are mended with it."""
    first, *rest = (each.blame for each in suspects)
    changed = {each.column for each in first.accepted}
    others = [each for each in rest if each.cause and each.column not in changed]
    if not (first.cause and others) or first.column is None:
        return first
    sure = [each.repairs[0] for each in (first, *others)]
    repair = Repair(
        "; and ".join(each.sentence for each in sure),
        min(each.probability for each in sure),
        tuple(decision for each in sure for decision in each.decisions),
    )
    reason = ". Also, ".join(each.reason for each in (first, *others))
    return first._replace(reason=reason, repairs=(repair,))
