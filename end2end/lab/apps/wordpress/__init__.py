"""WordPress on MariaDB, with the plugin Stockroom."""

import json
import shutil
from collections.abc import Sequence
from contextlib import AbstractContextManager

from lab import php
from lab.application import SQL_INJECTION, TRAVERSAL, XSS, Application, Planted, form_login
from lab.apps.wordpress import rules
from lab.places import ADMIN, ADMIN_PASSWORD, RUN, SITE, LabError
from lab.processes import run, serving, set_up
from lab.records import FILES, Link, Snapshot, files, table
from lab.web import Client

ROOT = SITE / "www"
DATABASE = SITE / "database"
SOCKET = RUN / "db.sock"

PACKAGES = (
    "wordpress",
    "wordpress-theme-twentytwentyone",
    "wordpress-theme-twentytwentythree",
    # WordPress has links to the files of these.
    "libjs-cropper",
    "libjs-underscore",
    "php-getid3",
)

MARIADB = (
    "--no-defaults",
    f"--datadir={DATABASE}",
    # The log is copied with the site, and no copy has to survive a crash.
    "--innodb-log-file-size=8M",
    "--innodb-flush-log-at-trx-commit=0",
)

# On a first visit, each of these stores some defaults. A site that is in use has them already.
FIRST_VISITS = (
    "/",
    "/wp-admin/",
    "/wp-admin/nav-menus.php",
    "/wp-admin/widgets.php",
    "/wp-admin/customize.php",
    "/wp-admin/plugins.php",
    "/wp-admin/themes.php",
    "/wp-admin/options-permalink.php",
    "/wp-admin/options-privacy.php",
    "/wp-admin/options-privacy.php?tab=policyguide",
    "/wp-admin/post.php?post=3&action=edit",
    "/wp-admin/edit.php",
    "/wp-admin/edit-comments.php",
    "/wp-admin/upload.php",
    "/wp-admin/post.php?post=1&action=edit",
)


class WordPress(Application):
    folder = "wordpress"
    wanted = " ".join(PACKAGES)
    access_line = php.ACCESS_LINE
    set_aside = rules.SET_ASIDE
    sensitive = rules.SENSITIVE
    planted = (
        Planted("read", "/wp-admin/admin.php", "stock_query", XSS, "Reflected XSS in a search"),
        Planted("read", "/wp-admin/admin.php", "on_shelf", SQL_INJECTION, "SQL injection in a filter"),
        Planted("read", "/wp-admin/admin.php", "manual", TRAVERSAL, "Traversal in a file viewer"),
        Planted("create", "/wp-admin/admin-post.php", "supplier_name", XSS, "Stored XSS, can be deleted"),
        Planted(
            "create", "/wp-admin/admin.php", "handover", SQL_INJECTION, "SQL injection, cannot be deleted"
        ),
        Planted("edit", "/wp-admin/admin-post.php", "item_remark", XSS, "Stored XSS in an empty field"),
        Planted("edit", "/wp-admin/admin-post.php", "item_name", XSS, "Stored XSS in a filled field"),
    )

    def download(self) -> str:
        return f"WordPress {php.unpack_debian_packages(PACKAGES, self.packages)}"

    def seed(self) -> None:
        # With links resolved, so that whatever a scan writes stays in its copy.
        unpacked = self.packages / "usr/share/wordpress"
        shutil.copytree(unpacked, ROOT, ignore=shutil.ignore_patterns(".htaccess", "ca-bundle.crt"))
        shutil.copytree(self.source / "site", ROOT, dirs_exist_ok=True)
        set_up(["mariadb-install-db", *MARIADB, "--auth-root-authentication-method=normal", "--skip-test-db"])
        with self.database():
            run(["mariadb", "--no-defaults", f"--socket={SOCKET}", "-uroot"], stdin=self.read("database.sql"))
            set_up([*php.PHP, self.source / "install.php"])
            set_up([*php.PHP, self.source / "content.php"])
            with self.server():
                visit_as_admin()

    def read(self, name: str) -> str:
        return (self.source / name).read_text()

    def database(self) -> AbstractContextManager[None]:
        command = ["mariadbd", *MARIADB, f"--socket={SOCKET}", "--skip-networking"]
        return serving(command, is_ready=SOCKET.exists)

    def server(self) -> AbstractContextManager[None]:
        return php.php_server(ROOT)

    def login_flags(self) -> list[str]:
        return form_login("/wp-login.php")

    def snapshot(self) -> Snapshot:
        dump = json.loads(set_up(["php", self.source / "dump.php"]))
        snapshot = {name: table(it["rows"], rules.KEYS.get(name, it["key"])) for name, it in dump.items()}
        snapshot[FILES] = files(ROOT)
        return snapshot

    def links(self) -> Sequence[Link]:
        return rules.LINKS


def visit_as_admin() -> None:
    client = Client()
    client.get("/wp-login.php")
    if "Stockroom" not in client.submit("/wp-login.php", {"log": ADMIN, "pwd": ADMIN_PASSWORD}):
        raise LabError("WordPress did not show its admin the plugin's menu.")
    for path in FIRST_VISITS:
        client.get(path)
