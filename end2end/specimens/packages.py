"""Downloads the frameworks and the databases that are not installed from Debian."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from lab.places import PACKAGES, locked, say
from lab.processes import run

SOURCE = Path(__file__).parent
REQUIREMENTS = SOURCE / "flask_app/requirements.txt"
LOCK = SOURCE / "express_app/package-lock.json"
MONGODB = "mongodb=8.3.7"


def download() -> None:
    with locked("packages"):
        provide("flask", REQUIREMENTS.read_text(), download_flask)
        provide("express", LOCK.read_text(), download_express)
        provide("mongodb", MONGODB, download_mongodb)
        # slapd works only with the library of its own version.
        library = run(["dpkg-query", "--show", "libldap-2*"])
        provide("slapd", library, download_slapd)


def provide(name: str, wanted: str, fill: Callable[[Path], None]) -> None:
    folder = PACKAGES / name
    stamp = folder / "wanted"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    say(f"Downloading {name} into {folder}")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    fill(folder)
    # Last, so that a download that broke off is done again.
    stamp.write_text(wanted)


def download_flask(folder: Path) -> None:
    run([sys.executable, "-m", "venv", folder])
    run([folder / "bin/pip", "install", "--requirement", REQUIREMENTS])


def download_express(folder: Path) -> None:
    shutil.copy(LOCK.with_name("package.json"), folder)
    shutil.copy(LOCK, folder)
    run(["npm", "--prefix", folder, "ci", "--ignore-scripts", "--no-audit", "--no-fund"])


def download_mongodb(folder: Path) -> None:
    channel = ["--override-channels", "--channel", "conda-forge"]
    run(["micromamba", "create", "--quiet", "--yes", "--prefix", folder / "env", *channel, MONGODB])


def download_slapd(folder: Path) -> None:
    run(["env", f"--chdir={folder}", "apt-get", "download", "slapd"])
    for package in folder.glob("*.deb"):
        run(["dpkg-deb", "--extract", package, folder])
