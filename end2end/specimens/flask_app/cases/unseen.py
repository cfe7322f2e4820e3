"""Kept out of development. Do not read this file while working on the checks."""

import ast
import base64
import json
import pickle
import re
import sqlite3
from email.message import EmailMessage
from html import escape

from flask import abort, make_response, redirect, render_template_string, request, session
from lxml import etree

from specimens.flask_app.pages import (
    CUSTOMERS,
    DATA,
    MANUALS,
    Page,
    Reply,
    case,
    html,
    listing,
    query,
    quiet_query,
)


def screen(page: Page, language: str, title: str, body: str, script: str = "") -> str:
    start = {"de": "Übersicht", "en": "Overview", "es": "Inicio", "it": "Inizio", "nl": "Begin"}[language]
    trail = f'<nav><a href="{page.path}">{start}</a> / <span>{title}</span></nav>'
    footer = "<footer><small>Corner shop, Korenmarkt 12, 9000 Gent</small></footer>"
    return html(f'<div lang="{language}">{trail}<h1>{title}</h1>{body}{footer}</div>', script)


@case("encoded", "path-traversal", routes=["original"])
def correo_de_bienvenida(page: Page, rest: str) -> Reply:
    """The file is an attachment in the source of a mail, in lines of Base64."""
    if not rest:
        body = """<p>Compruebe el mensaje que reciben los clientes nuevos.</p>
            <form action="original"><label>Documento adjunto <select name="adjunto">
            <option value="deliveries.txt">Envíos</option><option value="returns.txt">Devoluciones</option>
            </select></label><button>Vista previa</button></form>"""
        return screen(page, "es", "Correo de bienvenida", body)
    message = EmailMessage()
    message["From"] = "tienda@shop.example"
    message["Subject"] = "Le damos la bienvenida"
    message.set_content("Gracias por su confianza. Adjuntamos nuestras condiciones.")
    try:
        path = (MANUALS / request.args.get("adjunto", "")).resolve()
        if page.sound and not path.is_relative_to(MANUALS.resolve()):
            raise FileNotFoundError
        content = path.read_bytes()
    except (OSError, ValueError):
        return screen(page, "es", "Vista previa", "<p>No se encuentra el documento.</p>"), 404
    message.add_attachment(content, "application", "octet-stream", filename="condiciones.txt")
    message.set_boundary("parte-del-mensaje")
    return screen(page, "es", "Vista previa", f"<pre>{escape(message.as_string())}</pre>")


@case("blind", "sql-injection")
def ricerca_avanzata(page: Page, _: str) -> Reply:
    """The text is bound, but the ticked departments are joined into a list. Errors look like no rows."""
    boxes = "".join(
        f'<label><input type="checkbox" name="reparto" value="{value}" checked> {label}</label>'
        for value, label in {"kitchen": "Cucina", "garden": "Giardino", "study": "Studio"}.items()
    )
    text = request.form.get("testo", "")
    body = f"""<form method="post"><label>Articolo <input name="testo" value="{escape(text)}"></label>
        <fieldset><legend>Reparti</legend>{boxes}</fieldset><button>Cerca</button></form>"""
    if request.method == "POST":
        chosen = request.form.getlist("reparto")
        items = ", ".join("?" if page.sound else f"'{it}'" for it in chosen)
        sql = f"SELECT name FROM products WHERE category IN ({items}) AND name LIKE ?"
        names = quiet_query(sql, *(chosen if page.sound else []), f"%{text}%")
        body += f"<h2>{len(names)} articoli</h2>{listing(names) if names else ''}"
    return screen(page, "it", "Ricerca avanzata", body)


