"""A stand-in for Prolific's API, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

TOKEN = "the-right-token"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        own = self.server
        length, path = int(self.headers.get("Content-Length", 0)), self.path.removeprefix("/api/v1/")
        body = json.loads(self.rfile.read(length) or "null")
        if self.headers["Authorization"] != f"Token {TOKEN}":
            return self.reply(401, {"error": {"detail": "Bad token"}})
        own.calls.append((path, body))
        if (status := own.faults.get(path)) == "hang up":
            return self.connection.close()
        if status:
            return self.reply(status, {"error": {"detail": "Insufficient funds"}})
        if path.startswith("studies/study1/submissions/"):
            page = int(path.partition("page=")[2] or 0)
            more = own.next or f"{own.url}studies/study1/submissions/?page={page + 1}"
            links = {"next": {"href": more if own.submissions[2 * page + 2 :] else None}}
            return self.reply(200, {"results": own.submissions[2 * page : 2 * page + 2], "_links": links})
        if path == "submissions/bonus-payments/":
            amount = sum(round(100 * float(line.split(",")[1])) for line in body["csv_bonuses"].split("\n"))
            return self.reply(201, {"id": "batch1", "amount": amount, "total_amount": amount * 4 / 3})
        return self.reply(201, {"id": "study1"}) if path == "studies/" else self.reply(202, "Accepted")

    do_POST = do_GET

    def reply(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def prolific(settings):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.faults, server.submissions, server.next = [], {}, [], None
        server.url = settings.PROLIFIC_API = f"http://127.0.0.1:{server.server_port}/api/v1/"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
