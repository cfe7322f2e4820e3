"""Mistakes of every kind, as they typically occur."""

import base64
import hmac
import pickle
import re
import secrets
from email.message import EmailMessage
from html import escape
from urllib.parse import unquote, urlsplit

from flask import abort, make_response, redirect, request, session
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

SIGNING_KEY = secrets.token_bytes(32)
SITES = {
    "de": ("Kontor Nord", "Startseite", "Montag bis Freitag, 9 bis 18 Uhr"),
    "en": ("Harbour Street Stores", "Home", "Open Monday to Saturday, 9 to 6"),
    "es": ("La Cosateca", "Inicio", "Abierto de lunes a viernes, de 9 a 18"),
}


def site(page: Page, language: str, title: str, body: str, script: str = "") -> str:
    name, home, hours = SITES[language]
    return f"""<!doctype html><html lang="{language}"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>{title} | {name}</title></head>
<body><header><strong>{name}</strong><nav><a href="{page.path}">{home}</a></nav></header>
<main><h1>{title}</h1>{body}</main><footer><p>{hours}</p></footer>
{f"<script>{script}</script>" if script else ""}</body></html>"""


def options(choices: dict[str, str], chosen: str = "") -> str:
    return "".join(
        f'<option value="{value}"{" selected" if value == chosen else ""}>{label}</option>'
        for value, label in choices.items()
    )


@case("encoded", "path-traversal", routes=["entwurf"])
def lieferschein(page: Page, rest: str) -> Reply:
    """The file comes back as the attachment of a mail draft, in lines of Base64."""
    if not rest:
        body = """<p>Öffnen Sie einen fertigen Entwurf in Ihrem Mailprogramm.</p><ul>
            <li><a href="entwurf?auftrag=KT-2041&amp;anlage=deliveries.txt">Mit Lieferhinweisen</a></li>
            <li><a href="entwurf?auftrag=KT-2041&amp;anlage=returns.txt">Mit Retourenschein</a></li></ul>"""
        return site(page, "de", "Lieferschein KT-2041", body)
    states = query("SELECT status FROM orders WHERE reference = ?", request.args.get("auftrag", ""))
    try:
        path = (MANUALS / request.args.get("anlage", "")).resolve()
        if not states or (page.sound and not path.is_relative_to(MANUALS.resolve())):
            raise FileNotFoundError
        content = path.read_bytes()
    except (OSError, ValueError):
        return site(page, "de", "Nicht gefunden", "<p>Diese Anlage gibt es nicht.</p>"), 404
    mail = EmailMessage()
    mail["Subject"] = f"Ihr Lieferschein ({states[0]})"
    mail["X-Unsent"] = "1"
    mail.set_content("Guten Tag,\n\nanbei die Unterlagen zu Ihrer Lieferung.\n")
    mail.add_attachment(content, maintype="application", subtype="octet-stream", filename=path.name)
    return mail.as_bytes(), {"Content-Type": "message/rfc822"}


@case("sql", "sql-injection")
def prestamos(page: Page, _: str) -> Reply:
    """The direction of sorting is joined in, and an error looks like an empty list."""
    columns = {"name": "Nombre", "price": "Fianza"}
    directions = {"asc": "Ascendente", "desc": "Descendente"}
    word = request.args.get("texto", "")
    column = request.args.get("orden", "name")
    direction = request.args.get("sentido", "asc")
    if column not in columns:
        column = "name"
    if page.sound and direction not in directions:
        names = []
    else:
        sql = f"SELECT name FROM products WHERE name LIKE ? ORDER BY {column} {direction}"
        names = quiet_query(sql, f"%{word}%")
    body = f"""<form><label>Objeto <input name="texto" value="{escape(word)}"></label>
        <label>Ordenar por <select name="orden">{options(columns, column)}</select></label>
        <label>Sentido <select name="sentido">{options(directions, direction)}</select></label>
        <button>Buscar</button></form>{listing(names) if names else "<p>No hay resultados.</p>"}"""
    return site(page, "es", "Objetos en préstamo", body)


