"""Runs MongoDB, MariaDB and OpenLDAP, each with fresh data."""

import socket
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from lab.places import PACKAGES, RUN, SITE
from lab.processes import serving, set_up

DATA = SITE / "specimens/data"


def listens(port: int) -> Callable[[], bool]:
    def is_ready() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    return is_ready


def new_folder(name: str) -> Path:
    (RUN / name).mkdir()
    return RUN / name


def mongodb() -> AbstractContextManager[None]:
    """The Express application fills it."""
    flags = [f"--dbpath={new_folder('mongodb')}", "--nounixsocket", "--quiet", "--wiredTigerCacheSizeGB=0.25"]
    return serving([PACKAGES / "mongodb/env/bin/mongod", *flags], is_ready=listens(27017))


def mariadb() -> AbstractContextManager[None]:
    folder = new_folder("mariadb")
    seed = RUN / "shop.sql"
    seed.write_text(f"CREATE DATABASE shop;\nUSE shop;\n{(DATA / 'shop.sql').read_text()}")
    places = [f"--datadir={folder}", f"--socket={folder}/socket", f"--init-file={seed}"]
    # Without accounts and InnoDB it needs no installation, and starts in a moment.
    bare = ["--skip-grant-tables", "--skip-innodb", "--default-storage-engine=MyISAM"]
    # With no accounts, nothing else would keep an injected query from the machine's files.
    confined = ["--bind-address=127.0.0.1", f"--secure-file-priv={folder}"]
    return serving(["mariadbd", "--no-defaults", *places, *bare, *confined], is_ready=listens(3306))


def openldap() -> AbstractContextManager[None]:
    root = PACKAGES / "slapd"
    config = RUN / "slapd.conf"
    schemas = [f"include {root}/etc/ldap/schema/{it}.schema" for it in ("core", "cosine", "inetorgperson")]
    modules = [f"modulepath {root}/usr/lib/ldap", "moduleload back_mdb"]
    database = ["database mdb", "suffix dc=shop,dc=example", f"directory {new_folder('ldap')}"]
    config.write_text("\n".join([*schemas, *modules, *database, ""]))
    slapd = root / "usr/sbin/slapd"
    env = {"LD_LIBRARY_PATH": str(next(root.glob("usr/lib/*-linux-*")))}
    set_up([slapd, "-T", "add", "-f", config, "-l", DATA / "staff.ldif"], env)
    # Any debug level keeps it in the foreground.
    return serving([slapd, "-d", "0", "-f", config, "-h", "ldap://127.0.0.1:3890"], env, listens(3890))
