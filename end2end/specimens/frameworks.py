"""Lists the cases of each framework's application, and runs it."""

import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass

from lab.places import ADDRESS, PACKAGES, PORT, RUN, SITE
from lab.processes import Command, serving, set_up
from specimens.cases import PASSWORD, USERNAME, Case, Group
from specimens.databases import DATA, mariadb, mongodb, openldap
from specimens.packages import SOURCE


@dataclass(frozen=True)
class Framework:
    name: str
    # Prints the cases as JSON.
    lister: Command
    server: Command
    databases: Sequence[Callable[[], AbstractContextManager[None]]] = ()

    def groups(self, unseen: bool) -> list[Group]:
        cases = [Case(**fields) for fields in json.loads(set_up(self.lister, environment(unseen)))]
        kinds = sorted({case.kind for case in cases})
        return [Group(self.name, kind, [case for case in cases if case.kind == kind]) for kind in kinds]

    @contextmanager
    def serving(self, unseen: bool) -> Iterator[None]:
        with ExitStack() as running:
            for database in self.databases:
                running.enter_context(database())
            running.enter_context(serving(self.server, environment(unseen)))
            yield


def environment(unseen: bool) -> dict[str, str]:
    return {
        "SPECIMENS_SET": "unseen" if unseen else "seen",
        "SPECIMENS_DATA": str(DATA),
        "SPECIMENS_PORT": str(PORT),
        "SPECIMENS_USERNAME": USERNAME,
        "SPECIMENS_PASSWORD": PASSWORD,
        "PHP_CLI_SERVER_WORKERS": "4",
    }


def lay_out_site() -> None:
    """The applications run from a copy in memory, so what they write ends with the run."""
    shutil.copytree(SOURCE, SITE / "specimens", ignore=shutil.ignore_patterns("node_modules"))
    (SITE / "node_modules").symlink_to(PACKAGES / "express/node_modules")
    (RUN / "tmp").mkdir(parents=True)


FLASK: Command = [PACKAGES / "flask/bin/python", "-m", "specimens.flask_app"]
EXPRESS = ["node", "specimens/express_app/server.js"]
SLIM = "specimens/slim_app/index.php"
PHP = ["php", "-d", "opcache.enable_cli=1", "-d", f"session.save_path={RUN / 'tmp'}", "-d", "expose_php=0"]

FRAMEWORKS = (
    Framework("flask", [*FLASK, "--list"], FLASK),
    Framework("express", [*EXPRESS, "--list"], EXPRESS, [mongodb]),
    Framework("slim", [*PHP, SLIM], [*PHP, "-q", "-S", ADDRESS, SLIM], [mariadb, openldap]),
)
