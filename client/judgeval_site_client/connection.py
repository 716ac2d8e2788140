"""Requests to the server. Every one that the client makes is safe to send twice, so all are retried."""

import json
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import httpx2

TRIES = 7
FIRST_WAIT_SECONDS = 0.5
RETRIED = (408, 429, 502, 503, 504)


class ServerError(Exception):
    pass


def as_json(value: Any) -> str:
    def plain(other: Any) -> Any:
        return other.model_dump(mode="json") if hasattr(other, "model_dump") else getattr(other, "__dict__", str(other))

    return json.dumps(value, default=plain, ensure_ascii=False).encode(errors="replace").decode()


class Connection:
    def __init__(self, url: str, key: str, project: str) -> None:
        self.url, self.prefix = url.rstrip("/"), f"/api/projects/{quote(project, safe='')}/"
        self._http = httpx2.Client(headers={"Authorization": f"Bearer {key}"}, timeout=120)

    def send(
        self, method: str, path: str, content: bytes | str | None = None, headers: dict[str, str] | None = None
    ) -> Any:
        url = self.url + (path if path.startswith("/") else self.prefix + path)
        for number in range(TRIES):
            wait = FIRST_WAIT_SECONDS * 2**number
            try:
                response = self._http.request(
                    method, url, content=content, headers=headers or {"Content-Type": "application/json"}
                )
            except httpx2.TransportError as error:
                cause = f"{self.url} cannot be reached: {error}"
            else:
                if response.is_success:
                    return response
                is_json = response.headers.get("Content-Type", "").startswith("application/json")
                cause = (
                    response.json().get("detail", "")
                    if is_json
                    else f"{url} answered with status {response.status_code}."
                )
                if response.status_code not in RETRIED:
                    break
                wait = max(wait, int(asked)) if (asked := response.headers.get("Retry-After", "")).isdecimal() else wait
            if number < TRIES - 1:
                time.sleep(wait)
        raise ServerError(cause)

    def call(self, method: str, path: str, body: Any = None) -> Any:
        response = self.send(method, path, None if body is None else as_json(body))
        return response.json() if response.content else None

    def all(self, path: str) -> Iterator[dict[str, Any]]:
        query = "limit=1000"
        while query:
            page = self.call("GET", f"{path}?{query}")
            yield from page["results"]
            # Behind a proxy the link's host may be one that only the proxy knows.
            query = (page["next"] or "").partition("?")[2]
