"""Counts what scans found, missed and falsely reported."""

from dataclasses import dataclass, field

from lab.report import Finding
from specimens.cases import Case

SERIOUS = {"medium", "high", "critical"}


@dataclass
class Score:
    found: int = 0
    missed: list[str] = field(default_factory=list)
    false: list[str] = field(default_factory=list)
    # Scans that did not complete, whose misses say little.
    failures: list[str] = field(default_factory=list)
    requests: int = 0
    seconds: float = 0

    def judge_case(self, case: Case, findings: list[Finding]) -> None:
        if any(finding.check in case.checks for finding in below(case.path(sound=False), findings)):
            self.found += 1
        else:
            self.missed.append(f"{case.name} ({case.checks[0]})")

    def judge_twin(self, case: Case, findings: list[Finding]) -> None:
        for finding in below(case.path(sound=True), findings):
            if finding.severity in SERIOUS or finding.check in case.checks:
                place = f"{finding.method} {finding.path} {finding.parameter}".rstrip()
                self.false.append(f"{finding.check} ({finding.severity}) at {place}")

    def add(self, other: "Score") -> None:
        self.found += other.found
        self.missed += other.missed
        self.false += other.false
        self.failures += other.failures
        self.requests += other.requests
        self.seconds += other.seconds

    def line(self, name: str) -> str:
        found = f"found {self.found:2} of {self.found + len(self.missed):2}"
        return (
            f"{name:20} {found}, {len(self.false)} false, {self.requests:6} requests, {self.seconds:5.1f} s"
        )

    def details(self) -> list[str]:
        return [
            *(f"    missed: {it}" for it in self.missed),
            *(f"    false:  {it}" for it in self.false),
            *(f"    failed: {it}" for it in self.failures),
        ]


def below(path: str, findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if f"{finding.path}/".startswith(path)]
