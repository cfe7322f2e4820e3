"""Inputs that reach a file, a query, a shell or an interpreter."""

import ast
import base64
import json
import pickle
import re
import sqlite3
import subprocess
from contextlib import suppress
from html import escape
from urllib.parse import unquote

from flask import abort, make_response, redirect, render_template_string, request, session
from lxml import etree
from werkzeug.security import safe_join

from specimens.flask_app.pages import (
    DATA,
    MANUALS,
    Page,
    Reply,
    case,
    form,
    html,
    listing,
    query,
    quiet_query,
)


@case("encoded", "path-traversal", routes=["content"])
def attachment(page: Page, rest: str) -> Reply:
    """The file comes back as Base64 in JSON."""
    if not rest:
        script = """fetch("content?name=returns.txt").then((response) => response.json())
            .then((file) => { document.querySelector("pre").textContent = atob(file.data); });"""
        return html("<h1>Attachment</h1><pre></pre>", script)
    name = request.args.get("name", "")
    path = MANUALS / ((safe_join(".", name) or "") if page.sound else name)
    try:
        return {"encoding": "base64", "data": base64.b64encode(path.read_bytes()).decode()}
    except (OSError, ValueError):
        return {"error": "No such attachment"}, 404


@case("encoded", "sql-injection", link="?id=3")
def product(page: Page, _: str) -> Reply:
    """A database error is hidden behind the page for an unknown product."""
    number = request.args.get("id", "1")
    if page.sound:
        names = quiet_query("SELECT name FROM products WHERE id = ?", number)
    else:
        names = quiet_query(f"SELECT name FROM products WHERE id = {number}")
    return html(f"<h1>{escape(names[0])}</h1>" if names else "<p>We no longer sell this.</p>")


@case("encoded", "path-traversal", link="?manual=returns.txt")
def availability(page: Page, _: str) -> Reply:
    """Only says whether the file exists."""
    name = request.args.get("manual", "")
    exists = False
    with suppress(OSError):
        exists = name in {it.name for it in MANUALS.iterdir()} if page.sound else (MANUALS / name).is_file()
    return html(
        "<p>We can print this manual for you.</p>" if exists else "<p>This manual is out of print.</p>"
    )


@case("inputs", "sql-injection", routes=["stock"])
def department(page: Page, rest: str) -> Reply:
    """The page's script sends a custom header."""
    if not rest:
        script = """fetch("stock", { headers: { "X-Department": "garden" } })
            .then((response) => response.json())
            .then((stock) => { document.querySelector("p").textContent = stock.names.join(", "); });"""
        return html("<h1>In stock</h1><p></p>", script)
    name = request.headers.get("X-Department", "")
    if page.sound:
        return {"names": query("SELECT name FROM products WHERE category = ?", name)}
    return {"names": query(f"SELECT name FROM products WHERE category = '{name}'")}


@case("inputs", "sql-injection", routes=["category/<name>"])
def browse(page: Page, rest: str) -> Reply:
    """The last segment of the path is a plain word."""
    if not rest:
        return html('<a href="category/kitchen">Kitchen</a> <a href="category/garden">Garden</a>')
    name = rest.removeprefix("category/")
    if page.sound:
        return html(listing(query("SELECT name FROM products WHERE category = ?", name)))
    return html(listing(query(f"SELECT name FROM products WHERE category = '{name}'")))


@case("baselines", "sql-injection")
def tracking(page: Page, _: str) -> Reply:
    """A POST that searches, and matches only with the form's own value."""
    body = form("post", "Go", reference="KT-2077")
    if request.method == "GET":
        return html(body)
    reference = request.form.get("reference", "")
    if page.sound:
        rows = quiet_query("SELECT status FROM orders WHERE reference = ?", reference)
    else:
        rows = quiet_query(f"SELECT status FROM orders WHERE reference = '{reference}'")
    return html(body + listing(rows if len(rows) == 1 else []))


@case("baselines", "xml-entities")
def contact_card(page: Page, _: str) -> Reply:
    """An empty field that accepts only XML."""
    body = """<form method="post"><label>Paste the card as XML <textarea name="card"></textarea></label>
        <button>Preview</button></form>"""
    if request.method == "GET":
        return html(body)
    parser = etree.XMLParser(resolve_entities=not page.sound)
    try:
        card = etree.fromstring(request.form.get("card", "").encode(), parser)
    except etree.XMLSyntaxError:
        return html(body + "<p>This is not well-formed XML.</p>"), 400
    return html(body + listing(card.itertext()))


