"""Reads the parts of the scanner's JSON report that the lab needs."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Finding:
    signature: str
    check: str
    severity: str
    confidence: str
    cwe: int
    method: str
    url: str
    parameter: str

    @property
    def path(self) -> str:
        return urlsplit(self.url).path


@dataclass(frozen=True)
class Entry:
    """A write in the scan's journal."""

    id: str
    method: str
    url: str
    state: str
    marker: str


@dataclass(frozen=True)
class Report:
    status: str
    reason: str = ""
    depth: str = ""
    requests: int = 0
    endpoints: int = 0
    inputs: int = 0
    inputs_tested: int = 0
    # How many inputs each reason kept from being tested.
    untested: dict[str, int] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    journal: list[Entry] = field(default_factory=list)


def read_report(path: Path) -> Report | None:
    try:
        data = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return Report(
        status=data["status"],
        reason=data["reason"] or "",
        depth=data["depth"],
        requests=data["coverage"]["requests"],
        endpoints=data["coverage"]["endpoints"],
        inputs=data["coverage"]["inputs"],
        inputs_tested=data["coverage"]["inputs_tested"],
        untested={group["reason"]: group["inputs"] for group in data["coverage"]["untested"]},
        findings=[read_finding(finding) for finding in data["findings"]],
        journal=[read_entry(entry) for entry in data.get("journal", [])],
    )


def read_finding(finding: Any) -> Finding:
    return Finding(
        signature=finding["signature"],
        check=finding["check"],
        severity=finding["severity"],
        confidence=finding["confidence"],
        cwe=finding["cwe"],
        method=finding["method"],
        url=finding["url"],
        parameter=finding["parameter"] or "",
    )


def read_entry(entry: Any) -> Entry:
    return Entry(str(entry["id"]), entry["method"], entry["url"], entry["state"], entry["marker"] or "")
