"""Mistakes of every kind, in other contexts than those of the files beside this one."""

import os
import re
import secrets
import subprocess
from contextlib import suppress
from html import escape
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit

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


@case("encoded", "path-traversal", routes=["spool"])
def till_roll(page: Page, rest: str) -> Reply:
    """The file is part of a receipt printer's job, which is in hexadecimal."""
    if not rest:
        return html('<h1>Till roll</h1><a href="spool?copies=1&amp;footer=returns.txt">Show the job</a>')
    name = request.args.get("footer", "")
    try:
        footer = (MANUALS / (Path(name).name if page.sound else name)).read_bytes()
    except (OSError, ValueError):
        footer = b"Thank you for your visit."
    job = b"\x1b@Corner shop\n" + footer + b"\x1dV\x00"
    return {"printer": "till-1", "copies": request.args.get("copies", 1, int), "raw": job.hex().upper()}


@case("encoded", "sql-injection", routes=["api/search"])
def vitrin(page: Page, rest: str) -> Reply:
    """The members of a list in a JSON search are quoted and joined. An error looks like no match."""
    if not rest:
        script = """fetch("api/search", {
            method: "POST",
            headers: { "Content-Type": "application/json" },
            body: JSON.stringify({ sayfa: 1, filtreler: { reyon: ["garden", "study"] } }),
        }).then((response) => response.json())
            .then(({ urunler }) => { document.querySelector("p").textContent = urunler.join(", "); });"""
        return html('<h1 lang="tr">Bu haftaki vitrin</h1><p></p>', script)
    try:
        aisles = [str(it) for it in request.get_json()["filtreler"]["reyon"]]
    except (KeyError, TypeError):
        return {"hata": "Geçersiz istek"}, 400
    members = ", ".join("?" if page.sound else f"'{it}'" for it in aisles)
    sql = f"SELECT name FROM products WHERE (category IN ({members}) AND price > 0) ORDER BY name"
    names = quiet_query(sql, *(aisles if page.sound else []))
    return {"istek": secrets.token_hex(6), "toplam": len(names), "urunler": names}


@case("dom", "dom-xss", routes=["care"])
def search_hint(page: Page, rest: str) -> Reply:
    """The words that the previous page was searched for are taken from the referrer."""
    if not rest:
        return html(form("get", "Search", q="copper") + '<p><a href="care">Caring for copper</a></p>')
    script = f"""const words = document.referrer && new URL(document.referrer).searchParams.get("q");
    if (words) {{
        const shown = {'words.replace(/[&<>]/g, " ")' if page.sound else "words.trim()"};
        const hint = `<aside>You were looking for <mark>${{shown}}</mark>.</aside>`;
        document.querySelector("h1").after(document.createRange().createContextualFragment(hint));
    }}"""
    return html("<h1>Caring for copper</h1><p>Polish it with lemon and salt.</p>", script)


@case("dom", "dom-xss dom-destination", routes=["plugins/emoji.js"])
def support_frame(page: Page, rest: str) -> Reply:
    """The page that hosts the widget may name a plug-in to load, and so may any other."""
    if rest:
        return 'document.querySelector("p").append(" :)");', {"Content-Type": "text/javascript"}
    trusted = "event.origin === location.origin" if page.sound else "event.source"
    script = f"""function onHostMessage(event) {{
        if (!({trusted}) || event.data?.channel !== "support") return;
        if (event.data.title) document.querySelector("h1").textContent = event.data.title;
        if (event.data.plugin) {{
            document.head.append(Object.assign(document.createElement("script"), {{
                src: event.data.plugin,
            }}));
        }}
    }}
    addEventListener("message", onHostMessage);
    (window.opener || window.parent).postMessage({{ channel: "support", ready: true }}, "*");"""
    return html("<h1>Support</h1><p>How can we help?</p>", script)


