"""Turns the pages of pages.toml into Node-RED's nodes."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

Node = dict[str, object]


def flows(pages: Sequence[Mapping[str, Any]], layout: str) -> list[Node]:
    nodes: list[Node] = [
        {"id": "stockroom", "type": "tab", "label": "Stockroom"},
        # For a careless scan to switch on, or to set off.
        {"id": "stocktaking", "type": "tab", "label": "Stocktaking", "disabled": True},
    ]
    for row, page in enumerate(pages):
        nodes += wired(row, page_nodes(page, layout))
    button: Node = {"type": "inject", "name": "New week", "props": []}
    clearing: Node = {"type": "function", "func": 'global.set("handovers", []);', "outputs": 0}
    return nodes + wired(len(pages), [button, clearing])


def page_nodes(page: Mapping[str, Any], layout: str) -> list[Node]:
    method, url = page["route"].split()
    code = page.get("code", "")
    if "redirect" in page:
        code += f"msg.statusCode = 303;\nmsg.headers = {json.dumps({'location': page['redirect']})};"
    template = layout.replace("CONTENT", page.get("template", ""))
    return [
        {"type": "http in", "method": method, "url": url},
        {"type": "function", "func": f"{code}\nreturn msg;", "outputs": 1},
        {"type": "template", "field": "payload", "syntax": "mustache", "template": template},
        {"type": "http response"},
    ]


def wired(row: int, chain: Sequence[Node]) -> list[Node]:
    """Lays nodes out in a row, each leading to the next."""
    nodes = []
    for column, node in enumerate(chain):
        wires = [[f"node-{row}-{column + 1}"]] if column + 1 < len(chain) else []
        place = {"z": "stockroom", "x": 150 + 200 * column, "y": 50 + 60 * row}
        nodes.append({"id": f"node-{row}-{column}", **node, **place, "wires": wires})
    return nodes
