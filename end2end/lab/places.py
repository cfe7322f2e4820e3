"""Where the lab keeps things, and what is the same for every application."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SOURCE = Path(__file__).parent
HOME = Path(os.environ["LAB_HOME"])
PACKAGES = HOME / "packages"
PRISTINE = HOME / "pristine"
RESULTS = HOME / "results"

# Applications write their own path into their data, so every copy has this one. Each run mounts its own here.
LIVE = HOME / "live"
# All that belongs to the application. It is what is kept after seeding, and copied for a scan.
SITE = LIVE / "site"
# What belongs to one run: logs, sockets, temporary files and mail.
RUN = LIVE / "run"
LOG = RUN / "server.log"
MAIL = RUN / "mail"
SENDMAIL = RUN / "sendmail"

PORT = 8080
ADDRESS = f"127.0.0.1:{PORT}"
URL = f"http://{ADDRESS}"

ADMIN = "admin"
ADMIN_PASSWORD = "Lab-first-user-7"
EDITOR = "editor"
EDITOR_PASSWORD = "Lab-second-user-7"

LOGINS = {
    "LAB_URL": URL,
    "LAB_ADMIN": ADMIN,
    "LAB_ADMIN_PASSWORD": ADMIN_PASSWORD,
    "LAB_EDITOR": EDITOR,
    "LAB_EDITOR_PASSWORD": EDITOR_PASSWORD,
}


class LabError(Exception):
    """The lab itself could not go on, which says nothing about the scanner."""


def say(message: str) -> None:
    print(f"==> {message}", file=sys.stderr)


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Keeps two runs from installing or seeding the same application at once."""
    HOME.mkdir(parents=True, exist_ok=True)
    with (HOME / f"{name}.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
