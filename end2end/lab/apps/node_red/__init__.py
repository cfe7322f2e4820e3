"""Node-RED with adminAuth, and flows that serve a stockroom behind the same login."""

import json
import shutil
import tomllib
from contextlib import AbstractContextManager
from pathlib import Path
from string import Template

from lab.application import TRAVERSAL, XSS, Application, Planted
from lab.apps.node_red import rules
from lab.apps.node_red.flows import flows
from lab.places import ADMIN, ADMIN_PASSWORD, EDITOR, EDITOR_PASSWORD, LOG, PORT, SITE
from lab.processes import is_listening, run, serving
from lab.records import FILES, Snapshot, files, table
from lab.web import Client

LOCK = Path(__file__).with_name("package-lock.json")
FLOWS = "flows.json"
CONTEXT = "context/global/global.json"
TOKEN = SITE / "token"


class NodeRed(Application):
    folder = "node_red"
    wanted = LOCK.read_text()
    access_line = r"^access (?P<method>\S+) (?P<url>\S+) (?P<status>\d{3})"
    set_aside = rules.SET_ASIDE
    sensitive = rules.SENSITIVE
    planted = (
        Planted("read", "/items", "stock_query", XSS, "Reflected XSS in a search"),
        Planted("read", "/manuals", "manual", TRAVERSAL, "Traversal in a file viewer"),
        Planted("create", "/suppliers", "supplier_name", XSS, "Stored XSS, can be deleted"),
        Planted("create", "/handovers", "handover", XSS, "Stored XSS, cannot be deleted"),
        Planted("edit", "/items/", "item_remark", XSS, "Stored XSS in an empty field"),
    )

    def download(self) -> str:
        shutil.copy(self.source / "package.json", self.packages)
        shutil.copy(LOCK, self.packages)
        run(["npm", "--prefix", self.packages, "ci", "--ignore-scripts", "--no-audit", "--no-fund"])
        return f"Node-RED {json.loads(self.wanted)['packages']['node_modules/node-red']['version']}"

    def seed(self) -> None:
        settings = Template((self.source / "settings.js.in").read_text()).substitute(
            port=PORT,
            admin=ADMIN,
            admin_password=ADMIN_PASSWORD,
            editor=EDITOR,
            editor_password=EDITOR_PASSWORD,
        )
        (SITE / "settings.js").write_text(settings)
        stockroom = tomllib.loads((self.source / "pages.toml").read_text())
        (SITE / FLOWS).write_text(json.dumps(flows(stockroom["pages"], stockroom["layout"])))
        (SITE / CONTEXT).parent.mkdir(parents=True)
        (SITE / CONTEXT).write_text(json.dumps(stockroom["records"]))
        shutil.copytree(self.source / "manuals", SITE / "manuals")
        with self.server():
            grant = {"client_id": "node-red-editor", "grant_type": "password", "scope": "*"}
            login = {**grant, "username": ADMIN, "password": ADMIN_PASSWORD}
            TOKEN.write_text(Client().call("POST", "/red/auth/token", login)["access_token"])

    def server(self) -> AbstractContextManager[None]:
        modules = self.packages / "node_modules"
        command: list[str | Path] = ["node", modules / "node-red/red.js", "--userDir", SITE]
        return serving(command, {"NODE_ENV": "production", "NODE_PATH": str(modules)}, has_started_flows)

    def login_flags(self) -> list[str]:
        # Its login takes OAuth's password grant, which `parapet scan` does not speak.
        return ["--token", self.token()]

    def token(self) -> str:
        return TOKEN.read_text()

    def snapshot(self) -> Snapshot:
        everything = files(SITE)
        snapshot = {FILES: everything}
        if FLOWS in everything:
            snapshot["flows"] = table(json.loads(everything.pop(FLOWS)["content"]), ["id"])
        if CONTEXT in everything:
            for name, rows in json.loads(everything.pop(CONTEXT)["content"]).items():
                snapshot[name] = table(rows, ["id"])
        return snapshot


def has_started_flows() -> bool:
    return is_listening() and b"Started flows" in LOG.read_bytes()
