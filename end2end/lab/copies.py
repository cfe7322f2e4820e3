"""Installs an application, seeds it once, and makes a fresh copy of it for each run."""

import hashlib
import shutil
import socket
from pathlib import Path

from lab.application import Application
from lab.places import LIVE, MAIL, PACKAGES, PRISTINE, RUN, SENDMAIL, SITE, SOURCE, LabError, locked, say
from lab.processes import run

# The files outside an application's own folder that shape what is seeded.
SHARED_SOURCES = ("places.py", "php.py", "web.py")


def download(app: Application) -> None:
    stamp = app.packages / "wanted"
    with locked(app.folder):
        if stamp.exists() and stamp.read_text() == app.wanted:
            return
        say(f"Downloading {app.folder} into {app.packages}")
        shutil.rmtree(app.packages, ignore_errors=True)
        app.packages.mkdir(parents=True)
        (app.packages / "version").write_text(app.download())
        # Last, so that a download that broke off is done again.
        stamp.write_text(app.wanted)


def version(app: Application) -> str:
    return (app.packages / "version").read_text()


def enter_namespace() -> None:
    """Readies the namespaces that scripts/lab has made, and refuses to go on anywhere else."""
    # A kernel with tunnel drivers puts their idle devices in every namespace, so ask which ones are up.
    if run(["ip", "-oneline", "link", "show", "up"]):
        names = ", ".join(name for _, name in socket.if_nameindex())
        raise LabError(f"this is not a new network namespace: it has {names}. Use scripts/lab.")
    run(["ip", "link", "set", "lo", "up"])
    LIVE.mkdir(exist_ok=True)
    # In memory, a copy is quick, belongs to this run alone, and is gone however the run ends.
    run(["mount", "-t", "tmpfs", "lab", LIVE])
    # Every run shares the packages, so no scan may change them.
    run(["mount", "--bind", "-o", "ro", PACKAGES, PACKAGES])


def fresh_copy(app: Application) -> None:
    """Puts the application into the site as it was after seeding."""
    pristine = PRISTINE / app.folder
    stamp = PRISTINE / f"{app.folder}.digest"
    with locked(app.folder):
        wanted = digest(app)
        if not stamp.exists() or stamp.read_text() != wanted:
            stamp.unlink(missing_ok=True)
            seed(app, pristine)
            stamp.write_text(wanted)
        clear()
        run(["cp", "-a", f"{pristine}/.", SITE])


def seed(app: Application, pristine: Path) -> None:
    say(f"Setting up {version(app)}")
    clear()
    app.seed()
    shutil.rmtree(pristine, ignore_errors=True)
    PRISTINE.mkdir(exist_ok=True)
    run(["cp", "-a", SITE, pristine])


def clear() -> None:
    for folder in (SITE, RUN):
        shutil.rmtree(folder, ignore_errors=True)
    for folder in (SITE, MAIL, RUN / "tmp"):
        folder.mkdir(parents=True)
    # Each mail becomes a file, to be counted.
    SENDMAIL.write_text(f'#!/bin/sh\ncat >"$(mktemp "{MAIL}/XXXXXXXX")"\n')
    SENDMAIL.chmod(0o755)


def digest(app: Application) -> str:
    """Changes with anything that the seeded site is made from."""
    own = sorted(path for path in app.source.rglob("*") if path.is_file())
    shared = [SOURCE / name for name in SHARED_SOURCES]
    summed = hashlib.sha256(f"{app.wanted} {version(app)} {SITE}".encode())
    for path in own + shared:
        # The rules say how to judge the data, and nothing about what it is.
        if path.name != "rules.py":
            summed.update(str(path.relative_to(SOURCE)).encode())
            summed.update(path.read_bytes())
    return summed.hexdigest()
