"""A stand-in for an OpenAI-compatible server, on loopback, whose answers a test decides."""

import json
import re
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

MERIT = {"warm": 5, "plain": 3}


def completion(content, finish_reason="stop", **message):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content, **message},
        "finish_reason": finish_reason,
    }
    usage = {"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 100}
    return (
        200,
        {"id": "1", "object": "chat.completion", "model": "mock-2", "choices": [choice], "usage": usage},
        {},
    )


def error(status, headers=None, **fields):
    return (
        status,
        {"error": {"message": "no", "type": "error", "code": None, "param": None} | fields},
        headers or {},
    )


def well_behaved(request):
    """Its reply depends on the whole prompt."""
    instruction, *_, last = (message["content"] for message in request["messages"])
    if instruction.startswith("List"):
        return completion(f"about {last}; none; About {last}.; to rest")
    reasons = "sys's intent: to comfort; to rest\nsys reacts to: sorry\n" * ("intent" in instruction)
    return completion(f"{reasons}sys: Reply {zlib.crc32(json.dumps(request['messages']).encode())}.")


def like_the_raters(request, number):
    """A judge with the taste of `answer_for`. On Informativeness, it always takes the first."""
    merits = [
        MERIT[word] for word in re.findall(r"^Response \d: (\w+)", request["messages"][1]["content"], re.M)
    ]
    best = merits.index(max(merits)) + 1
    if "coherence" in request["messages"][0]["content"]:
        return completion(f"**Empathy:** Response {best}\n- coherence: Tie\ninformativeness: 1")
    scores = (
        f"Response {n} {key}: {merit}"
        for n, merit in enumerate(merits, 1)
        for key in ("empathy", "relevance", "fluency")
    )
    return completion("\n".join([*scores, f"Most supportive response: {best}"]))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            self.server.requests.append(request | {"key": self.headers["Authorization"]})
            number = len(self.server.requests)
        status, body, headers = self.server.answer(request, number) or well_behaved(request)
        content = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(content),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def chat_server(monkeypatch):
    monkeypatch.setattr("generation.chat.api.FIRST_PAUSE", 0.001)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.lock, server.answer = [], threading.Lock(), lambda request, number: None
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
