"""Wagtail in French, on SQLite, with the Django app Atelier in its admin."""

import shutil
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from lab.application import SQL_INJECTION, TRAVERSAL, XSS, Application, Planted, form_login
from lab.apps.wagtail import rules
from lab.places import ADDRESS, SITE
from lab.processes import run, serving, set_up
from lab.records import FILES, Link, Snapshot, files, sqlite_foreign_keys, sqlite_tables

REQUIREMENTS = Path(__file__).with_name("requirements.txt")
DATABASE = SITE / "db.sqlite3"
DJANGO = {"DJANGO_SETTINGS_MODULE": "settings", "PYTHONDONTWRITEBYTECODE": "1"}


class Wagtail(Application):
    folder = "wagtail"
    wanted = REQUIREMENTS.read_text()
    access_line = r"^access (?P<method>\S+) (?P<url>\S+) \S+ (?P<status>\d{3})"
    set_aside = rules.SET_ASIDE
    sensitive = rules.SENSITIVE
    planted = (
        Planted("read", "/admin/atelier/articles/", "terme", SQL_INJECTION, "SQL injection in a search"),
        Planted("read", "/admin/atelier/notices/", "fichier", TRAVERSAL, "Traversal in a file viewer"),
        Planted("create", "/admin/atelier/fournisseurs/", "societe", XSS, "Stored XSS, can be deleted"),
        Planted("create", "/admin/atelier/consignes/", "consigne", XSS, "Stored XSS, cannot be deleted"),
        Planted("edit", "/admin/atelier/articles/", "remarque", XSS, "Stored XSS in an empty field"),
    )

    def python(self, *words: str) -> list[str | Path]:
        return [self.packages / "venv/bin/python", *words]

    def download(self) -> str:
        run([sys.executable, "-m", "venv", self.packages / "venv"])
        run(self.python("-m", "pip", "install", "--requirement", str(REQUIREMENTS)))
        version = run(self.python("-c", "import wagtail; print(wagtail.__version__)"))
        return f"Wagtail {version.strip()}"

    def seed(self) -> None:
        shutil.copytree(self.source / "site", SITE, dirs_exist_ok=True)
        set_up(self.python("-m", "prepare"), DJANGO)

    def server(self) -> AbstractContextManager[None]:
        workers = ["--workers=2", "--threads=3", "--preload", "--graceful-timeout=5"]
        log = ["--access-logfile=-", "--access-logformat=access %(r)s %(s)s"]
        return serving(self.python("-m", "gunicorn", f"--bind={ADDRESS}", *workers, *log, "wsgi"), DJANGO)

    def login_flags(self) -> list[str]:
        return form_login("/admin/login/")

    def snapshot(self) -> Snapshot:
        snapshot = sqlite_tables(DATABASE)
        snapshot[FILES] = {path: it for path, it in files(SITE).items() if not path.startswith(DATABASE.name)}
        return snapshot

    def links(self) -> Sequence[Link]:
        return [*sqlite_foreign_keys(DATABASE), *rules.LINKS]
