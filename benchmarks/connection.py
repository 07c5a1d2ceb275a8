"""The load's HTTP client. It shares the servers' cores, and `requests` costs several times the CPU."""

import gzip
import http.client
from http.cookies import SimpleCookie
from typing import Any
from urllib.parse import urlencode, urlsplit

import orjson


class Connection:
    """Like a browser, it stays open, keeps cookies and asks for compression, whose cost is the server's."""

    def __init__(self, url: str) -> None:
        self.http = http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)
        self.headers, self.cookies = {"Accept-Encoding": "gzip"}, dict[str, str]()
        self.location = ""  # where the last reply redirected to

    def close(self) -> None:
        self.http.close()

    def json(self, method: str, path: str, body: Any = None) -> Any:
        return orjson.loads(self.send(method, path, body))

    def form(self, path: str, **fields: str) -> bytes:
        return self._request("POST", path, urlencode(fields).encode(), "application/x-www-form-urlencoded")

    def send(self, method: str, path: str, body: Any = None) -> bytes:
        return self._request(method, path, None if body is None else orjson.dumps(body), "application/json")

    def _request(self, method: str, path: str, body: bytes | None, kind: str) -> bytes:
        reused = self.http.sock is not None
        try:
            self.http.request(method, path, body, self.headers | ({"Content-Type": kind} if body else {}))
            response = self.http.getresponse()
        except ConnectionError:
            self.close()
            if not reused:
                raise
            return self._request(method, path, body, kind)  # the server had closed an idle connection
        content, self.location = response.read(), response.getheader("Location", "")
        if response.getheader("Content-Encoding"):
            content = gzip.decompress(content)
        if response.status >= 400:
            raise http.client.HTTPException(f"{method} {path}: {response.status} {content[:300]!r}")
        for header in response.headers.get_all("Set-Cookie", []):
            self.cookies |= {name: cookie.coded_value for name, cookie in SimpleCookie(header).items()}
            self.headers["Cookie"] = "; ".join(map("=".join, self.cookies.items()))
        return content
