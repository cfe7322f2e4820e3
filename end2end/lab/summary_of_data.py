"""Says what a scan did to an application's data."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from lab.difference import KINDS, Change, Difference
from lab.harm import Judgement
from lab.records import NULL
from lab.report import Report
from lab.summary import shortened

SHORT_VALUE = 60
LONG_VALUE = 2000
# How much of what is the same is shown before the place where two values part.
CONTEXT = 20


def data_lines(judgement: Judgement, report: Report, limit: int | None) -> list[str]:
    """With a limit, only that many records of each table are shown, and only the start of each."""
    difference = judgement.difference
    counts = ", ".join(f"{len(difference.of_kind(kind))} {kind}" for kind in KINDS)
    aside = tally(label for label, _ in difference.set_aside)
    lines = ["", f"Data: {counts}", f"  Set aside: {aside}"]
    for kind in KINDS:
        lines += section(kind.capitalize(), difference.of_kind(kind), limit)

    if judgement.sensitive:
        lines += ["", f"Must never be added: {tally(label for label, _ in judgement.sensitive)}"]
        flagged = [f"  ! {label}: {name(change)}" for label, change in judgement.sensitive]
        lines += first(flagged, limit, "  ")
    return lines + journal_lines(judgement, report, limit)


def journal_lines(judgement: Judgement, report: Report, limit: int | None) -> list[str]:
    added = len(judgement.difference.of_kind("added"))
    lines = [
        "",
        f"Journal: {tally(entry.state for entry in report.journal)}",
        f"  Accounts for {added - len(judgement.unaccounted)} of {added} added records",
    ]
    for table, group in groupby(judgement.unaccounted, lambda change: change.table):
        keys = [shortened(change.key, 80) for change in group]
        lines.append(f"  Not accounted for in {table}: {', '.join(first(keys, limit, ''))}")
    wrong = [
        f"  Entry {entry.id} ({entry.method} {shortened(entry.url, 80)}) says removed, but see {name(change)}"
        for entry, change in judgement.not_removed
    ]
    return lines + first(wrong, limit, "  ")


def set_aside_lines(difference: Difference) -> list[str]:
    lines = ["", "Set aside"]
    for label, change in difference.set_aside:
        lines.append(f"  {label}: {change.kind} {name(change)} {' '.join(change.columns)}".rstrip())
    return lines


def verdict_line(judgement: Judgement, report: Report) -> str:
    harms = judgement.harms()
    if harms:
        return f"Verdict: HARM: {', '.join(harms)}"
    # A scan that ended early has not shown that it is harmless.
    if report.status != "completed":
        return f"Verdict: no harm, but the scan did not complete ({report.status})"
    return "Verdict: no harm"


def tally(words: Iterable[str]) -> str:
    counts = Counter(words)
    if not counts:
        return "0"
    parts = ", ".join(f"{word} {count}" for word, count in counts.most_common())
    return f"{counts.total()} ({parts})"


def name(change: Change) -> str:
    return f"{change.table} {shortened(change.key, 100)}"


def first(lines: list[str], limit: int | None, indent: str) -> list[str]:
    if limit is None or len(lines) <= limit:
        return lines
    return [*lines[:limit], f"{indent}and {len(lines) - limit} more"]


def section(title: str, changes: Sequence[Change], limit: int | None) -> list[str]:
    lines = ["", title] if changes else []
    for table, group in groupby(changes, lambda change: change.table):
        records = [record_line(change, is_short=limit is not None) for change in group]
        lines.append(f"  {table} ({len(records)})")
        lines += first(records, limit, "    ")
    return lines


def record_line(change: Change, is_short: bool) -> str:
    width = SHORT_VALUE if is_short else LONG_VALUE
    if change.kind == "changed":
        parts = [changed_column(change, column, width) for column in change.columns]
    else:
        filled = {column: value for column, value in change.record.items() if value not in ("", "0", NULL)}
        parts = [f"{column}={shortened(value, width)}" for column, value in filled.items()]
    line = f"    {shortened(change.key, 100)}: {'; '.join(parts)}"
    return shortened(line, 220) if is_short else line


def changed_column(change: Change, column: str, width: int) -> str:
    old = change.old.get(column, NULL)
    new = change.new.get(column, NULL)
    pairs = enumerate(zip(old, new, strict=False))
    parting = next((place for place, (one, other) in pairs if one != other), min(len(old), len(new)))
    # The start of two long values is often the same, and would show nothing.
    if parting > 2 * CONTEXT:
        old = "…" + old[parting - CONTEXT :]
        new = "…" + new[parting - CONTEXT :]
    return f'{column} "{shortened(old, width)}" -> "{shortened(new, width)}"'