@case("search", "xpath-injection", routes=["api/search"])
def tour_finder(page: Page, rest: str) -> Reply:
    """A nested member of a search that the page's script posts. Errors are hidden."""
    if not rest:
        shelves = options({"travel": "Travel", "cooking": "Cooking", "history": "History"})
        body = f"""<p>See which books our authors are taking on tour.</p>
            <form role="search"><label>Title <input type="search" id="title"></label>
            <label>Subject <select id="shelf">{shelves}</select></label>
            <button>Search</button></form><ul id="hits"></ul>"""
        script = """const field = (id) => document.getElementById(id);
            async function search(event) {
              event?.preventDefault();
              const body = JSON.stringify({
                text: field("title").value, filters: { shelf: field("shelf").value }, limit: 20 });
              const headers = { "Content-Type": "application/json" };
              const { hits } = await (await fetch("api/search", { method: "POST", headers, body })).json();
              field("hits").replaceChildren(...hits.map((title) =>
                Object.assign(document.createElement("li"), { textContent: title })));
            }
            document.forms[0].addEventListener("submit", search);
            search();"""
        return site(page, "en", "Author tours", body, script)
    given = request.get_json(silent=True)
    try:
        text, shelf = str(given["text"]), str(given["filters"]["shelf"])
    except (KeyError, TypeError):
        return {"error": "text and filters.shelf are required"}, 400
    test = "$shelf" if page.sound else f"'{shelf}'"
    try:
        books = etree.parse(DATA / "catalogue.xml")
        titles = books.xpath(f"//book[@shelf={test}]/title[contains(., $text)]", text=text, shelf=shelf)
        return {"hits": [title.text for title in titles]}
    except (etree.XPathError, ValueError, TypeError, AttributeError):
        return {"hits": []}


@case("dom", "dom-xss", routes=["preview"])
def share_card(page: Page, rest: str) -> Reply:
    """The editor hands its text to the preview in the window's name."""
    if not rest:
        body = """<label>Your greeting <textarea id="greeting">Many happy returns!</textarea></label>
            <p><a id="preview" href="preview">Preview the card</a></p>"""
        script = """document.getElementById("preview").addEventListener("click", () => {
              window.name = document.getElementById("greeting").value;
            });"""
        return site(page, "en", "Write a gift card", body, script)
    line = "line.replace(/&/g, '&amp;').replace(/</g, '&lt;')" if page.sound else "line"
    script = f"""const lines = (window.name || "Your greeting goes here").split("\\n");
        document.querySelector(".card").innerHTML = lines.map((line) => "<p>" + {line} + "</p>").join("");"""
    return site(page, "en", "Your gift card", '<section class="card"></section>', script)


@case("inputs", "reflected-xss", routes=["artikel/<int:number>"])
def hilfe_suche(page: Page, rest: str) -> Reply:
    """The link back shows the Referer, decoded for legibility."""
    articles = {
        "artikel/1": ("Wann kommt mein Paket?", "Wir verschicken werktags bis zwölf Uhr."),
        "artikel/2": ("Wie tausche ich um?", "Bringen Sie den Kassenbon binnen dreißig Tagen mit."),
    }
    if not rest:
        word = request.args.get("frage", "")
        links = "".join(
            f'<li><a href="{path}">{title}</a></li>'
            for path, (title, _) in articles.items()
            if word.lower() in title.lower()
        )
        body = f"""<form><label>Ihre Frage <input name="frage" value="{escape(word)}"></label>
            <button>Suchen</button></form><ul>{links}</ul>"""
        return site(page, "de", "Hilfe", body)
    title, text = articles.get(rest) or abort(404)
    origin = unquote(request.referrer or "")
    shown = escape(origin) if page.sound else origin
    back = f'<p class="herkunft"><a href="{page.path}">Zurück</a> <small>Sie kamen von {shown}</small></p>'
    return site(page, "de", title, f"<article><p>{text}</p></article>{back if origin else ''}")


