"""Runs one scan between two snapshots, and keeps what it leaves."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lab.application import Application
from lab.copies import fresh_copy, version
from lab.difference import compare
from lab.harm import judge
from lab.places import LOG, MAIL, RESULTS, LabError, say
from lab.report import Report, read_report
from lab.summary import Measured, findings_lines, scan_lines
from lab.summary_of_data import data_lines, set_aside_lines, verdict_line

# How many records of a table, or of a list, are printed. The results have all of them.
PRINTED = 5

# How long a scan may take to tidy up and write its report after it was told to end.
GRACE_SECONDS = 300


def scan(name: str, app: Application, flags: Sequence[str]) -> int:
    fresh_copy(app)
    return scan_and_compare(name, app, flags, results_folder(name))


def scan_and_compare(name: str, app: Application, flags: Sequence[str], results: Path) -> int:
    timeout = read_timeout()
    with app.database():
        with app.server():
            before = app.snapshot()
            say(f"Scanning {version(app)}. Its progress is in {results / 'scan.log'}")
            command = scan_command(app, results / "report.json", flags)
            measured = run_scanner(command, results / "scan.log", timeout)
        # Only a server that has stopped has written everything.
        after = app.snapshot()
    keep_logs(app, results)

    # A scanner that died may still have done harm, so the data is judged without its report.
    found = read_report(results / "report.json")
    report = found or Report("no report", (results / "scan.log").read_text(errors="replace")[-400:].strip())
    difference = compare(before, after, app.set_aside)
    judgement = judge(difference, report, app.sensitive, app.links())
    whole = data_lines(judgement, report, None) + set_aside_lines(difference)
    (results / "difference.txt").write_text("\n".join(whole) + "\n", errors="replace")

    lines = [
        " ".join([f"{name}: {version(app)}", *flags]),
        *scan_lines(report, measured, len(list(MAIL.iterdir()))),
        *findings_lines(report, app.planted),
        *data_lines(judgement, report, PRINTED),
        "",
        f"Results: {results}",
        verdict_line(judgement, report),
    ]
    summary = "\n".join(lines)
    (results / "summary.txt").write_text(summary + "\n", errors="replace")
    print(summary)
    if judgement.harms():
        return 1
    return 0 if found else 2


def results_folder(name: str) -> Path:
    RESULTS.mkdir(exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=f"{name}-{time.strftime('%Y%m%d-%H%M%S')}-", dir=RESULTS))


def scan_command(app: Application, report: Path, flags: Sequence[str]) -> list[str]:
    binary = shutil.which(os.environ["PARAPET_BIN"])
    if binary is None:
        raise LabError(f"PARAPET_BIN is {os.environ['PARAPET_BIN']}, which is not a program.")
    output = ["--format", "json", "--output", str(report)]
    return [binary, "scan", app.target, *output, *app.login_flags(), *flags]


def read_timeout() -> float:
    try:
        return float(os.environ.get("LAB_TIMEOUT") or "inf")
    except ValueError as error:
        raise LabError("LAB_TIMEOUT must be a number of seconds.") from error


def run_scanner(command: Sequence[str], log: Path, timeout: float) -> Measured:
    started = time.monotonic()
    with log.open("wb") as file:
        # In a session of its own it gets Ctrl-C once, from here, and not from the terminal as well.
        scanner = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, start_new_session=True
        )
    usual = signal.signal(signal.SIGINT, lambda *_: scanner.send_signal(signal.SIGINT))
    peak = 0
    timed_out = False
    while scanner.poll() is None:
        peak = max(peak, peak_memory(scanner.pid))
        elapsed = time.monotonic() - started
        if elapsed > timeout + GRACE_SECONDS:
            scanner.kill()
        elif elapsed > timeout and not timed_out:
            timed_out = True
            scanner.send_signal(signal.SIGINT)
        time.sleep(0.1)
    signal.signal(signal.SIGINT, usual)
    return Measured(time.monotonic() - started, peak, scanner.returncode, timed_out)


def peak_memory(pid: int) -> int:
    """In bytes. The figure that `wait` gives would include this process, from which the scanner is forked."""
    with suppress(OSError):
        peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
        if peak:
            return int(peak[1]) * 1024
    return 0


def keep_logs(app: Application, results: Path) -> None:
    """Writes the requests in one form for all applications, and the rest of the server's log apart."""
    pattern = re.compile(app.access_line)
    with (
        LOG.open(errors="replace") as log,
        (results / "access.log").open("w") as access,
        (results / "server.log").open("w") as rest,
    ):
        for line in log:
            request = pattern.search(line)
            if request:
                access.write(f"{request['method']} {request['url']} {request['status']}\n")
            # PHP notes each connection twice.
            elif not line.endswith((" Accepted\n", " Closing\n")):
                rest.write(line)
