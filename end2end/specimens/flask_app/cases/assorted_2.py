"""Mistakes of every kind, in other contexts than those of the files beside this one."""

import base64
import json
import pickle
import re
import secrets
import sqlite3
import time
import zlib
from email.message import EmailMessage
from html import escape

from flask import abort, make_response, redirect, render_template_string, request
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
    query,
    quiet_query,
)


@case("encoded", "path-traversal", routes=["draft"])
def mail_draft(page: Page, rest: str) -> Reply:
    """The file is an attachment of a message, in lines of Base64."""
    if not rest:
        return html('<h1>Returns</h1><a href="draft?subject=Returns&amp;enclose=returns.txt">As a draft</a>')
    try:
        path = (MANUALS / request.args.get("enclose", "")).resolve()
        if page.sound and not path.is_relative_to(MANUALS.resolve()):
            abort(404)
        content = path.read_bytes()
    except (OSError, ValueError):
        abort(404)
    message = EmailMessage()
    message["Subject"] = " ".join(request.args.get("subject", "").split())
    message.set_content("The document that you asked for is enclosed.")
    message.add_attachment(content, maintype="application", subtype="octet-stream", filename="document.txt")
    headers = {"Content-Type": "message/rfc822", "Content-Disposition": 'attachment; filename="draft.eml"'}
    return message.as_bytes(), headers


@case("encoded", "sql-injection", link="?articulos=1,3,5&moneda=EUR")
def presupuesto(page: Page, _: str) -> Reply:
    """A list in brackets, of which only a sum is shown. An error looks like an empty list."""
    chosen = request.args.get("articulos", "")
    values = chosen.split(",") if page.sound else []
    members = ",".join("?" * len(values)) if page.sound else chosen
    totals = quiet_query(f"SELECT ifnull(sum(price), 0) FROM products WHERE id IN ({members})", *values)
    return html(
        f"""<section lang="es"><h1>Su presupuesto</h1><p>Preparado a las {time.strftime("%H:%M:%S")}.</p>
        <table><tr><th>Total con IVA</th><td>{escape(totals[0]) if totals else 0} €</td></tr></table>
        <p>Los precios se mantienen durante treinta días.</p></section>"""
    )


@case("dom", "dom-xss")
def packing_slip(page: Page, _: str) -> Reply:
    """The opener passes a text as the window's name, and it becomes a frame's document."""
    script = f"""const frame = document.querySelector("iframe");
    const text = document.createElement("pre");
    text.textContent = window.name || "No remarks.";
    frame.srcdoc = "<h2>Remarks</h2><pre>" + text.{"innerHTML" if page.sound else "textContent"} + "</pre>";
    """
    return html('<h1>Packing slip</h1><iframe title="Print preview"></iframe>', script)


@case("dom", "dom-destination dom-xss open-redirect", routes=["bridge.js"])
def booking_widget(page: Page, rest: str) -> Reply:
    """One of the commands that any window may send navigates."""
    if not rest:
        return html('<h1>Book a fitting</h1><div id="slot"></div><script src="bridge.js"></script>')
    check = "if (new URL(message.url, location.href).origin !== location.origin) break;" if page.sound else ""
    script = f"""window.addEventListener("message", function (event) {{
        var message = event.data || {{}};
        switch (message.action) {{
            case "resize":
                document.getElementById("slot").style.height = Number(message.height) + "px";
                break;
            case "finished":
                {check}
                window.location.assign(message.url);
                break;
        }}
    }});"""
    return script, {"Content-Type": "text/javascript"}


@case("inputs", "template-injection", routes=["topics/<slug>"])
def advice(page: Page, rest: str) -> Reply:
    """The page for an unknown last segment is made into a template."""
    topics = {"descaling": "Use vinegar once a month.", "sharpening": "Hold the blade at twenty degrees."}
    if not rest:
        return html("".join(f'<p><a href="topics/{slug}">{slug.title()}</a></p>' for slug in topics))
    slug = rest.removeprefix("topics/")
    if slug in topics:
        return html(f"<h1>{slug.title()}</h1><p>{topics[slug]}</p>")
    source = "<h1>{{ status }}</h1><p>We have no advice on " + ("{{ slug }}" if page.sound else escape(slug))
    return html(render_template_string(source + ".</p>", status="Not found", slug=slug)), 404


