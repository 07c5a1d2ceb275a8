"""What a rater's link shows: the step that they are at, their tasks, or the end."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import orjson
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from annotation.errors import InputError
from annotation.models import Exercise, Rater
from annotation.raters import leaving, steps
from annotation.raters.pages import guidelines_of, notice, render_task_page, task_page
from annotation.raters.tasks import Task
from annotation.raters.visitor import RefusedError, Visitor, identify

Step = Rater.Step


def for_rater(view: Callable[[HttpRequest, Visitor, str], HttpResponse]) -> Callable[..., HttpResponse]:
    """The link's token is the secret, so there is no CSRF cookie for a platform's frame to block."""

    @wraps(view)
    def identified(request: HttpRequest, token: str) -> HttpResponse:
        try:
            return view(request, identify(token), token)
        except InputError as error:
            return notice(request, "That did not work", f"{error} Go back and try again.", 400)
        except RefusedError as refusal:
            if refusal.status in (401, 403):
                return notice(
                    request, "This link does not work", refusal, 403 if refusal.status == 403 else 404
                )
            return notice(request, "This study is not open", refusal, refusal.status)

    return login_not_required(never_cache(csrf_exempt(identified)))


@for_rater
def rater_page(request: HttpRequest, visitor: Visitor, token: str) -> HttpResponse:
    if request.method == "POST":
        return redirect(request.path + _take_step(request, visitor))
    step, context = visitor.step, {"token": token, "spec": visitor.spec}
    if step == Step.LEFT or (visitor.outcome and visitor.from_crowd and not step):
        rater, crowd = Rater.objects.get(pk=visitor.rater), visitor.spec.crowd
        context |= {
            "rater": rater,
            "exit": leaving.exit_for(crowd, rater),
            "crowd": rater.platform_id and crowd,
        }
        context["for_rater"] = True
        return render(request, "annotation/steps/exit.html", context)
    if step not in ("", Step.SURVEY) or (visitor.from_crowd and visitor.state == "closed"):
        visitor.require_open_study()
    if (wanted := request.GET.get("practice", "")).isdecimal() and len(wanted) < 5:
        done = get_object_or_404(Exercise, rater=visitor.rater, step=Step.PRACTICE, number=int(wanted))
        return _exercise_page(request, visitor, token, done.step, done.number, done)
    if step in (Step.PRACTICE, Step.QUIZ):
        return _exercise_page(request, visitor, token, step, steps.next_exercise(visitor.rater, step))
    if not step:
        return task_page(request, visitor, token)
    context |= {"protocol": visitor.protocol, "guidelines": guidelines_of(visitor)[1]}
    return render(
        request, f"annotation/steps/{step}.html", context | {"form": steps.consent_in_force(visitor.study)}
    )


def _take_step(request: HttpRequest, visitor: Visitor) -> str:
    """Returns the query string of the page to show next."""
    data, step = request.POST, request.POST.get("step")
    if step == Step.SURVEY:
        leaving.answer_survey(visitor.rater, visitor.spec, data.dict())
    elif visitor.state != "open":
        pass
    elif step == Step.CONSENT and data.get("agree") in ("yes", "no"):
        steps.consent(visitor.rater, data.get("version", ""), data["agree"] == "yes")
    elif step == Step.GUIDELINES:
        steps.read_guidelines(visitor.rater)
    elif step in (Step.PRACTICE, Step.QUIZ):
        try:
            number, body = int(data.get("number", "")), dict(orjson.loads(data.get("answer", "")))
        except ValueError, TypeError:
            raise InputError("The page did not send your answer.") from None
        steps.answer_exercise(visitor.rater, step, number, body)
        return f"?practice={number}" * (step == Step.PRACTICE)
    return ""


def _exercise_page(
    request: HttpRequest, visitor: Visitor, token: str, step: str, number: int, done: Exercise | None = None
) -> HttpResponse:
    """The right answer is sent only with the feedback on a practice item that was answered."""
    posed, protocol = steps.pose(visitor.spec, visitor.rater, step, number), visitor.protocol
    screen = posed.probe.screen(posed.shown)
    task = Task(0, posed.place, screen, answer=done.answer if done else None, texts=posed.probe.texts)
    context = {"token": token, "step": step, "number": number, "place": posed.place, "of": posed.of}
    context |= {"second_try": posed.attempt > 1, "needed": steps.needed_to_pass(visitor.spec)}
    if done:
        right = protocol.right_answer(visitor.spec, screen, posed.probe.expected)
        context["feedback"] = {"passed": done.passed, "right": right, "explanation": posed.item.explanation}
    source: dict[str, Any] = {"task": task.for_browser(protocol, visitor.kind, posed.of, {})}
    source |= {"briefed": visitor.spec.steps.guidelines or number > 0 or step != visitor.spec.first_exercise}
    context["guidelines"] = guidelines_of(visitor)[1]
    return render_task_page(request, visitor.spec, source, "annotation/steps/exercise.html", **context)


@for_rater
def withdraw(request: HttpRequest, visitor: Visitor, token: str) -> HttpResponse:
    if visitor.spec.rounds or visitor.state == "draft":
        return redirect("rater", token)
    if request.method == "POST" and request.POST.get("answers") in ("keep", "delete"):
        leaving.withdraw(visitor.rater, request.POST["answers"] == "delete")
        return redirect("rater", token)
    return render(request, "annotation/steps/withdraw.html", {"token": token, "visitor": visitor})
