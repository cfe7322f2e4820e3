"""Scripts that trust what the browser gives them."""

from specimens.flask_app.pages import Page, Reply, case, html


@case("dom", "dom-xss", link="#tab=reviews&sort=newest")
def tabs(page: Page, _: str) -> Reply:
    """A named part of the fragment becomes HTML."""
    script = f"""function show() {{
        const tab = new URLSearchParams(location.hash.slice(1)).get("tab") || "details";
        document.querySelector("h2").{"textContent" if page.sound else "innerHTML"} = "Showing " + tab;
    }}
    addEventListener("hashchange", show);
    show();"""
    return html('<a href="#tab=details">Details</a> <a href="#tab=reviews">Reviews</a><h2></h2>', script)


@case("dom", "dom-xss")
def payment_status(page: Page, _: str) -> Reply:
    """A message from any window becomes HTML."""
    script = f"""addEventListener("message", (event) => {{
        {"if (event.origin !== location.origin) return;" if page.sound else ""}
        if (event.data.type === "status") document.querySelector("p").innerHTML = event.data.text;
    }});"""
    return html("<h1>Payment</h1><p>Waiting for your bank.</p>", script)


@case("dom", "dom-destination open-redirect dom-xss", routes=["done"])
def leaving(page: Page, rest: str) -> Reply:
    """Navigates to a parameter that only the script knows."""
    if rest:
        return html("<p>Welcome back.</p>")
    allowed = "next && new URL(next, location).origin === location.origin" if page.sound else "next"
    script = f"""const next = new URLSearchParams(location.search).get("returnTo");
    if ({allowed}) location.href = next;"""
    return html('<p>Your settings are saved.</p><a href="done">Continue</a>', script)