@case("xpath", "xpath-injection", routes=["search"])
def bibliotheque(page: Page, rest: str) -> Reply:
    """An attribute of an XML search reaches a predicate, and an error looks like no match."""
    if not rest:
        script = """const xhr = new XMLHttpRequest();
        xhr.open("POST", "search");
        xhr.setRequestHeader("Content-Type", "text/xml");
        xhr.onload = () => {
            document.querySelector("p").textContent = xhr.responseXML.documentElement.textContent;
        };
        xhr.send('<?xml version="1.0"?><recherche langue="fr"><rayon code="travel"/></recherche>');"""
        return html('<h1 lang="fr">Récits de voyage</h1><p></p>', script)
    headers = {"Content-Type": "text/xml; charset=utf-8"}
    try:
        search = etree.fromstring(request.get_data(), etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        return "<erreur>Demande illisible</erreur>", 400, headers
    code = str(search.xpath("string(rayon/@code)"))
    shelf = "$code" if page.sound else f"'{code}'"
    try:
        books = etree.parse(DATA / "catalogue.xml")
        titles = books.xpath(f"/catalogue/book[@shelf={shelf} and title]/title/text()", code=code)
    except etree.XPathError:
        titles = []
    return f"<livres>{''.join(f'<titre>{escape(it)}</titre>' for it in titles)}</livres>", headers


@case("stored", "sql-injection", routes=["rounds/<int:number>"])
def courier(page: Page, rest: str) -> Reply:
    """A new record is kept safely, and its own page puts one of its fields in a query."""
    rounds = page.saved.setdefault("rounds", [("Monday morning", "Ghent")])
    if rest:
        number = int(rest.removeprefix("rounds/"))
        title, town = rounds[number] if number < len(rounds) else abort(404)
        try:
            if page.sound:
                parcels = query("SELECT reference FROM orders WHERE city = ? ORDER BY 1", town)
            else:
                parcels = query(f"SELECT reference FROM orders WHERE city = '{town}' ORDER BY 1")
        except (sqlite3.Error, ValueError) as error:
            return html(f"<h1>{escape(title)}</h1><p>No parcels could be listed: {escape(str(error))}</p>")
        return html(f"<h1>{escape(title)}</h1><p>Parcels for {escape(town)}</p>{listing(parcels)}")
    if request.method == "POST":
        rounds.append((request.form.get("title", ""), request.form.get("town", "")))
        return redirect(page.path, 303)
    links = [
        f'<li><a href="rounds/{n}">{escape(it[0]) or "Untitled"}</a></li>' for n, it in enumerate(rounds)
    ]
    return html(f"<h1>Rounds</h1><ul>{''.join(links[-50:])}</ul>{form('post', 'Add', title='', town='')}")


@case("filters", "sql-injection")
def haku(page: Page, _: str) -> Reply:
    """Removes comments and a few of SQL's words, and hides errors."""
    typed = request.args.get("hakusana", "kettle")
    word = re.sub(r"--|/\*|;|\b(union|select|drop|sleep|or)\b", "", typed, flags=re.IGNORECASE)
    if page.sound:
        names = quiet_query("SELECT name FROM products WHERE name LIKE ? LIMIT 20", f"%{word}%")
    else:
        names = quiet_query(f"SELECT name FROM products WHERE name LIKE '%{word}%' LIMIT 20")
    results = f"<p>Haulla {escape(word)} löytyi {len(names)} tuotetta.</p>{listing(names) if names else ''}"
    return html(f'<div lang="fi">{form("get", "Hae", hakusana=typed)}{results}</div>')


@case("code", "code-injection template-injection")
def numbering(page: Page, _: str) -> Reply:
    """A pattern with placeholders is evaluated as an f-string."""
    pattern = request.form.get("pattern", "INV-{year}-{number}")
    fields = {"year": 2026, "number": 118}
    body = "<h1>Invoice numbers</h1>" + form("post", "Preview", pattern=pattern)
    try:
        if page.sound:
            example = re.sub(r"\{(.*?)\}", lambda found: str(fields[found[1]]), pattern)
        else:
            example = eval(f"f{pattern!r}", fields)
    except Exception:
        return html(body + "<p>Use {year} and {number}.</p>"), 422
    return html(f"{body}<p>The next invoice would be <samp>{escape(example)}</samp>.</p>")


@case("code", "deserialisation")
def pager(page: Page, _: str) -> Reply:
    """The cursor of the next page is a compressed pickle. The twin's is compressed JSON."""
    after = 0
    if cursor := request.args.get("cursor"):
        try:
            data = zlib.decompress(base64.urlsafe_b64decode(cursor + "=="))
            after = int((json.loads(data) if page.sound else pickle.loads(data))["after"])
        except Exception:
            return html('<p>This page has expired. <a href="./">Start again</a></p>'), 400
    names = query("SELECT name FROM products WHERE id > ? ORDER BY id LIMIT 3", min(max(after, 0), 6))
    place = {"after": 3, "order": "id"}
    data = json.dumps(place).encode() if page.sound else pickle.dumps(place)
    cursor = base64.urlsafe_b64encode(zlib.compress(data)).decode().rstrip("=")
    return html(listing(names) + ("" if after else f'<a rel="next" href="?cursor={cursor}">Older</a>'))


@case("origin", "cors", routes=["api/wallet"], login="/login")
def wallet(page: Page, rest: str) -> Reply:
    """The list of allowed origins has `null`, for an app's web view."""
    if not rest:
        script = """fetch("api/wallet", { credentials: "include" }).then((response) => response.json())
            .then((wallet) => { document.querySelector("b").textContent = wallet.credit; });"""
        return html("<h1>Wallet</h1><p>Your credit is <b></b> EUR.</p>", script)
    response = make_response({"owner": CUSTOMERS[0], "credit": 35})
    response.headers["Vary"] = "Origin"
    origin = request.headers.get("Origin")
    if origin in ("https://m.shop.example", "https://app.shop.example" if page.sound else "null"):
        response.headers["Access-Control-Allow-Origin"] = origin
        response.headers["Access-Control-Allow-Credentials"] = "true"
    return response


@case("origin", "predictable-session")
def umtausch(page: Page, _: str) -> Reply:
    """The id is a word and the time, in Base64. The twin's has a random part as well."""
    if request.cookies.get("shop_sid") in page.saved:
        return html('<p lang="de">Ihr Umtausch ist vorgemerkt.</p>')
    parts = f"gast:{time.time_ns() // 1_000_000}" + (f":{secrets.token_hex(16)}" if page.sound else "")
    session_id = base64.urlsafe_b64encode(parts.encode()).decode().rstrip("=")
    page.saved[session_id] = True
    response = make_response(html('<p lang="de">Neuer Umtausch. <a href="./">Weiter</a></p>'))
    response.set_cookie("shop_sid", session_id, path=page.path, httponly=True, samesite="Lax")
    return response
