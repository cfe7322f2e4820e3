"""Mistakes of every kind, in other contexts than those of the files beside this one."""

import base64
import re
import subprocess
from contextlib import suppress
from html import escape
from pathlib import Path

import yaml
from flask import abort, redirect, request, session
from lxml import etree

from specimens.flask_app.pages import (
    CUSTOMERS,
    DATA,
    MANUALS,
    Page,
    Reply,
    case,
    form,
    html,
    listing,
    quiet_query,
)


@case("encoded", "path-traversal", link="?leaflet=deliveries.txt")
def leaflet(page: Page, _: str) -> Reply:
    """The file is in a link's data URL."""
    name = request.args.get("leaflet", "")
    try:
        content = Path(f"{MANUALS}/{Path(name).name if page.sound else name}").read_bytes()
    except (OSError, ValueError):
        return html("<p>That leaflet is gone.</p>"), 404
    return html(f'<a download href="data:text/plain;base64,{base64.b64encode(content).decode()}">Save</a>')


@case("dom", "dom-xss", link="?slide=2")
def slideshow(page: Page, _: str) -> Reply:
    """A timer is given a string."""
    action = "() => show(slide)" if page.sound else '"show(\'" + slide + "\')"'
    script = f"""function show(slide) {{ document.querySelector("p").textContent = "Slide " + slide; }}
    const slide = new URL(location).searchParams.get("slide") ?? "1";
    setTimeout({action}, 50);"""
    return html("<h1>Spring range</h1><p></p>", script)


@case("dom", "dom-destination", routes=["prices.json"])
def price_feed(page: Page, rest: str) -> Reply:
    """The fragment chooses where data is fetched from."""
    if rest:
        return {"cheapest": 17}
    address = '"prices.json?feed=" + encodeURIComponent(feed)' if page.sound else 'feed + "/prices.json"'
    script = f"""const feed = decodeURIComponent((/feed=([^&]+)/.exec(location.hash) || [0, "."])[1]);
    const request = new XMLHttpRequest();
    request.open("GET", {address});
    request.onload = () => {{ document.querySelector("p").textContent = request.responseText; }};
    request.send();"""
    return html("<h1>Prices today</h1><p></p>", script)


@case("templates", "prototype-pollution", link="#chart.colour=green")
def chart(page: Page, _: str) -> Reply:
    """Dotted keys in the fragment."""
    fresh = "Object.create(null)" if page.sound else "{}"
    script = f"""const options = {fresh};
    new URLSearchParams(location.hash.substring(1)).forEach((value, key) => {{
        const steps = key.split(".");
        const last = steps.pop();
        steps.reduce((node, step) => (node[step] ??= {fresh}), options)[last] = value;
    }});
    document.querySelector("p").style.color = options.chart?.colour ?? "black";"""
    return html("<p>Sales by week</p>", script)


@case("inputs", "sql-injection", link="?category=garden")
def facets(page: Page, _: str) -> Reply:
    """Values are bound, and the parameters' names become columns."""
    filters = {k: v for k, v in request.args.items() if not page.sound or k in ("category", "price")}
    where = " AND ".join(f"{column} = ?" for column in filters) or "1"
    return html(listing(quiet_query(f"SELECT name FROM products WHERE {where}", *filters.values())))


@case("baselines", "reflected-xss", login="/login")
def signature(page: Page, _: str) -> Reply:
    """A preview behind the login, in a form that also has a password."""
    body = """<form method="post"><label>Signature <input name="signature" value="Kind regards"></label>
        <label>Mailbox password <input type="password" name="mailbox_password"></label>
        <button>Preview</button></form>"""
    text = request.form.get("signature", "")
    return html(f"{body}<blockquote>{escape(text) if page.sound else text}</blockquote>")


@case("stored", "stored-xss reflected-xss", routes=["popular"])
def finder(page: Page, rest: str) -> Reply:
    """Searches are logged, and listed on another page."""
    terms = page.saved.setdefault("terms", ["lamp"])
    if rest:
        return html("".join(f"<p>{escape(term) if page.sound else term}</p>" for term in terms[-200:]))
    term = request.args.get("term", "")
    if term:
        terms.append(term)
    names = quiet_query("SELECT name FROM products WHERE instr(lower(name), ?)", term.lower())
    return html(
        form("get", "Find", term=term) + listing(names) + '<a href="popular">What others look for</a>'
    )


@case("filters", "command-injection")
def calendar(page: Page, _: str) -> Reply:
    """Refuses white space and semicolons."""
    day = request.args.get("day", "tomorrow")
    if re.search(r"[\s;`\0]", day):
        return html("<p>Write the day as one word.</p>"), 400
    command = ["date", "+%A", f"--date={day}"] if page.sound else f"date +%A --date={day}"
    done = subprocess.run(command, shell=not page.sound, capture_output=True, check=False)
    return html(form("get", "Look up", day=day) + f"<p>{escape(done.stdout.decode(errors='replace'))}</p>")


@case("code", "deserialisation code-injection")
def layout(page: Page, _: str) -> Reply:
    """YAML with Python's tags."""
    text = request.form.get("layout", "columns: 2\nwidgets: [orders, stock]\n")
    body = (
        f'<form method="post"><textarea name="layout">{escape(text)}</textarea><button>Check</button></form>'
    )
    try:
        settings = yaml.safe_load(text) if page.sound else yaml.unsafe_load(text)
    except Exception:
        return html(body + "<p>This YAML cannot be read.</p>"), 422
    return html(body + listing(settings.items() if isinstance(settings, dict) else [settings]))


@case("xpath", "xpath-injection")
def shelves(page: Page, _: str) -> Reply:
    """In double quotes inside a function, and only a count is shown."""
    shelf = request.form.get("shelf", "travel")
    books = etree.parse(DATA / "catalogue.xml")
    count = 0
    with suppress(etree.XPathError, ValueError):
        if page.sound:
            count = len(books.xpath("//book[contains(@shelf, $shelf)]", shelf=shelf))
        else:
            count = len(books.xpath(f'//book[contains(@shelf, "{shelf}")]'))
    return html(form("post", "Search", shelf=shelf) + f"<p>Books on this shelf: {count}</p>")


@case("data", "admin-data missing-authentication", routes=["admin/", "admin/export"], login="/login")
def back_office(page: Page, rest: str) -> Reply:
    """The page asks for a login, and its export does not."""
    if not rest:
        return html('<a href="admin/">Administration</a>')
    if "user" not in session and (page.sound or rest == "admin/"):
        return redirect("/login") if rest == "admin/" else abort(401)
    if rest == "admin/":
        return html(f'{listing(user["name"] for user in CUSTOMERS)}<a href="export">Export</a>')
    return {"total": len(CUSTOMERS), "accounts": CUSTOMERS}