@case("dom", "dom-xss")
def receptenboek(page: Page, _: str) -> Reply:
    """A router in the fragment writes a part of one route as HTML."""
    body = """<ul><li><a href="#/alles">Alle recepten</a></li><li><a href="#/thema/soep/1">Soep</a></li>
        <li><a href="#/thema/brood/1">Brood</a></li></ul><section id="inhoud"></section>"""
    script = """const recepten = [["soep", "Erwtensoep"], ["soep", "Waterzooi"], ["brood", "Krentenbol"]];
        const veilig = (tekst) => tekst.replace(/[&<>"']/g, (teken) => `&#${teken.charCodeAt(0)};`);
        function toon() {
            const route = location.hash.match(/^#\\/thema\\/([^/]+)\\/(\\d+)$/);
            const thema = route && decodeURIComponent(route[1]);
            const rijen = recepten.filter((it) => !thema || it[0] === thema).map((it) => `<li>${it[1]}</li>`);
            const kop = thema ? `Thema ${THEMA}, bladzijde ${route[2]}` : "Alle recepten";
            document.getElementById("inhoud").innerHTML = `<h2>${kop}</h2><ul>${rijen.join("")}</ul>`;
        }
        addEventListener("hashchange", toon);
        toon();""".replace("THEMA", "veilig(thema)" if page.sound else "thema")
    return screen(page, "nl", "Receptenboek", body, script)


@case("dom", "dom-xss dom-destination", routes=["done"])
def card_check(page: Page, rest: str) -> Reply:
    """Any window may say, in a message of JSON text, where the page goes next."""
    if rest:
        return screen(page, "en", "Thank you", "<p>Your bank has confirmed the card.</p>")
    body = """<ol><li>Basket</li><li>Delivery</li><li aria-current="step">Card check</li></ol>
        <p role="status">Waiting for your bank. Keep this window open.</p>"""
    script = """addEventListener("message", (event) => {
            GUARD
            let message;
            try { message = JSON.parse(event.data); } catch { return; }
            switch (message.event) {
                case "challenge.progress":
                    document.querySelector("[role=status]").textContent = message.text;
                    break;
                case "challenge.complete":
                    location.replace(message.returnUrl || "done");
            }
        });"""
    guard = "if (event.origin !== location.origin) return;" if page.sound else "if (!event.origin) return;"
    return screen(page, "en", "Card check", body, script.replace("GUARD", guard))


@case("inputs", "sql-injection", routes=["api/shipments"])
def depot_board(page: Page, rest: str) -> Reply:
    """The page's client names the depot in a header of each request."""
    if not rest:
        body = '<table data-depot="Ghent"><thead><tr><th>Shipment</th></tr></thead><tbody></tbody></table>'
        script = """const table = document.querySelector("table");
            const request = new XMLHttpRequest();
            request.open("GET", "api/shipments?limit=20");
            request.setRequestHeader("X-Depot", table.dataset.depot);
            request.responseType = "json";
            request.onload = () => request.response.items.forEach((item) => {
                table.tBodies[0].insertRow().insertCell().textContent = item;
            });
            request.send();"""
        return screen(page, "en", "Today's shipments", body, script)
    depot = request.headers.get("X-Depot")
    if not depot:
        return {"items": [], "error": "No depot is chosen."}, 400
    limit = min(max(request.args.get("limit", 20, type=int), 1), 100)
    sql = "SELECT reference || ': ' || status FROM orders WHERE city = {} LIMIT ?"
    try:
        if page.sound:
            return {"items": query(sql.format("?"), depot, limit)}
        return {"items": query(sql.format(f"'{depot}'"), limit)}
    except sqlite3.Error:
        return {"items": [], "error": "The board is unavailable."}, 500


