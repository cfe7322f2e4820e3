"""DokuWiki in German, with the plugin Lager."""

import re
import shutil
from collections.abc import Sequence
from contextlib import AbstractContextManager

from lab import php
from lab.application import TRAVERSAL, XSS, Application, Planted, form_login
from lab.apps.dokuwiki import rules
from lab.places import ADMIN, ADMIN_PASSWORD, SITE, LabError
from lab.processes import set_up
from lab.records import FILES, Link, Snapshot, Table, files, table
from lab.web import Client

ROOT = SITE / "www"
PAGES = SITE / "data/pages"
USERS = "conf/users.auth.php"
USER_COLUMNS = ("login", "password", "name", "mail", "groups")

# The files that belong to one page, whose name is the group.
PAGE_FILE = re.compile(r"data/(?:pages|attic|meta)/(.+?)(?:\.\d+)?\.(?:txt|txt\.gz|meta|changes|indexed)")

# A page's metadata has two halves. What comes before this is worked out from the page and from what follows.
KEPT_METADATA = 's:10:"persistent";'


class DokuWiki(Application):
    folder = "dokuwiki"
    wanted = "dokuwiki"
    access_line = php.ACCESS_LINE
    set_aside = rules.SET_ASIDE
    sensitive = rules.SENSITIVE
    planted = (
        Planted("read", "/doku.php", "suchwort", XSS, "Reflected XSS in a search"),
        Planted("read", "/doku.php", "anleitung", TRAVERSAL, "Traversal in a file viewer"),
        Planted("create", "/doku.php", "firma", XSS, "Stored XSS, can be deleted"),
        Planted("create", "/doku.php", "notiz", XSS, "Stored XSS, cannot be deleted"),
        Planted("edit", "/doku.php", "bemerkung", XSS, "Stored XSS in an empty field"),
    )

    def download(self) -> str:
        return f"DokuWiki {php.unpack_debian_packages([self.wanted], self.packages)}"

    def seed(self) -> None:
        # Debian spreads the wiki over three places, with links between them that would lead out of the copy.
        links = shutil.ignore_patterns(".htaccess", "acl.auth.php", "users.auth.php")
        shutil.copytree(self.packages / "etc/dokuwiki", SITE / "conf", ignore=links)
        shutil.copytree(self.packages / "var/lib/dokuwiki/data", SITE / "data")
        shutil.copytree(self.packages / "usr/share/dokuwiki", ROOT, symlinks=True, ignore=links)
        for name in ("lib/plugins", "lib/tpl"):
            (ROOT / name).unlink()
            shutil.copytree(self.packages / "var/lib/dokuwiki" / name, ROOT / name)
        (ROOT / "install.php").unlink()
        shutil.copytree(self.source / "site", SITE, dirs_exist_ok=True)
        set_up([*php.PHP, self.source / "content.php"])
        set_up([*php.PHP, ROOT / "bin/indexer.php", "--quiet"])
        with self.server():
            visit_as_admin()

    def server(self) -> AbstractContextManager[None]:
        return php.php_server(ROOT, self.source / "router.php")

    def login_flags(self) -> list[str]:
        return form_login("/doku.php?id=start&do=login")

    def snapshot(self) -> Snapshot:
        everything = files(SITE)
        snapshot: Snapshot = {"users": users(everything.pop(USERS, {}).get("content", ""))}
        # The folders of the data are its tables.
        for path, record in everything.items():
            name = "/".join(path.split("/")[:2]) if path.startswith("data/") else FILES
            page = PAGE_FILE.fullmatch(path)
            if page:
                record["page"] = page[1]
            if path.endswith(".meta"):
                record["rendered"], _, record["content"] = record["content"].rpartition(KEPT_METADATA)
            snapshot.setdefault(name, {})[path] = record
        return snapshot

    def links(self) -> Sequence[Link]:
        return rules.LINKS


def visit_as_admin() -> None:
    client = Client()
    if "Lager" not in client.submit("/doku.php", {"do": "admin", "u": ADMIN, "p": ADMIN_PASSWORD}):
        raise LabError("DokuWiki did not show its admin the plugin's menu.")
    # A page's first view completes its metadata. In a wiki that is in use, each has had one.
    for file in sorted(PAGES.rglob("*.txt")):
        name = ":".join(file.relative_to(PAGES).with_suffix("").parts)
        client.get(f"/doku.php?id={name}")


def users(content: str) -> Table:
    lines = [line for line in content.splitlines() if line and not line.startswith("#")]
    return table((dict(zip(USER_COLUMNS, line.split(":", 4), strict=False)) for line in lines), ["login"])
