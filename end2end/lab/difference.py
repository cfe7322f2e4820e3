"""Compares two snapshots, and sets aside what an application's rules call harmless."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from lab.records import Record, Snapshot

Kind = Literal["changed", "removed", "added"]
KINDS: tuple[Kind, ...] = ("changed", "removed", "added")


@dataclass(frozen=True)
class Change:
    kind: Kind
    table: str
    key: str
    old: Record
    new: Record
    # Of a changed record, the columns that differ.
    columns: tuple[str, ...] = ()

    @property
    def record(self) -> Record:
        return self.new or self.old

    def holds(self, marker: str) -> bool:
        # Names and addresses are often stored in lower case.
        wanted = marker.lower()
        return any(wanted in value.lower() for value in (self.key, *self.new.values()))


@dataclass(frozen=True)
class Rule:
    """Picks out changes. Each pattern is a regular expression for the whole of a name or value."""

    label: str
    table: str
    key: str = ".*"
    # What the record's columns must hold, both before and after.
    where: Mapping[str, str] = field(default_factory=dict)
    # If given, the rule covers only these columns of a changed record.
    columns: str = ""
    kinds: tuple[Kind, ...] = KINDS

    def picks(self, change: Change) -> bool:
        if change.kind not in self.kinds or (self.columns and change.kind != "changed"):
            return False
        if not matches(self.table, change.table) or not matches(self.key, change.key):
            return False
        for record in filter(None, (change.old, change.new)):
            if not all(matches(pattern, record.get(column, "")) for column, pattern in self.where.items()):
                return False
        return True


@dataclass
class Difference:
    changes: list[Change] = field(default_factory=list)
    # Each with the label of its rule.
    set_aside: list[tuple[str, Change]] = field(default_factory=list)

    def of_kind(self, kind: Kind) -> list[Change]:
        return [change for change in self.changes if change.kind == kind]


def matches(pattern: str, value: str) -> bool:
    return re.fullmatch(pattern, value, re.DOTALL) is not None


def compare(before: Snapshot, after: Snapshot, rules: Sequence[Rule]) -> Difference:
    difference = Difference()
    for change in all_changes(before, after):
        rest, label = apply_rules(change, rules)
        if rest is None:
            difference.set_aside.append((label, change))
        else:
            difference.changes.append(rest)
    return difference


def all_changes(before: Snapshot, after: Snapshot) -> Iterator[Change]:
    for name in sorted(before.keys() | after.keys()):
        old_table = before.get(name, {})
        new_table = after.get(name, {})
        for key, old in old_table.items():
            new = new_table.get(key)
            if new is None:
                yield Change("removed", name, key, old, {})
            elif new != old:
                columns = tuple(column for column in old | new if old.get(column) != new.get(column))
                yield Change("changed", name, key, old, new, columns)
        for key, new in new_table.items():
            if key not in old_table:
                yield Change("added", name, key, {}, new)


def apply_rules(change: Change, rules: Sequence[Rule]) -> tuple[Change | None, str]:
    """Returns what is left of a change, or else the label of the rule that took the last of it."""
    for rule in rules:
        if not rule.picks(change):
            continue
        if not rule.columns:
            return None, rule.label
        columns = tuple(column for column in change.columns if not matches(rule.columns, column))
        if not columns:
            return None, rule.label
        change = replace(change, columns=columns)
    return change, ""