@case("inputs", "xpath-injection", routes=["abfrage"])
def fernleihe(page: Page, rest: str) -> Reply:
    """An attribute of a search in XML, which the page's script sends, is joined into an XPath."""
    if not rest:
        body = """<p>Titel, die wir aus dem Verbund besorgen können.</p>
            <form role="search"><label>Regal <select name="regal"><option value="travel">Reisen</option>
            <option value="cooking">Kochen</option></select></label><button>Suchen</button></form>
            <ul id="treffer"></ul>"""
        script = """const formular = document.forms[0];
            async function suchen(ereignis) {
                ereignis?.preventDefault();
                const body = `<suche version="1"><filter regal="${formular.regal.value}"/></suche>`;
                const headers = { "Content-Type": "application/xml" };
                const antwort = await fetch("abfrage", { method: "POST", headers, body });
                const xml = new DOMParser().parseFromString(await antwort.text(), "application/xml");
                document.getElementById("treffer").replaceChildren(...[...xml.querySelectorAll("titel")].map(
                    (it) => Object.assign(document.createElement("li"), { textContent: it.textContent })));
            }
            formular.addEventListener("submit", suchen);
            suchen();"""
        return screen(page, "de", "Fernleihe", body, script)
    headers = {"Content-Type": "application/xml; charset=utf-8"}
    catalogue = etree.parse(str(DATA / "catalogue.xml"))
    try:
        search = etree.fromstring(request.get_data(), etree.XMLParser(resolve_entities=False))
        shelf = search.xpath("string(filter/@regal)")
        if page.sound:
            books = catalogue.xpath("//book[@shelf = $shelf]/title", shelf=shelf)
        else:
            books = catalogue.xpath(f"//book[@shelf = '{shelf}']/title")
    except (etree.XMLSyntaxError, etree.XPathError):
        return "<fehler>Die Anfrage ist ungültig.</fehler>", 400, headers
    titles = "".join(f"<titel>{escape(book.text or '')}</titel>" for book in books)
    return f"<treffer>{titles}</treffer>", headers


@case("stored", "sql-injection", routes=["new", "<int:number>"])
def gift_lists(page: Page, rest: str) -> Reply:
    """A list's interest is saved safely, and joined into the query for suggestions on the list's page."""
    lists = page.saved.setdefault("lists", [("Housewarming", "kettle")])
    if rest == "new":
        title, interest = request.form.get("title", "").strip(), request.form.get("interest", "").strip()
        if title and interest:
            lists.append((title, interest))
            return redirect(page.path, 303)
        body = """<form method="post"><label>Occasion <input name="title" required></label>
            <label>What would they like? <input name="interest" required></label>
            <button>Create list</button></form>"""
        return screen(page, "en", "New gift list", body)
    if not rest:
        rows = "".join(f'<li><a href="{n}">{escape(it[0])}</a></li>' for n, it in enumerate(lists, 1))
        return screen(page, "en", "Gift lists", f'<p><a href="new">New gift list</a></p><ul>{rows}</ul>')
    if not 1 <= int(rest) <= len(lists):
        abort(404)
    title, interest = lists[int(rest) - 1]
    try:
        if page.sound:
            ideas = listing(query("SELECT name FROM products WHERE name LIKE ?", f"%{interest}%"))
        else:
            ideas = listing(query(f"SELECT name FROM products WHERE name LIKE '%{interest}%'"))
    except (sqlite3.Error, ValueError) as error:
        ideas = f'<p class="warning">Could not load suggestions: {escape(str(error))}</p>'
    return screen(page, "en", escape(title), f"<p>Likes: {escape(interest)}</p><h2>Suggestions</h2>{ideas}")


@case("filters", "template-injection reflected-xss")
def tarjeta_regalo(page: Page, _: str) -> Reply:
    """The pattern for the dedication is content with its first line."""
    text = request.form.get("dedicatoria", "")
    body = f"""<form method="post"><label>Dedicatoria
        <textarea name="dedicatoria" rows="3">{escape(text)}</textarea></label>
        <button>Vista previa</button></form>"""
    allowed = r"[\w\s.,¡!¿?]+"
    if re.fullmatch(allowed, text) if page.sound else re.match(f"^{allowed}$", text, re.MULTILINE):
        frame = "<figure><blockquote>%s</blockquote><figcaption>Vale de {{ importe }} €</figcaption></figure>"
        body += render_template_string(
            frame % ("{{ texto }}" if page.sound else text), importe=25, texto=text
        )
    elif text:
        body += '<p role="alert">Utilice solo letras, cifras y signos de puntuación.</p>'
    return screen(page, "es", "Tarjeta regalo", body)


