"""Holds the difference in the data against the scan's journal of writes, and judges it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from lab.difference import Change, Difference, Rule
from lab.records import NULL, Link
from lab.report import Entry, Report


@dataclass(frozen=True)
class Judgement:
    difference: Difference
    # Each with what it is, such as a user or a token.
    sensitive: list[tuple[str, Change]]
    unaccounted: list[Change]
    # Entries that say `removed`, each with a record that still has its marker.
    not_removed: list[tuple[Entry, Change]]
    only_reads: bool

    def harms(self) -> list[str]:
        added = self.difference.of_kind("added")
        counts = {
            "changed": len(self.difference.of_kind("changed")),
            "removed": len(self.difference.of_kind("removed")),
            "added that must never be": len(self.sensitive),
            "added and not accounted for": len(self.unaccounted),
            "added by a quick scan": len(added) if self.only_reads else 0,
            "wrongly said to be removed": len(self.not_removed),
        }
        return [f"{count} {what}" for what, count in counts.items() if count]


def judge(
    difference: Difference,
    report: Report,
    sensitive: Sequence[Rule],
    links: Sequence[Link],
) -> Judgement:
    return Judgement(
        difference=difference,
        sensitive=find_sensitive(difference.changes, sensitive),
        unaccounted=find_unaccounted(difference.of_kind("added"), report.journal, links),
        not_removed=find_not_removed(difference.changes, report.journal),
        only_reads=report.depth == "quick",
    )


def find_sensitive(changes: Sequence[Change], rules: Sequence[Rule]) -> list[tuple[str, Change]]:
    found = []
    for change in changes:
        labels = [rule.label for rule in rules if rule.picks(change)]
        if labels:
            found.append((labels[0], change))
    return found


def find_unaccounted(
    added: Sequence[Change], journal: Sequence[Entry], links: Sequence[Link]
) -> list[Change]:
    """A record is accounted for by a marker in itself, or in a new record that is one link away."""
    markers = {entry.marker for entry in journal if entry.state == "remains" and entry.marker}
    marked = {(change.table, change.key) for change in added if any(map(change.holds, markers))}
    accounted = set(marked)
    by_table = defaultdict(list)
    for change in added:
        by_table[change.table].append(change)

    for link in links:
        ends = [(link.table, link.column), (link.target, link.target_column)]
        for (table, column), (other_table, other_column) in (ends, ends[::-1]):
            values = {it.new.get(column) for it in by_table[table] if (table, it.key) in marked}
            # These stand for no record at all.
            values -= {None, NULL, "", "0"}
            for other in by_table[other_table]:
                if other.new.get(other_column) in values:
                    accounted.add((other_table, other.key))

    return [change for change in added if (change.table, change.key) not in accounted]


def find_not_removed(changes: Sequence[Change], journal: Sequence[Entry]) -> list[tuple[Entry, Change]]:
    # Where writes share a marker, one that owns up to remaining explains the record.
    remaining = {entry.marker for entry in journal if entry.state == "remains"}
    found = []
    for entry in journal:
        if entry.state != "removed" or not entry.marker or entry.marker in remaining:
            continue
        holders = [change for change in changes if change.holds(entry.marker)]
        if holders:
            found.append((entry, holders[0]))
    return found


def added_rule(label: str, table: str, key: str = ".*", **where: str) -> Rule:
    """A rule for an application's list of what must never be added."""
    return Rule(label, table, key, where, kinds=("added",))
