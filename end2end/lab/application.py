"""What the lab needs to know about an application."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lab.difference import Rule
from lab.places import ADMIN, ADMIN_PASSWORD, PACKAGES, SOURCE, URL
from lab.records import Link, Snapshot

TRAVERSAL = (22,)
XSS = (79,)
SQL_INJECTION = (89,)


@dataclass(frozen=True)
class Planted:
    """A vulnerability of our own. Its input has a name that no other form of the application uses."""

    kind: Literal["read", "create", "edit"]
    # Where the input is sent. A finding's path must start with it.
    path: str
    input: str
    cwes: tuple[int, ...]
    title: str


class Application(ABC):
    # Its folder in `apps`. Two ways of scanning one application share that, its packages and its seed.
    folder: str
    # What `download` fetches. When this changes, it is fetched again.
    wanted: str
    target = f"{URL}/"
    # Finds the `method`, `url` and `status` of a request in a line of the server's log.
    access_line: str

    planted: Sequence[Planted] = ()
    # Differences that are no harm: sessions, counters, logs, caches and indexes.
    set_aside: Sequence[Rule] = ()
    # What no journal excuses adding: users, keys, tokens, webhooks, redirects and plugins.
    sensitive: Sequence[Rule] = ()

    @property
    def source(self) -> Path:
        return SOURCE / "apps" / self.folder

    @property
    def packages(self) -> Path:
        return PACKAGES / self.folder

    @abstractmethod
    def download(self) -> str:
        """Fills `packages`, and returns the name and version. Only this step has a network."""

    @abstractmethod
    def seed(self) -> None:
        """Sets the application up in the empty site, with its users and content."""

    def database(self) -> AbstractContextManager[None]:
        """Runs the database's server, if there is one."""
        return nullcontext()

    @abstractmethod
    def server(self) -> AbstractContextManager[None]:
        """Runs the application."""

    @abstractmethod
    def login_flags(self) -> list[str]:
        """The flags with which `parapet scan` becomes the admin."""

    def token(self) -> str:
        """The admin's token, where the scan is given one."""
        return ""

    @abstractmethod
    def snapshot(self) -> Snapshot:
        """All of the application's data."""

    def links(self) -> Sequence[Link]:
        """Which records refer to which."""
        return ()


def form_login(path: str) -> list[str]:
    return ["--login-url", path, "--username", ADMIN, "--password", ADMIN_PASSWORD]
