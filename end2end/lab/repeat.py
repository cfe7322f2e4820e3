"""Scans one copy several times, each against the last report, to see whether the gate fails for nothing."""

import os
from collections.abc import Sequence

from lab.application import Application
from lab.copies import fresh_copy, version
from lab.places import LabError, say
from lab.report import Report, read_report
from lab.scan import read_timeout, results_folder, run_scanner, scan_command
from lab.summary import shortened

DEFAULT_RUNS = 5


def repeat(name: str, app: Application, flags: Sequence[str]) -> int:
    runs = os.environ.get("LAB_RUNS") or str(DEFAULT_RUNS)
    if not runs.isdecimal() or int(runs) == 0:
        raise LabError("LAB_RUNS must be a whole number above 0.")
    fresh_copy(app)
    results = results_folder(name)
    steady = 0
    with app.database(), app.server():
        say(f"Scanning {version(app)} once for a baseline, and then {runs} times. See {results}")
        baseline: list[str] = []
        first: Report | None = None
        for run in range(int(runs) + 1):
            path = results / f"report-{run}.json"
            command = scan_command(app, path, ["--fail-on", "medium", *baseline, *flags])
            measured = run_scanner(command, results / f"scan-{run}.log", read_timeout())
            report = read_report(path)
            if report is None:
                raise LabError(f"Run {run} wrote no report. See {results}")
            first = first or report
            changes = changed_findings(first, report)
            verdict = "baseline" if run == 0 else "pass" if measured.exit_code == 0 else "FAIL"
            print(describe(run, verdict, report, measured.seconds), *changes, sep="\n  ")
            steady += run > 0 and measured.exit_code == 0 and not changes
            baseline = ["--baseline", str(path)]
    print(f"{name}: {steady} of {runs} runs passed with the same findings.")
    return 0 if steady == int(runs) else 1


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
