"""Says how a scan went, and what it found."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from lab.application import Planted
from lab.report import Finding, Report

SERIOUS = ("medium", "high", "critical")


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_bytes: int
    exit_code: int
    timed_out: bool


def shortened(value: str, width: int) -> str:
    """On one line, and with nothing in it that a terminal would obey."""
    cut = value if len(value) <= width else value[: width - 1] + "…"
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in cut)


def row(name: str, value: str) -> str:
    return f"{name:<13}{value}"


def scan_lines(report: Report, measured: Measured, mails: int) -> list[str]:
    status = f"{report.status} (exit code {measured.exit_code})"
    if measured.timed_out:
        status += ", at LAB_TIMEOUT"
    if report.reason:
        status += f": {shortened(report.reason, 400)}"
    return [
        "",
        row("Status", status),
        row("Requests", str(report.requests)),
        row("Time", f"{measured.seconds:.1f} s"),
        row("Peak memory", f"{measured.peak_bytes / 1e6:.0f} MB"),
        row("Mails", str(mails)),
        *input_lines(report),
    ]


def input_lines(report: Report) -> list[str]:
    figure = f"{report.inputs_tested} of {report.inputs} tested, on {report.endpoints} endpoints"
    lines = [row("Inputs", figure)]
    for reason, count in report.untested.items():
        lines.append(f"  {count:>5}  {shortened(reason, 130)}")
    return lines


def shows(finding: Finding, planted: Planted) -> bool:
    # The name may come with its place, as in `query:q`.
    name = finding.parameter.rpartition(":")[2]
    return finding.cwe in planted.cwes and name == planted.input and finding.path.startswith(planted.path)


def findings_lines(report: Report, planted: Sequence[Planted]) -> list[str]:
    return planted_lines(report, planted) + other_lines(report, planted)


def planted_lines(report: Report, planted: Sequence[Planted]) -> list[str]:
    if not planted:
        return ["", "Planted vulnerabilities: none, as the application cannot be extended"]
    found = [it for it in planted if any(shows(finding, it) for finding in report.findings)]
    found_by_kind = Counter(it.kind for it in found)
    all_by_kind = Counter(it.kind for it in planted)
    kinds = ", ".join(f"{kind} {found_by_kind[kind]}/{count}" for kind, count in all_by_kind.items())
    lines = ["", f"Planted vulnerabilities: {len(found)} of {len(planted)} found ({kinds})"]
    for it in planted:
        outcome = "found" if it in found else "MISSED"
        lines.append(f"  {outcome:<7}{it.kind:<7}{it.title}: `{it.input}` at {it.path}")
    return lines


def other_lines(report: Report, planted: Sequence[Planted]) -> list[str]:
    serious = [finding for finding in report.findings if finding.severity in SERIOUS]
    others = [finding for finding in serious if not any(shows(finding, it) for it in planted)]
    lines = ["", f"Other findings of medium or above: {len(others)}"]
    for finding in others:
        place = f"{finding.method} {shortened(finding.url, 110)}"
        if finding.parameter:
            place += f" `{shortened(finding.parameter, 40)}`"
        lines.append(f"  {finding.severity:<9}{finding.check} ({finding.confidence}) {place}")
    return lines
