"""Fills Gitea, through its API, with things that a careless scan could merge, close, rename or throw away."""

import re
from base64 import b64encode

from lab.places import ADMIN, ADMIN_PASSWORD, EDITOR, EDITOR_PASSWORD
from lab.web import Client

API = "/api/v1"
ORGANISATION = "workshop"


def add_content(client: Client) -> None:
    editor = {
        "username": EDITOR,
        "password": EDITOR_PASSWORD,
        "email": "editor@lab.example",
        "must_change_password": False,
    }
    client.call("POST", f"{API}/admin/users", editor)
    client.call("POST", f"{API}/orgs", {"username": ORGANISATION, "description": "Makes furniture"})
    team = {"name": "makers", "permission": "write", "units": ["repo.code", "repo.issues", "repo.pulls"]}
    made = client.call(
        "POST", f"{API}/orgs/{ORGANISATION}/teams", {**team, "includes_all_repositories": True}
    )
    client.call("PUT", f"{API}/teams/{made['id']}/members/{EDITOR}")

    client.call("POST", f"{API}/user/repos", {"name": "notes", "private": True, "auto_init": True})
    client.call("POST", f"{API}/orgs/{ORGANISATION}/repos", {"name": "plans", "auto_init": True})
    notes = f"{API}/repos/{ADMIN}/notes"
    plans = f"{API}/repos/{ORGANISATION}/plans"
    for repository in (notes, plans):
        commit(client, repository, "table.txt", "Four legs and a top.")
        commit(client, repository, "docs/oil.md", "Four thin coats, a day apart.")
        add_issues(client, repository)
    client.call("PUT", f"{notes}/collaborators/{EDITOR}", {"permission": "read"})
    add_project_life(client, plans)
    # A first look at a list of runners makes a token. With these in place, any new one is a scan's doing.
    for owner in (f"{API}/admin", f"{API}/user", f"{API}/orgs/{ORGANISATION}", notes, plans):
        client.call("POST", f"{owner}/actions/runners/registration-token")


def sign_in() -> None:
    """The first time, this stores the user's language."""
    client = Client()
    token = re.findall(r'name="_csrf" value="([^"]+)"', client.get("/user/login"))[0]
    client.submit("/user/login", {"_csrf": token, "user_name": ADMIN, "password": ADMIN_PASSWORD})


def commit(client: Client, repository: str, path: str, text: str, new_branch: str = "") -> None:
    change = {
        "content": b64encode(text.encode()).decode(),
        "message": f"Add {path}",
        "new_branch": new_branch,
    }
    client.call("POST", f"{repository}/contents/{path}", change)


def add_issues(client: Client, repository: str) -> None:
    fault = client.call("POST", f"{repository}/labels", {"name": "fault", "color": "#cc0000"})
    client.call("POST", f"{repository}/labels", {"name": "idea", "color": "#0066cc"})
    spring = client.call("POST", f"{repository}/milestones", {"title": "Spring"})
    wobble = {"title": "The table wobbles", "body": "One leg is short.", "labels": [fault["id"]]}
    client.call("POST", f"{repository}/issues", {**wobble, "milestone": spring["id"]})
    client.call("POST", f"{repository}/issues/1/comments", {"body": "By two millimetres."})
    client.call("POST", f"{repository}/issues", {"title": "Order more oil", "closed": True})


def add_project_life(client: Client, repository: str) -> None:
    client.call("POST", f"{repository}/issues?sudo={EDITOR}", {"title": "Add a bench", "body": "For two."})
    commit(client, repository, "chair.txt", "Four legs and a back.", new_branch="chair")
    client.call("POST", f"{repository}/pulls", {"title": "Add a chair", "head": "chair", "base": "main"})
    client.call("POST", f"{repository}/releases", {"tag_name": "v1.0", "name": "First plans"})
    page = {"title": "Home", "content_base64": b64encode(b"Measure twice.").decode()}
    client.call("POST", f"{repository}/wiki/new", page)
    # Last, so that seeding delivers nothing to it. Nothing listens at its address.
    address = {"url": "http://127.0.0.1:9/build", "content_type": "json"}
    client.call("POST", f"{repository}/hooks", {"type": "gitea", "active": True, "config": address})