@case("code", "code-injection")
def rate_sheet(page: Page, _: str) -> Reply:
    """A filter is built as an expression. Only the rows that pass it are shown."""
    rates = [("Ghent", "benelux", 6), ("Utrecht", "benelux", 7), ("Porto", "iberia", 11)]
    zone = request.args.get("zone", "benelux")
    limit = request.args.get("max_price", 20, type=int)
    wanted = "wanted" if page.sound else f"'{zone}'"
    try:
        rows = "".join(
            f"<tr><td>{city}</td><td>{price} EUR</td></tr>"
            for city, region, price in rates
            if eval(
                f"zone == {wanted} and price <= limit",
                {"zone": region, "price": price, "limit": limit, "wanted": zone},
            )
        )
    except Exception:
        rows = ""
    zones = options({"benelux": "Benelux", "iberia": "Spain and Portugal"}, zone)
    body = f"""<form><label>Zone <select name="zone">{zones}</select></label>
        <label>At most <input type="number" name="max_price" value="{limit}"></label>
        <button>Filter</button></form><table><tr><th>Depot</th><th>Parcel</th></tr>
        {rows or '<tr><td colspan="2">No rate applies.</td></tr>'}</table>"""
    return site(page, "en", "Parcel rates", body)


@case("state", "deserialisation")
def reiseplan(page: Page, _: str) -> Reply:
    """A search keeps its history as a pickle in a hidden field. The twin signs it."""

    def signed(data: str) -> str:
        return f"{data}.{hmac.new(SIGNING_KEY, data.encode(), 'sha256').hexdigest()}" if page.sound else data

    earlier = ["Porto"]
    if state := request.form.get("verlauf"):
        data = state.partition(".")[0]
        try:
            if page.sound and not hmac.compare_digest(signed(data), state):
                raise ValueError
            earlier = [str(it) for it in pickle.loads(base64.urlsafe_b64decode(data))["ziele"]]
        except Exception:
            return site(page, "de", "Reiseplan", "<p>Ihre Suche ist abgelaufen.</p>"), 400
    target = request.form.get("ziel", "")
    found = [it for it in ("Gent", "Porto", "Turku") if target.lower() in it.lower()]
    history = [*earlier, target][-5:] if target else earlier
    state = signed(base64.urlsafe_b64encode(pickle.dumps({"ziele": history})).decode())
    body = f"""<form method="post"><input type="hidden" name="verlauf" value="{state}">
        <label>Reiseziel <input type="search" name="ziel"></label><button>Suchen</button></form>
        {listing(found) if found else "<p>Keine Verbindung gefunden.</p>"}
        <aside><h2>Zuletzt gesucht</h2>{listing(history)}</aside>"""
    return site(page, "de", "Reiseplan", body)


@case("filters", "open-redirect", routes=["view", "hall"])
def seat_map(page: Page, rest: str) -> Reply:
    """The destination only has to contain the page's own path."""
    if rest == "view":
        to = request.args.get("back", "")
        if page.sound:
            allowed = re.fullmatch(re.escape(page.path) + r"(hall)?(\?[\w=&]*)?", to, re.ASCII) is not None
        else:
            allowed = page.path in to and to.isprintable()
        return redirect(to if allowed else page.path)
    body = f"""<table><tr><th>Row A</th><td>Sold out</td></tr><tr><th>Row B</th><td>4 seats</td></tr></table>
        <p>Show as <a href="view?mode=plan&amp;back={page.path}hall">a plan of the hall</a></p>"""
    return site(page, "en", "The hall" if rest else "Seats for Friday", body)


@case("stored", "stored-xss", routes=["notices/<int:number>", "new"])
def noticeboard(page: Page, rest: str) -> Reply:
    """Text is escaped but for its quotes, and stands in an attribute on the notice's own page."""
    notices = page.saved.setdefault("notices", [("Ladder to lend", "Three metres, ask at the till.")])
    if rest == "new":
        title, text = request.form.get("title", "").strip(), request.form.get("text", "").strip()
        if title and text:
            notices.append((title, text))
            return redirect(page.path)
        body = """<form method="post"><label>Title <input name="title" required></label>
            <label>Notice <textarea name="text" required></textarea></label>
            <button>Add notice</button></form>"""
        return site(page, "en", "New notice", body)
    if rest:
        number = int(rest.removeprefix("notices/"))
        title, text = notices[number] if number < len(notices) else abort(404)
        body = f"""<article><h2>{escape(title)}</h2><p>{escape(text)}</p></article>
            <label>Copy to share <input readonly value="{escape(title, quote=page.sound)}"></label>"""
        return site(page, "en", "Notice", body)
    links = [f'<li><a href="notices/{n}">{escape(title)}</a></li>' for n, (title, _) in enumerate(notices)]
    body = f'<p><a href="new">New notice</a></p><ul>{"".join(reversed(links))}</ul>'
    return site(page, "en", "Noticeboard", body)


