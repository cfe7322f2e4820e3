"""What a case is written with: its declaration, the layout and the shop's data."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

from flask import session

DATA = Path(os.environ["SPECIMENS_DATA"])
MANUALS = DATA / "manuals"
CUSTOMERS = json.loads((DATA / "customers.json").read_text())
SHOP = (DATA / "shop.sql").read_text()

# Whatever a Flask view may return.
Reply = object


@dataclass
class Page:
    path: str
    sound: bool
    # What visitors have saved here. A case and its twin share nothing.
    saved: dict[str, Any] = field(default_factory=dict)


View = Callable[[Page, str], Reply]


@dataclass(frozen=True)
class Case:
    kind: str
    name: str
    checks: list[str]
    login: str
    # Routes below the case's path. The view is given the part of the path that they matched.
    routes: Sequence[str]
    # What the index page's link adds to the path.
    link: str
    view: View


CASES: list[Case] = []


def case(
    kind: str, checks: str, routes: Sequence[str] = (), link: str = "", login: str = ""
) -> Callable[[View], View]:
    def register(view: View) -> View:
        CASES.append(Case(kind, view.__name__.replace("_", "-"), checks.split(), login, routes, link, view))
        return view

    return register


def html(body: str, script: str = "") -> str:
    header = ""
    if "user" in session:
        header = f'<header>Signed in as {escape(session["user"])}. <a href="/logout">Sign out</a></header>'
        token = f'<input type="hidden" name="csrf_token" value="{session["token"]}">'
        body = body.replace("</form>", f"{token}</form>") if 'method="post"' in body else body
    scripts = f"<script>{script}</script>" if script else ""
    head = '<head><meta charset="utf-8"><title>Corner shop</title></head>'
    return f'<!doctype html><html lang="en">{head}<body>{header}<main>{body}</main>{scripts}</body></html>'


def form(method: str, button: str, **fields: str) -> str:
    inputs = "".join(
        f'<label>{name} <input name="{name}" value="{escape(value)}"></label>'
        for name, value in fields.items()
    )
    return f'<form method="{method}">{inputs}<button>{button}</button></form>'


def listing(items: Iterable[object]) -> str:
    rows = "".join(f"<li>{escape(str(item))}</li>" for item in items)
    return f"<ul>{rows}</ul>" if rows else "<p>Nothing matches.</p>"


def query(sql: str, *values: object) -> list[str]:
    """Returns the first column."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(SHOP)
        return [str(row[0]) for row in database.execute(sql, values)]


def quiet_query(sql: str, *values: object) -> list[str]:
    """An error looks like no rows."""
    try:
        return query(sql, *values)
    except (sqlite3.Error, ValueError):
        return []
