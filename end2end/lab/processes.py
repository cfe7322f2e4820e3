"""Runs the programs of an application."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from lab.places import LOG, LOGINS, PORT, RUN, SITE, LabError

Command = Sequence[str | Path]

# Gitea and MariaDB are not to be run as root. This user also cannot undo the lab's mounts.
AS_NOBODY = ["unshare", "--user", "--map-user=65534", "--map-group=65534"]

START_SECONDS = 180
STOP_SECONDS = 30


def run(command: Command, env: Mapping[str, str] | None = None, stdin: str = "") -> str:
    """Runs a command to its end, and returns what it printed."""
    done = subprocess.run(command, env=env, input=stdin.encode(), capture_output=True, check=False)
    output = done.stdout.decode(errors="replace")
    if done.returncode != 0:
        words = " ".join(str(word) for word in command)
        errors = done.stderr.decode(errors="replace")
        raise LabError(f"`{words}` failed:\n{output[-3000:]}{errors[-3000:]}")
    return output


def environment(extra: Mapping[str, str] | None) -> dict[str, str]:
    """Applications show their environment on some pages, so they get none of the caller's."""
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(RUN),
        "TMPDIR": str(RUN / "tmp"),
        "USER": "nobody",
        "LANG": "C.UTF-8",
        "LAB_SITE": str(SITE),
        "LAB_RUN": str(RUN),
        **(extra or {}),
    }


def set_up(command: Command, env: Mapping[str, str] | None = None, stdin: str = "") -> str:
    """Runs a command as the application's user, with the logins in its environment."""
    in_site = ["env", f"--chdir={SITE}"]
    return run([*AS_NOBODY, *in_site, *command], environment({**LOGINS, **(env or {})}), stdin)


def is_listening() -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", PORT)) == 0


@contextmanager
def serving(
    command: Command,
    env: Mapping[str, str] | None = None,
    is_ready: Callable[[], bool] = is_listening,
) -> Iterator[None]:
    """Keeps a server running for the length of a block."""
    with LOG.open("ab") as log:
        server = subprocess.Popen(
            [*AS_NOBODY, *command],
            cwd=SITE,
            env=environment(env),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            # Ctrl-C is for the scanner, which still needs the server to tidy up.
            start_new_session=True,
        )
    try:
        wait_until_ready(server, is_ready)
        yield
    finally:
        stop(server)


def wait_until_ready(server: subprocess.Popen[bytes], is_ready: Callable[[], bool]) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not is_ready():
        if server.poll() is not None or time.monotonic() > deadline:
            raise LabError(f"a server did not start:\n{LOG.read_text(errors='replace')[-3000:]}")
        time.sleep(0.1)


def stop(server: subprocess.Popen[bytes]) -> None:
    """Asks first, so that the server writes out what it holds in memory."""
    with suppress(ProcessLookupError):
        os.killpg(server.pid, signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        server.wait(STOP_SECONDS)
    with suppress(ProcessLookupError):
        os.killpg(server.pid, signal.SIGKILL)
    server.wait()
