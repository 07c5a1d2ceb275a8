"""A study's crowd link: who is asking, and whether there is a seat for them."""

import re

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from annotation.models import Rater, Study
from annotation.models.projects import new_token
from annotation.names import name_key
from annotation.raters.pages import notice
from annotation.raters.seats import admit
from annotation.raters.visitor import RefusedError
from annotation.studies.crowd_spec import Crowd
from annotation.studies.progress import places_needed

PLATFORM_ID = re.compile(r"[\w.@+\-=|]{1,100}")
HEXADECIMAL = re.compile(r"[0-9a-fA-F]{24}")  # as Prolific's are, in which case means nothing
UNFILLED = {"null", "none", "undefined", "nan", "id", "prolific_pid"}  # what a broken link builder sends
ANONYMOUS = re.compile(r"anonymous-[0-9a-f]{32}")
COOKIE, COOKIE_SECONDS = "rater", 90 * 24 * 3600


@login_not_required
@never_cache
@csrf_exempt  # its token is the secret, and a platform's frame may block cookies
@require_http_methods(["GET", "POST"])
def crowd_entry(request: HttpRequest, token: str) -> HttpResponse:
    study = Study.objects.filter(crowd_token=token).first()
    if study is None or (crowd := study.spec.crowd) is None:
        return notice(request, "This link does not work", RefusedError("bad_link"), 404)
    if crowd.platform == "anonymous":
        return _anonymous(request, study, crowd)
    given = {name.casefold(): str(value).strip() for name, value in request.GET.items()}
    person = given.get(crowd.id_parameter.casefold(), "")
    if not PLATFORM_ID.fullmatch(person) or name_key(person) in {*UNFILLED, crowd.id_parameter.casefold()}:
        place = "Prolific" if crowd.platform == "prolific" else "the site that sent you here"
        text = f"This link came without your participant ID ({crowd.id_parameter})."
        return notice(request, "Your ID is missing", f"{text} Open the study from {place} again.", 400)
    return _enter(request, study, crowd, person.lower() if HEXADECIMAL.fullmatch(person) else person)


def _anonymous(request: HttpRequest, study: Study, crowd: Crowd) -> HttpResponse:
    """A cookie stands in for the id. Only the button takes a seat, so that a link's preview does not."""
    kept = [request.COOKIES.get(COOKIE, ""), request.POST.get("person", "")]
    person = next(filter(ANONYMOUS.fullmatch, kept), f"anonymous-{new_token()}")
    if request.method == "POST" or study.raters.filter(platform_id=person).exists():
        response = _enter(request, study, crowd, person)
    elif study.state == Study.State.OPEN and places_needed(study):
        response = render(request, "annotation/steps/start.html", {"person": person, "crowd": crowd})
    else:
        return _no_seat(request, study, crowd)
    safe = {"httponly": True, "secure": settings.SESSION_COOKIE_SECURE, "path": "/c/"}
    response.set_cookie(COOKIE, person, COOKIE_SECONDS, samesite="Lax", **safe)  # type: ignore[arg-type]
    return response


def _enter(request: HttpRequest, study: Study, crowd: Crowd, person: str) -> HttpResponse:
    if known := study.raters.filter(platform_id=person).first():
        return redirect(known)
    earlier = Rater.objects.filter(study__project=study.project_id, study__name__in=crowd.keep_out)
    if earlier.filter(platform_id=person).exists():
        text = "You took part in an earlier study of ours, so this one is not open to you."
        return notice(request, "Thank you for coming back", text + _please_return(crowd), 200)
    rater = admit(study, person)
    return redirect(rater) if rater else _no_seat(request, study, crowd)


def _no_seat(request: HttpRequest, study: Study, crowd: Crowd) -> HttpResponse:
    if study.state != Study.State.OPEN:
        refusal = RefusedError(study.state)
        advice = _please_return(crowd) or " Try again later." * (study.state != Study.State.CLOSED)
        return notice(request, "This study is not open", f"{refusal}{advice}", refusal.status)
    text = f"There is no work left in this study.{_please_return(crowd)} Thank you for your interest."
    return notice(request, "This study is full", text, 200)


def _please_return(crowd: Crowd) -> str:
    return " Please return your submission on Prolific." * (crowd.platform == "prolific")
