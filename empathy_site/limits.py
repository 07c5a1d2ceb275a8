"""How often one caller may ask, and how much they may send.

A caller is known by their link, token or session, so a classroom behind one address is many callers. Counts
are kept in each web process's memory, so that raters need neither Redis nor a write.
"""

import math
import time
from collections import Counter
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse

from annotation.files.text import MAX_BYTES
from annotation.raters.pages import notice

API = "/api/v1/"
WINDOW = 60  # seconds
REQUESTS = 3000
PASSWORDS = 120  # from one address; each takes a processor a good part of a second
TAKES_PASSWORD = ("/sign-in/", "/join/")
MAX_UPLOAD = MAX_BYTES + 10**6  # with room for the form around the files


class Counts:
    """Of this window only. Without a lock a request may go uncounted, which does no harm."""

    def __init__(self) -> None:
        self.ends, self.seen = 0.0, Counter[int]()

    def wait(self, caller: object, most: int) -> int:
        """Counts a request. Returns 0 if it may go on, or else the seconds until one may."""
        if (now := time.monotonic()) >= self.ends:
            self.ends, self.seen = now + WINDOW, Counter()
        self.seen[key := hash(caller)] += 1  # neither a token nor an address is kept
        return math.ceil(self.ends - now) if self.seen[key] > most else 0


counts = Counts()


def within_limits(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    return lambda request: too_often(request) or _too_large(request) or get_response(request)


def too_often(request: HttpRequest) -> HttpResponse | None:
    caller, most = _caller(request)
    if not (seconds := counts.wait(caller, most)):
        return None
    text = f"The limit is {most:,} requests a minute. Try again in {seconds} s."
    response = refusal(request, 429, "too_many", "Too many requests", text)
    response["Retry-After"] = seconds
    return response


def _caller(request: HttpRequest) -> tuple[object, int]:
    path = request.path_info
    if path.startswith(API) and (words := request.META.get("HTTP_AUTHORIZATION", "").split()):
        return words[-1], REQUESTS
    if path.startswith("/r/"):
        return path.split("/")[2], REQUESTS
    if request.method == "POST" and path.startswith(TAKES_PASSWORD):
        return ("password", _address(request)), PASSWORDS
    if not path.startswith(API) and request.user.is_authenticated:
        return request.session.session_key, REQUESTS
    return ("anyone", _address(request)), REQUESTS


def _address(request: HttpRequest) -> str:
    """A proxy puts the address that it saw last. Whatever comes before that is the caller's own claim."""
    forwarded = request.META.get("HTTP_X_FORWARDED_FOR", "") if settings.BEHIND_PROXY else ""
    return str(forwarded.rpartition(",")[2].strip() or request.META.get("REMOTE_ADDR", ""))


def _too_large(request: HttpRequest) -> HttpResponse | None:
    """Django limits every body but a form with files, which it would write to disk whoever sent it."""
    length = str(request.META.get("CONTENT_LENGTH", ""))
    if request.content_type != "multipart/form-data" or not length.isdecimal():
        return None
    # The API checks its token before it reads a body.
    may_upload = request.path_info.startswith(API) or request.user.is_authenticated
    if int(length) <= (MAX_UPLOAD if may_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE):
        return None
    limit = f"the limit is {MAX_BYTES // 10**6:,} MB" if may_upload else "sign in first"
    return refusal(
        request, 413, "too_large", "That is too large", f"It holds {int(length) // 10**6:,} MB; {limit}."
    )


def refusal(request: HttpRequest, status: int, code: str, title: str, text: str) -> HttpResponse:
    """As JSON for the API, and otherwise as a page."""
    if request.path_info.startswith(API):
        return JsonResponse({"code": code, "detail": text}, status=status)
    return notice(request, title, text, status)