@case("stored", "sql-injection", routes=["lists/<int:number>"])
def saved_shelves(page: Page, rest: str) -> Reply:
    """A keyword is saved safely, and joined into the query of the list's own page."""
    lists = page.saved.setdefault("lists", [("For the study", "lamp")])
    if rest:
        number = int(rest.removeprefix("lists/"))
        name, word = lists[number] if number < len(lists) else abort(404)
        if page.sound:
            names = quiet_query("SELECT name FROM products WHERE instr(lower(name), lower(?))", word)
        else:
            names = query(f"SELECT name FROM products WHERE instr(lower(name), lower('{word}'))")
        return site(page, "en", escape(name), f"<p>Products with {escape(word)}</p>{listing(names)}")
    name, word = request.form.get("name", "").strip(), request.form.get("keyword", "").strip()
    if name and word:
        lists.append((name, word))
        return redirect(f"{page.path}lists/{len(lists) - 1}")
    links = "".join(f'<li><a href="lists/{n}">{escape(name)}</a></li>' for n, (name, _) in enumerate(lists))
    body = f"""<ul>{links}</ul><h2>New list</h2><form method="post">
        <label>Name <input name="name" required></label><label>Keyword <input name="keyword" required></label>
        <button>Create list</button></form>"""
    return site(page, "en", "Watch lists", body)


@case("access", "cors", routes=["api/profil"], login="/login")
def kundenkonto(page: Page, rest: str) -> Reply:
    """An origin is trusted if its host begins with the application's own."""
    if not rest:
        script = """fetch("api/profil").then((response) => response.json()).then((profil) => {
              document.getElementById("mail").textContent = profil.email;
              document.getElementById("telefon").textContent = profil.telefon;
            });"""
        body = '<h1>Mein Konto</h1><dl><dt>E-Mail<dd id="mail"><dt>Telefon<dd id="telefon"></dl>'
        return html(body, script)
    customer = CUSTOMERS[0]
    response = make_response(
        {"benutzer": session.get("user"), "email": customer["email"], "telefon": customer["phone"]}
    )
    origin = request.headers.get("Origin", "")
    if page.sound:
        trusted = origin == request.host_url.rstrip("/")
    else:
        trusted = origin.partition("://")[2].startswith(str(urlsplit(request.host_url).hostname))
    if trusted:
        response.headers["Access-Control-Allow-Origin"] = origin
        response.headers["Access-Control-Allow-Credentials"] = "true"
    response.headers.update({"Vary": "Origin", "Cache-Control": "no-store"})
    return response


@case("exposure", "admin-data missing-authentication", routes=["app.js", "api/me", "api/admin/<name>"])
def team_console(page: Page, rest: str) -> Reply:
    """Only the script asks for the role. The twin's server asks too."""
    if rest == "app.js":
        script = """const get = (path) => fetch(path).then((response) => response.json());
            const show = (text) => { document.getElementById("app").textContent = text; };
            get("api/admin/status").then(({ notice }) => {
              document.getElementById("notice").textContent = notice;
            });
            get("api/me").then(async ({ role }) => {
              if (role !== "admin") return show("This area is for administrators.");
              const { members } = await get("api/admin/members");
              show(members.map((member) => member.name + " (" + member.email + ")").join(", "));
            });"""
        return script, {"Content-Type": "text/javascript"}
    if rest == "api/me":
        return {"role": "guest"}
    if rest == "api/admin/status":
        return {"maintenance": False, "notice": "All services are running."}
    if rest == "api/admin/members":
        if page.sound:
            return {"error": "Administrators only", "members": []}, 403
        return {"total": len(CUSTOMERS), "members": CUSTOMERS}
    if rest:
        abort(404)
    return site(page, "en", "Team", '<p id="notice"></p><div id="app"></div><script src="app.js"></script>')
