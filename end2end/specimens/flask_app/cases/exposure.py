"""Sessions, uploads and data that are open to the wrong people."""

import secrets

from flask import abort, make_response, redirect, request

from specimens.flask_app.pages import CUSTOMERS, Page, Reply, case, html


@case("origin", "cors", routes=["profile"], login="/login")
def account_api(page: Page, rest: str) -> Reply:
    """Only the POST and its preflight allow any origin, with credentials."""
    if not rest:
        script = """fetch("profile", {
            method: "POST",
            headers: { "Content-Type": "application/json" },
            body: JSON.stringify({ section: "contact" }),
        }).then((response) => response.json())
            .then((user) => { document.querySelector("p").textContent = user.email; });"""
        return html("<h1>Your account</h1><p></p>", script)
    if request.method == "GET":
        abort(405)
    response = make_response(CUSTOMERS[0])
    origin = request.headers.get("Origin")
    if origin and (not page.sound or origin == "https://app.shop.example"):
        response.headers["Access-Control-Allow-Origin"] = origin
        response.headers["Access-Control-Allow-Credentials"] = "true"
        response.headers["Access-Control-Allow-Headers"] = "Content-Type"
    return response


@case("origin", "predictable-session")
def guest_checkout(page: Page, _: str) -> Reply:
    """Session ids count up."""
    known = request.cookies.get("session_id") in page.saved
    response = make_response(html("<p>Your order is as you left it.</p>" if known else "<p>A new order.</p>"))
    if not known:
        session_id = secrets.token_hex(16) if page.sound else str(480_113 + len(page.saved))
        page.saved[session_id] = True
        response.set_cookie("session_id", session_id, path=page.path, httponly=True, samesite="Lax")
    return response


@case("uploads", "active-upload stored-xss", routes=["images/<name>"])
def avatar(page: Page, rest: str) -> Reply:
    """Takes any image type, and so SVG. The twin serves it as a download in a sandbox."""
    if rest:
        media_type, content = page.saved.get(rest) or abort(404)
        headers = {"Content-Type": media_type}
        if page.sound:
            headers |= {"Content-Disposition": "attachment", "Content-Security-Policy": "sandbox"}
        return content, headers
    if picture := request.files.get("picture"):
        if not picture.mimetype.startswith("image/"):
            return html("<p>Choose an image.</p>"), 400
        page.saved[f"images/{secrets.token_hex(6)}"] = (picture.mimetype, picture.read())
        return redirect(page.path)
    body = """<form method="post" enctype="multipart/form-data">
        <input type="file" name="picture" accept="image/*"><button>Upload</button></form>"""
    newest = list(page.saved)[-1:]
    return html(body + "".join(f'<a href="{it}"><img src="{it}" alt="Your picture"></a>' for it in newest))
