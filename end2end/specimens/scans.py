"""Scans a group: its index page, or each page alone where a check reports once for an origin."""

import os
import shutil
import subprocess
import time
from pathlib import Path
from urllib.parse import urljoin

from lab.places import URL, LabError
from lab.report import Finding, read_report
from specimens.cases import PASSWORD, USERNAME, Group
from specimens.score import Score


def scan_group(group: Group, depth: str, results: Path) -> Score:
    score = Score()

    def scan(path: str, login: str) -> list[Finding]:
        name = group.framework + path.rstrip("/").replace("/", "-")
        report_path = results / f"{name}.json"
        started = time.monotonic()
        with (results / f"{name}.log").open("wb") as log:
            command = scan_command(path, login, depth, report_path)
            subprocess.run(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, check=False)
        score.seconds += time.monotonic() - started
        report = read_report(report_path)
        if report is None:
            score.failures.append(f"{path} has no report. See {name}.log")
            return []
        if report.status != "completed":
            score.failures.append(f"{path} is {report.status}: {report.reason}")
        score.requests += report.requests
        return report.findings

    shared = [case for case in group.cases if not case.needs_own_scan]
    # One case that needs a login signs in the whole scan.
    findings = scan(f"/{group.kind}/", max(case.login for case in shared)) if shared else []
    for case in group.cases:
        if case.needs_own_scan:
            score.judge_case(case, scan(case.path(sound=False), case.login))
            score.judge_twin(case, scan(case.path(sound=True), case.login))
        else:
            score.judge_case(case, findings)
            score.judge_twin(case, findings)
    return score


def scan_command(path: str, login: str, depth: str, report: Path) -> list[str]:
    binary = shutil.which(os.environ["PARAPET_BIN"])
    if binary is None:
        raise LabError(f"PARAPET_BIN is {os.environ['PARAPET_BIN']}, which is not a program.")
    target = URL + path
    command = [binary, "scan", target, "--depth", depth, "--format", "json", "--output", str(report)]
    if login:
        command += ["--login-url", urljoin(target, login), "--username", USERNAME, "--password", PASSWORD]
    return command
