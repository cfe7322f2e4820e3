"""Scans one copy several times, each against the last report, to see whether the gate fails for nothing."""

import os
from collections.abc import Sequence
from pathlib import Path

from lab.application import Application
from lab.copies import fresh_copy
from lab.places import LabError, say
from lab.report import Report, read_report
from lab.scan import read_timeout, results_folder, run_scanner, scan_and_compare, scan_command
from lab.summary import shortened

DEFAULT_RUNS = 5


def repeat(name: str, app: Application, flags: Sequence[str]) -> int:
    runs = os.environ.get("LAB_RUNS") or str(DEFAULT_RUNS)
    if not runs.isdecimal() or int(runs) == 0:
        raise LabError("LAB_RUNS must be a whole number above 0.")
    fresh_copy(app)
    results = results_folder(name)
    exit_code = scan_and_compare(name, app, flags, results)
    baseline = results / "report.json"
    first = require_report(baseline)
    steady = 0
    with app.database(), app.server():
        say(f"Scanning the same copy {runs} more times.")
        for run in range(1, int(runs) + 1):
            path = results / f"report-{run}.json"
            command = scan_command(app, path, ["--fail-on", "medium", "--baseline", str(baseline), *flags])
            measured = run_scanner(command, results / f"scan-{run}.log", read_timeout())
            report = require_report(path)
            changes = changed_findings(first, report)
            verdict = "pass" if measured.exit_code == 0 else "FAIL"
            print(describe(run, verdict, report, measured.seconds), *changes, sep="\n  ")
            steady += measured.exit_code == 0 and not changes
            baseline = path
    print(f"{name}: {steady} of {runs} runs passed with the same findings.")
    return exit_code if steady == int(runs) else 1


def require_report(path: Path) -> Report:
    report = read_report(path)
    if report is None:
        raise LabError(f"The scanner did not write {path}.")
    return report


def describe(run: int, verdict: str, report: Report, seconds: float) -> str:
    figures = f"{len(report.findings)} findings, {report.inputs_tested} of {report.inputs} inputs tested"
    reason = f" {shortened(report.reason, 400)}" if report.reason else ""
    cost = f"{report.requests} requests, {seconds:.0f} s"
    return f"{run}  {verdict}: {report.status}, {figures}, {cost}.{reason}"


def changed_findings(first: Report, later: Report) -> list[str]:
    before = {finding.signature: finding for finding in first.findings}
    now = {finding.signature: finding for finding in later.findings}
    changes = [("gone", before[key]) for key in before.keys() - now.keys()]
    changes += [("new", now[key]) for key in now.keys() - before.keys()]
    return sorted(f"{how}: {it.check} at {shortened(f'{it.url} {it.parameter}', 150)}" for how, it in changes)
