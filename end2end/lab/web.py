"""A small client, for seeding an application through its own pages and API."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

from lab.places import URL, LabError


class Client:
    def __init__(self, token: str = "") -> None:
        self.opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def get(self, path: str) -> str:
        return self.send("GET", path, None, {})

    def submit(self, path: str, fields: Mapping[str, str]) -> str:
        return self.send("POST", path, urlencode(fields).encode(), {})

    def call(self, method: str, path: str, body: object = None) -> Any:
        answer = self.send(method, path, json.dumps(body).encode(), {"Content-Type": "application/json"})
        return json.loads(answer or "null")

    def send(self, method: str, path: str, body: bytes | None, headers: Mapping[str, str]) -> str:
        request = Request(URL + path, body, {**self.headers, **headers}, method=method)
        try:
            with self.opener.open(request, timeout=120) as response:
                content: bytes = response.read()
        except HTTPError as error:
            raise LabError(f"{method} {path} was answered {error.code}: {error.read()[:500]!r}") from error
        return content.decode(errors="replace")
