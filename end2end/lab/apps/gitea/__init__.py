"""Gitea on SQLite, scanned through its pages or from its OpenAPI description."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from string import Template

from lab.application import Application, form_login
from lab.apps.gitea import rules
from lab.apps.gitea.content import add_content, sign_in
from lab.places import ADMIN, ADMIN_PASSWORD, PORT, RUN, SENDMAIL, SITE, URL
from lab.processes import run, serving, set_up
from lab.records import FILES, Link, Snapshot, Table, files, sqlite_tables
from lab.web import Client

VERSION = "1.25.5"
SETTINGS = SITE / "custom/conf/app.ini"
DATABASE = SITE / "data/gitea.db"
AVATARS = SITE / "data/avatars"
REPOSITORIES = SITE / "repositories"
TOKEN = SITE / "token"


class Gitea(Application):
    folder = "gitea"
    wanted = f"gitea={VERSION}"
    access_line = r"access (?P<method>\S+) (?P<url>\S+) (?P<status>\d{3})"
    set_aside = rules.SET_ASIDE
    sensitive = rules.SENSITIVE

    def download(self) -> str:
        channel = ["--override-channels", "--channel", "conda-forge"]
        run(["micromamba", "create", "--yes", "--prefix", self.packages / "env", *channel, self.wanted])
        return f"Gitea {VERSION}"

    def program(self, name: str) -> Path:
        return self.packages / "env/bin" / name

    def gitea(self, *words: str) -> list[str | Path]:
        return [self.program("gitea"), "--work-path", SITE, "--config", SETTINGS, *words]

    def seed(self) -> None:
        template = Template((self.source / "app.ini").read_text())
        SETTINGS.parent.mkdir(parents=True)
        git = self.program("git")
        SETTINGS.write_text(template.substitute(site=SITE, run=RUN, port=PORT, sendmail=SENDMAIL, git=git))
        set_up(self.gitea("migrate"))
        login = ["--username", ADMIN, "--password", ADMIN_PASSWORD, "--email", "admin@lab.example"]
        set_up(self.gitea("admin", "user", "create", "--admin", "--must-change-password=false", *login))
        options = ["--username", ADMIN, "--token-name", "scanner", "--scopes", "all", "--raw"]
        TOKEN.write_text(set_up(self.gitea("admin", "user", "generate-access-token", *options)).split()[-1])
        with self.server():
            add_content(Client(self.token()))
            sign_in()
            # Pushes are worked off in the background. What is left would be blamed on a scan.
            set_up(self.gitea("manager", "flush-queues"))

    def server(self) -> AbstractContextManager[None]:
        return serving(self.gitea("web"))

    def login_flags(self) -> list[str]:
        return form_login("/user/login")

    def token(self) -> str:
        return TOKEN.read_text()

    def snapshot(self) -> Snapshot:
        snapshot = sqlite_tables(DATABASE)
        snapshot[FILES] = {path: it for path, it in files(SITE).items() if not rules.is_read_otherwise(path)}
        snapshot["avatars"] = {name: {"name": name, **it} for name, it in files(AVATARS).items()}
        snapshot["git refs"] = self.refs()
        snapshot["wiki pages"] = self.wiki_pages()
        return snapshot

    def wiki_pages(self) -> Table:
        pages: Table = {}
        for wiki in sorted(REPOSITORIES.glob("*/*.wiki.git")):
            git: list[str | Path] = [self.program("git"), "--git-dir", wiki]
            for branch in run([*git, "for-each-ref", "--format=%(refname)"]).split():
                for line in run([*git, "ls-tree", "-r", branch]).splitlines():
                    entry, name = line.split("\t", 1)
                    content = run([*git, "cat-file", "blob", entry.split()[2]])
                    pages[f"{wiki.relative_to(REPOSITORIES)} {name}"] = {"content": content}
        return pages

    def refs(self) -> Table:
        """Branches and tags, which stay the same however git packs its files."""
        refs: Table = {}
        for repository in sorted(set(REPOSITORIES.glob("*/*.git")) - set(REPOSITORIES.glob("*/*.wiki.git"))):
            git: list[str | Path] = [self.program("git"), "--git-dir", repository]
            for line in run([*git, "for-each-ref", "--format=%(refname) %(objectname) %(subject)"]).split(
                "\n"
            ):
                if line:
                    name, commit, subject = line.split(" ", 2)
                    refs[f"{repository.relative_to(REPOSITORIES)} {name}"] = {
                        "commit": commit,
                        "subject": subject,
                    }
        return refs

    def links(self) -> Sequence[Link]:
        return rules.links(DATABASE)


class GiteaApi(Gitea):
    def login_flags(self) -> list[str]:
        return ["--openapi", f"{URL}/swagger.v1.json", "--token", self.token()]