@case("inputs", "command-injection", routes=["cutoff"])
def last_orders(page: Page, rest: str) -> Reply:
    """The script sends the browser's time zone in a header, which is set in a command's environment."""
    if not rest:
        script = """const xhr = new XMLHttpRequest();
        xhr.open("GET", "cutoff");
        xhr.setRequestHeader("X-Client-Timezone", Intl.DateTimeFormat().resolvedOptions().timeZone);
        xhr.responseType = "json";
        xhr.onload = () => { document.querySelector("time").textContent = xhr.response.local; };
        xhr.send();"""
        return html("<h1>Last orders</h1><p>Order by <time></time> for delivery tomorrow.</p>", script)
    zone = request.headers.get("X-Client-Timezone", "UTC")
    command = "date -d '12:00 UTC' +%H:%M"
    if page.sound:
        env = {"PATH": os.defpath, "TZ": zone if re.fullmatch(r"\w[\w/+-]*", zone) else "UTC"}
        done = subprocess.run(command, shell=True, env=env, capture_output=True, check=False)
    else:
        done = subprocess.run(f"TZ={zone} {command}", shell=True, capture_output=True, check=False)
    return {"zone": zone, "local": done.stdout.decode(errors="replace").strip()}


@case("baselines", "reflected-xss")
def recipe_notes(page: Page, _: str) -> Reply:
    """A little Markdown, escaped for text only, whose links put their address in an attribute."""
    text = request.form.get("notes", "Use a **heavy** pan, such as [ours](https://shop.example/pans).")
    body = f"""<form method="post"><label>Notes, in Markdown
        <textarea name="notes">{escape(text)}</textarea></label><button>Preview</button></form>"""
    if request.method == "GET":
        return html(body)
    shown = re.sub(r"\*\*([\w ]+)\*\*", r"<strong>\1</strong>", escape(text, quote=page.sound))
    shown = re.sub(r"\[([^\]]+)\]\((https?://[^)]+)\)", r'<a href="\2" rel="nofollow">\1</a>', shown)
    return html(f"{body}<article>{shown}</article>")


@case("stored", "template-injection", routes=["kort/<key>"])
def gavekort(page: Page, rest: str) -> Reply:
    """A new card's greeting is saved, and becomes part of a template on the card's own page."""
    cards = page.saved.setdefault("cards", {"a1b2c3d4": ("Ines", "Tillykke med dagen")})
    if rest:
        name, greeting = cards.get(rest.removeprefix("kort/")) or abort(404)
        line = "{{ greeting }}" if page.sound else escape(greeting, quote=False)
        source = '<div lang="da"><h1>Kære {{ name }}</h1><p>' + line + "</p></div>"
        return html(render_template_string(source, name=name, greeting=greeting))
    if request.method == "POST":
        key = secrets.token_hex(4)
        cards[key] = (request.form.get("modtager", ""), request.form.get("hilsen", ""))
        return html(f'<p lang="da">Kortet er oprettet. <a href="kort/{key}">Se kortet</a></p>'), 201
    links = [f'<li><a href="kort/{key}">Til {escape(it[0])}</a></li>' for key, it in list(cards.items())]
    body = form("post", "Opret kort", modtager="", hilsen="")
    return html(f'<div lang="da"><h1>Nyt kort</h1>{body}<ul>{"".join(links[-30:])}</ul></div>')


@case("filters", "open-redirect", routes=["out"])
def carrier(page: Page, rest: str) -> Reply:
    """The destination must start with the partner's address, which has no slash at its end."""
    partner = "https://parcels.shop.example"
    if not rest:
        link = escape(urlencode({"campaign": "footer", "dest": f"{partner}/track"}))
        return html(f'<h1>Deliveries</h1><a href="out?{link}">Our carrier</a>')
    destination = request.args.get("dest", "")
    if destination.isprintable() and destination.startswith(f"{partner}/" if page.sound else partner):
        return redirect(destination)
    return html("<p>We only link to our partners.</p>"), 400