@case("stored", "sql-injection", routes=["offers"], login="/login")
def favourite(page: Page, rest: str) -> Reply:
    """A value waits in the session for another page's query."""
    if request.method == "POST":
        session[page.path] = request.form.get("category", "")[:300]
        return redirect(page.path)
    category = session.get(page.path, "kitchen")
    if not rest:
        return html(form("post", "Remember", category=category) + '<a href="offers">Offers for you</a>')
    if page.sound:
        return html(listing(query("SELECT name FROM products WHERE category = ?", category)))
    try:
        return html(listing(query(f"SELECT name FROM products WHERE category = '{category}'")))
    except sqlite3.Error as error:
        return html(f"<p>Could not load the offers: {escape(str(error))}</p>"), 500


@case("filters", "command-injection")
def word_count(page: Page, _: str) -> Reply:
    """Strips `$()` and the separators, and forgets backticks."""
    word = re.sub(r"[$();|&\n\0]", "", request.args.get("word", "receipt"))
    command = (
        ["grep", "-cF", "-e", word, "returns.txt"] if page.sound else f'grep -cF -e "{word}" returns.txt'
    )
    done = subprocess.run(command, shell=not page.sound, cwd=MANUALS, capture_output=True, check=False)
    count = done.stdout.decode(errors="replace").strip()
    return html(form("get", "Count", word=word) + f"<p>Lines with this word: {escape(count)}</p>")


@case("filters", "path-traversal", link="?file=deliveries.txt")
def handbook(page: Page, _: str) -> Reply:
    """Decodes the name a second time, after the check."""
    name = request.args.get("file", "")
    checked = unquote(name) if page.sound else name
    if ".." in checked or checked.startswith("/"):
        abort(400)
    try:
        return html(f"<pre>{escape((MANUALS / unquote(name)).read_text())}</pre>")
    except (OSError, ValueError):
        return html("<p>No such page in the handbook.</p>"), 404


@case("code", "code-injection")
def price_alert(page: Page, _: str) -> Reply:
    """Evaluates an input, and prints nothing of it."""
    if request.method == "GET":
        return html(form("post", "Alert me", threshold="20"))
    text = request.form.get("threshold", "")
    with suppress(Exception):
        page.saved["threshold"] = ast.literal_eval(text) if page.sound else eval(text)
    return html("<p>We will let you know.</p>")


@case("code", "deserialisation")
def basket(page: Page, _: str) -> Reply:
    """A pickle in a cookie. The twin's has JSON."""
    items = ["Copper kettle"]
    if cookie := request.cookies.get("basket"):
        try:
            data = base64.b64decode(cookie)
            items = list(json.loads(data) if page.sound else pickle.loads(data))
        except Exception:
            return html("<p>Your basket could not be read.</p>"), 400
    response = make_response(html(f'<h1>Basket</h1>{listing(items)}<a href="./">Refresh</a>'))
    data = json.dumps(items).encode() if page.sound else pickle.dumps(items)
    response.set_cookie("basket", base64.b64encode(data).decode(), path=page.path, httponly=True)
    return response


@case("xpath", "xpath-injection")
def authors(page: Page, _: str) -> Reply:
    """Shows libxml2's error."""
    author = request.args.get("author", "Okafor")
    books = etree.parse(DATA / "catalogue.xml")
    try:
        if page.sound:
            titles = books.xpath("//book[author=$author]/title/text()", author=author)
        else:
            titles = books.xpath(f"//book[author='{author}']/title/text()")
    except (etree.XPathError, ValueError) as error:
        return html(f"<p>{type(error).__name__}: {escape(str(error))}</p>"), 500
    return html(form("get", "Search", author=author) + listing(titles))


@case("xpath", "xpath-injection", link="?book=2")
def book(page: Page, _: str) -> Reply:
    """A number without quotes, and no error."""
    number = request.args.get("book", "1")
    books = etree.parse(DATA / "catalogue.xml")
    titles = []
    with suppress(etree.XPathError, ValueError):
        if page.sound:
            titles = books.xpath("//book[@id=$number]/title/text()", number=number)
        else:
            titles = books.xpath(f"//book[@id={number}]/title/text()")
    return html(listing(titles))


@case("ordinary", "template-injection")
def greeting(page: Page, _: str) -> Reply:
    name = request.args.get("name", "Ines")
    if page.sound:
        card = render_template_string("<p>Happy birthday, {{ name }}!</p>", name=name)
    else:
        card = render_template_string(f"<p>Happy birthday, {escape(name)}!</p>")
    return html(form("get", "Preview", name=name) + card)
