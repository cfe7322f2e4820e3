"""What the applications in PHP share: Debian's packages, and PHP's own web server."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from lab.places import ADDRESS, RUN, SENDMAIL
from lab.processes import run, serving

ACCESS_LINE = r"\[(?P<status>\d{3})\]: (?P<method>\S+) (?P<url>\S+)"

# One for each request that a scan has in flight, and two for those that an application sends to itself.
WORKERS = 8

SETTINGS = {
    "opcache.enable_cli": "1",
    "opcache.memory_consumption": "192",
    "display_errors": "0",
    "memory_limit": "256M",
    "max_execution_time": "30",
    "sendmail_path": str(SENDMAIL),
    "session.save_path": str(RUN / "tmp"),
}

PHP = ["php", *(f"-d{name}={value}" for name, value in SETTINGS.items())]


def unpack_debian_packages(names: Sequence[str], folder: Path) -> str:
    """Returns the version of the first. Debian serves only its latest build, so none can be pinned."""
    run(["env", f"--chdir={folder}", "apt-get", "download", "-qq", *names])
    first = next(folder.glob(f"{names[0]}_*.deb"))
    version = run(["dpkg-deb", "--field", first, "Version"]).strip()
    for package in list(folder.glob("*.deb")):
        run(["dpkg-deb", "--extract", package, folder])
        package.unlink()
    return version


def php_server(root: Path, router: Path | None = None) -> AbstractContextManager[None]:
    command: list[str | Path] = [*PHP, "-S", ADDRESS, "-t", root]
    if router is not None:
        command.append(router)
    return serving(command, {"PHP_CLI_SERVER_WORKERS": str(WORKERS)})