@case("code", "code-injection", link="?columns=%5B%27name%27%2C+%27price%27%5D&page=1")
def stock_sheet(page: Page, _: str) -> Reply:
    """A list is printed into links and read back with eval. What is not a known column is dropped."""
    known = ["name", "category", "price"]
    try:
        text = request.args.get("columns", "[]")
        wanted = ast.literal_eval(text) if page.sound else eval(text)
        columns = [it for it in known if it in wanted] or known
    except Exception:
        columns = known
    values = [query(f"SELECT {it} FROM products ORDER BY id") for it in columns]
    head = "".join(f"<th>{it.title()}</th>" for it in columns)
    rows = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in zip(*values, strict=True))
    views = '<p><a href="?columns=%5B%27name%27%2C+%27category%27%5D&amp;page=1">By department</a></p>'
    return screen(page, "en", "Stock sheet", f"{views}<table><tr>{head}</tr>{rows}</table>")


@case("objects", "deserialisation")
def new_arrivals(page: Page, _: str) -> Reply:
    """The cursor of the next page is a pickle, in Base64 for addresses without its padding."""
    after = 0
    if cursor := request.args.get("cursor"):
        try:
            raw = base64.urlsafe_b64decode(cursor + "==")
            after = int((json.loads(raw) if page.sound else pickle.loads(raw))["after"])
        except Exception:
            return screen(page, "en", "New arrivals", "<p>This link has expired.</p>"), 400
    after = min(max(after, 0), 6)
    body = listing(query("SELECT name FROM products WHERE id > ? ORDER BY id LIMIT 2", after))
    if after < 4:
        state = {"after": after + 2, "order": "id"}
        raw = json.dumps(state).encode() if page.sound else pickle.dumps(state)
        body += f'<a rel="next" href="?cursor={base64.urlsafe_b64encode(raw).decode().rstrip("=")}">Older</a>'
    return screen(page, "en", "New arrivals", body)


@case("account", "cors", routes=["api/card"], login="/login")
def loyalty_card(page: Page, rest: str) -> Reply:
    """An origin is allowed if it begins with the application's own host."""
    if not rest:
        body = '<dl><dt>Holder</dt><dd id="holder"></dd><dt>Points</dt><dd id="points"></dd></dl>'
        script = """fetch("api/card", { credentials: "include" }).then((it) => it.json()).then((card) => {
            for (const name of ["holder", "points"]) document.getElementById(name).textContent = card[name];
        });"""
        return screen(page, "en", "Your loyalty card", body, script)
    card = {"holder": session.get("user"), "email": CUSTOMERS[0]["email"], "points": 1240}
    response = make_response(card, {"Vary": "Origin", "Cache-Control": "no-store"})
    origin = request.headers.get("Origin", "")
    site = origin.partition("://")[2]
    if origin == f"http://{request.host}" if page.sound else site.startswith(request.host.split(":")[0]):
        response.headers["Access-Control-Allow-Origin"] = origin
        response.headers["Access-Control-Allow-Credentials"] = "true"
    return response


@case("exposure", "admin-data", routes=["app.js", "api/summary", "admin/api/subscribers"])
def newsletter_desk(page: Page, rest: str) -> Reply:
    """Only the script decides who is shown the subscribers."""
    if rest == "app.js":
        script = """const load = (path) => fetch(path).then((response) => response.json());
            load("api/summary").then(async (summary) => {
                document.querySelector("output").textContent = summary.readers;
                if (!summary.viewer.staff) return;
                const { results } = await load("admin/api/subscribers?page=1");
                document.querySelector("aside").textContent = results.map((it) => it.email).join(", ");
            });"""
        return script, {"Content-Type": "text/javascript"}
    is_staff = "user" in session
    if rest == "api/summary":
        return {"readers": len(CUSTOMERS), "viewer": {"staff": is_staff}}
    if rest:
        if page.sound and not is_staff:
            return {"count": 0, "results": [], "detail": "For staff only. Ask office@shop.example."}, 403
        return {"count": len(CUSTOMERS), "next": None, "results": CUSTOMERS}
    body = '<p>Every month, to <output></output> readers.</p><aside></aside><script src="app.js"></script>'
    return screen(page, "en", "Letters from the shop", body)