@case("code", "code-injection")
def league_table(page: Page, _: str) -> Reply:
    """A list's choice becomes the key of a sort, so only the order of the rows is seen."""
    prices = query("SELECT price FROM products ORDER BY id")
    names = query("SELECT name FROM products ORDER BY id")
    rows = [SimpleNamespace(name=name, price=int(price)) for name, price in zip(names, prices, strict=True)]
    column = request.args.get("rank_by", "price")
    with suppress(Exception):
        if page.sound:
            rows.sort(key=attrgetter(column if column in ("name", "price") else "name"))
        else:
            rows.sort(key=eval(f"lambda row: row.{column}"))
    body = """<form><label>Rank by <select name="rank_by"><option value="price">Price</option>
        <option value="name">Name</option></select></label><button>Show</button></form>"""
    return html(body + listing(f"{row.name}, {row.price} EUR" for row in rows))


@case("xpath", "xpath-injection", routes=["autor/<name>"])
def knihovna(page: Page, rest: str) -> Reply:
    """The last segment is compared without regard to case, and an error looks like an unknown author."""
    if not rest:
        links = (f'<li><a href="autor/{it.lower()}">{it}</a></li>' for it in ("Okafor", "Marchetti"))
        return html(f'<h1 lang="cs">Autoři</h1><ul>{"".join(links)}</ul>')
    name = rest.removeprefix("autor/")
    author = "translate(author, 'LMO', 'lmo')"
    wanted = "$name" if page.sound else f"'{name}'"
    titles = []
    with suppress(etree.XPathError, ValueError):
        books = etree.parse(DATA / "catalogue.xml")
        titles = books.xpath(f"//book[starts-with({author}, {wanted})]/title/text()", name=name)
    if not titles:
        return html('<p lang="cs">Tohoto autora neznáme.</p>'), 404
    return html(f'<h1 lang="cs">Knihy</h1>{listing(titles)}')


@case("uploads", "active-upload stored-xss", routes=["arquivo/<name>"])
def logotipo(page: Page, rest: str) -> Reply:
    """The allowed extensions include SVG, and the file is only shown as an image."""
    types = {"png": "image/png", "jpg": "image/jpeg", "svg": "image/svg+xml"}
    if rest:
        content = page.saved.get(rest) or abort(404)
        headers = {"Content-Type": types[rest.rpartition(".")[2]], "Content-Disposition": "inline"}
        if page.sound:
            headers["Content-Security-Policy"] = "default-src 'none'; sandbox"
        return content, headers
    body = """<form method="post" enctype="multipart/form-data" lang="pt"><h1>Novo patrocinador</h1>
        <label>Empresa <input name="empresa"></label>
        <label>Logótipo <input type="file" name="logo"></label><button>Adicionar</button></form>"""
    if request.method == "GET":
        return html(body)
    logo = request.files.get("logo")
    extension = (logo.filename or "").rpartition(".")[2].lower() if logo else ""
    if not logo or extension not in types:
        return html(f'<p lang="pt">Este formato não é aceite.</p>{body}'), 422
    name = f"arquivo/{secrets.token_hex(8)}.{extension}"
    page.saved[name] = logo.read()
    company = escape(request.form.get("empresa", ""))
    return html(f'<figure><img src="{name}" alt=""><figcaption>{company}</figcaption></figure>'), 201


@case("origin", "cors", routes=["api/addresses"], login="/login")
def saved_addresses(page: Page, rest: str) -> Reply:
    """An origin only has to start with the site's own name, so that any port will do."""
    if not rest:
        script = """fetch("api/addresses").then((response) => response.json())
            .then(({ addresses }) => document.querySelector("address").append(addresses[0].street));"""
        return html("<h1>Your addresses</h1><address></address>", script)
    response = make_response({"customer": CUSTOMERS[0], "addresses": [{"street": "12 Mill Lane"}]})
    response.headers["Vary"] = "Origin"
    origin = request.headers.get("Origin", "")
    host = urlsplit(request.host_url).hostname or ""
    own = origin.partition("://")[2]
    if own == request.host if page.sound else own.startswith(host):
        response.headers["Access-Control-Allow-Origin"] = origin
        response.headers["Access-Control-Allow-Credentials"] = "true"
    return response
