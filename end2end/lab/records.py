"""Reads an application's data, from databases and files alike, as tables of records."""

import gzip
import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Record = dict[str, str]
Table = dict[str, Record]
Snapshot = dict[str, Table]

FILES = "files"
NULL = "NULL"


@dataclass(frozen=True)
class Link:
    """A column of one table that holds the value of a column of another."""

    table: str
    column: str
    target: str
    target_column: str = "id"


def text(value: object) -> str:
    if value is None:
        return NULL
    if isinstance(value, bytes):
        return text_or_digest(value)
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def text_or_digest(content: bytes) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError:
        return f"{len(content)} bytes, SHA-256 {hashlib.sha256(content).hexdigest()}"


def table(rows: Iterable[Mapping[str, Any]], key: Sequence[str]) -> Table:
    """Files rows under their key. Without one, a row is known by all of its values."""
    records: Table = {}
    seen: Counter[str] = Counter()
    for row in rows:
        record = {column: text(value) for column, value in row.items()}
        name = "/".join(record.get(column, NULL) for column in key or record)
        seen[name] += 1
        # A row must not hide behind its twin.
        if seen[name] > 1:
            name = f"{name} #{seen[name]}"
        records[name] = record
    return records


def files(root: Path) -> Table:
    records: Table = {}
    for path in sorted(root.rglob("*")):
        name = str(path.relative_to(root))
        # A server that is still running may remove a temporary file at any time.
        with suppress(FileNotFoundError):
            if path.is_symlink():
                records[name] = {"link": str(path.readlink())}
            elif path.is_file():
                records[name] = {"content": file_content(path)}
    return records


def file_content(path: Path) -> str:
    content = path.read_bytes()
    # A marker is to be found in a packed revision too.
    if path.suffix == ".gz":
        with suppress(OSError, EOFError):
            content = gzip.decompress(content)
    return text_or_digest(content)


def open_sqlite(path: Path) -> closing[sqlite3.Connection]:
    connection = sqlite3.connect(path, timeout=60)
    connection.row_factory = sqlite3.Row
    # A probe may have stored bytes that are not UTF-8.
    connection.text_factory = lambda content: content.decode(errors="replace")
    return closing(connection)


def table_names(connection: sqlite3.Connection) -> list[str]:
    # A virtual table holds nothing itself. What it shows is in ordinary tables.
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'"
    return [row["name"] for row in connection.execute(query)]


def sqlite_tables(path: Path) -> Snapshot:
    snapshot: Snapshot = {}
    with open_sqlite(path) as connection:
        for name in table_names(connection):
            columns = connection.execute("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [name])
            key = [column["name"] for column in columns]
            rows = connection.execute(f'SELECT * FROM "{name}"')
            snapshot[name] = table((dict(row) for row in rows), key)
    return snapshot


def sqlite_foreign_keys(path: Path) -> list[Link]:
    links = []
    with open_sqlite(path) as connection:
        for name in table_names(connection):
            for key in connection.execute("SELECT * FROM pragma_foreign_key_list(?)", [name]):
                links.append(Link(name, key["from"], key["table"], key["to"] or "id"))
    return links
