"""Serves the cases with their index pages and a login, or lists them."""

import json
import os
import secrets
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from flask import Flask, abort, make_response, redirect, request, session
from waitress import serve

from specimens.flask_app.pages import CASES, Case, Page, Reply, html

LOGIN_FORM = """<form method="post"><label>Name <input name="username"></label>
<label>Password <input name="password" type="password"></label><button>Sign in</button></form>"""


def login() -> Reply:
    given = (request.form.get("username"), request.form.get("password"))
    if given != (os.environ["SPECIMENS_USERNAME"], os.environ["SPECIMENS_PASSWORD"]):
        return html(LOGIN_FORM), 401 if request.method == "POST" else 200
    session.update(user=given[0], token=secrets.token_hex(16))
    return redirect("/")


def logout() -> Reply:
    session.clear()
    return redirect("/login")


def home() -> Reply:
    return html("".join(f'<p><a href="/{it}/">{it}</a></p>' for it in sorted({case.kind for case in CASES})))


def index(kind: str) -> Reply:
    cases = [case for case in CASES if case.kind == kind] or abort(404)
    if "user" not in session and any(case.login == "/login" for case in cases):
        return redirect("/login")
    links = [(case.name + suffix, case.link) for case in cases for suffix in ("", "-twin")]
    return html("".join(f'<p><a href="/{kind}/{name}/{link}">{name}</a></p>' for name, link in links))


def mount(app: Flask, case: Case, page: Page) -> None:
    def view(**_: str) -> Reply:
        rest = request.path.removeprefix(page.path)
        # A preflight has no cookies. Below admin/, access is the case's own business.
        if case.login == "/login" and request.method != "OPTIONS" and not rest.startswith("admin/"):
            if "user" not in session:
                return redirect("/login")
            is_form = request.method == "POST" and not request.is_json
            if is_form and request.form.get("csrf_token") != session["token"]:
                abort(403)
        response = make_response(case.view(page, rest))
        if request.method == "OPTIONS":
            response.set_data(b"")
        return response

    for route in ("", *case.routes):
        app.add_url_rule(page.path + route, page.path + route, view, methods=["GET", "POST", "OPTIONS"])


def add_headers(response: Any) -> Any:
    response.headers["X-Frame-Options"] = "SAMEORIGIN"
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response


def application() -> Flask:
    app = Flask(__name__)
    app.secret_key = secrets.token_hex(32)
    app.after_request(add_headers)
    app.add_url_rule("/", view_func=home)
    app.add_url_rule("/login", view_func=login, methods=["GET", "POST"])
    app.add_url_rule("/logout", view_func=logout)
    app.add_url_rule("/<kind>/", view_func=index)
    for case in CASES:
        mount(app, case, Page(f"/{case.kind}/{case.name}/", sound=False))
        mount(app, case, Page(f"/{case.kind}/{case.name}-twin/", sound=True))
    return app


if __name__ == "__main__":
    for file in sorted(Path(__file__).with_name("cases").glob("*.py")):
        if ("unseen" in file.stem) == (os.environ["SPECIMENS_SET"] == "unseen"):
            import_module(f"specimens.flask_app.cases.{file.stem}")
    if "--list" in sys.argv:
        fields = ("kind", "name", "checks", "login")
        print(json.dumps([{name: getattr(case, name) for name in fields} for case in CASES]))
    else:
        serve(application(), host="127.0.0.1", port=os.environ["SPECIMENS_PORT"], threads=8)
