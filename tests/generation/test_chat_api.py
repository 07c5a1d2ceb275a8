"""Four test items, so a run of few-shot is four requests."""

import threading
import time

import pytest
from django.core.management import CommandError

from generation.models import Job
from tests.chat_server import completion, error
from tests.local_site import free_port


def test_requests_run_at_once_up_to_the_limit(generate_with, chat_server):
    def answer(request, number):
        running.append(number)
        most.append(len(running))
        together.wait(5)
        running.remove(number)

    running, most, together = [], [], threading.Barrier(2)
    chat_server.answer = answer
    result, _ = generate_with(concurrency=2)
    assert (max(most), result["tokens"]) == (2, 400)
    assert result["provenance"]["usage"] == {"tokens": 400, "requests": 4, "model": "mock-2"}
    assert chat_server.requests[0].items() >= {"model": "mock", "temperature": 0, "max_tokens": 64}.items()


def test_a_rate_limit_is_waited_out_for_as_long_as_the_server_asks(generate_with, chat_server):
    def answer(request, number):
        times.append(time.monotonic())
        return {1: error(429, {"Retry-After": "0.3"}, code="rate_limit_exceeded"), 2: error(503)}.get(number)

    times, chat_server.answer = [], answer
    assert generate_with(concurrency=1)[0]["empty"] == 0
    assert (len(times), times[1] - times[0] >= 0.3) == (6, True)


def test_an_empty_quota_stops_at_once_and_nothing_is_paid_for_twice(generate_with, chat_server, dialogues):
    chat_server.answer = lambda _, number: (
        number > 2 and error(429, type="insufficient_quota", code="credit_balance_exhausted")
    )
    with pytest.raises(CommandError, match="quota is used up"):
        generate_with(concurrency=1)
    assert (len(chat_server.requests), "new" in dialogues.system_ids()) == (3, False)
    chat_server.answer = lambda *_: None
    assert generate_with(concurrency=1)[0]["provenance"]["usage"]["requests"] == 4
    assert len(chat_server.requests) == 5


def test_replies_under_way_are_kept_when_another_request_fails(generate_with, chat_server):
    chat_server.answer = lambda _, number: error(404) if number == 4 else time.sleep(0.2)
    with pytest.raises(CommandError, match="Check the address and the model's name"):
        generate_with()
    generate_with()
    assert len(chat_server.requests) == 5


def test_tokens_are_counted_before_a_run_and_capped_in_it(generate_with, chat_server, researcher):
    counted, responses = generate_with(options=["--count-tokens"])
    assert (counted["requests"], counted["received_at_most"], responses, chat_server.requests) == (
        4,
        256,
        {},
        [],
    )
    with pytest.raises(CommandError, match="Stopped at the cap of 400 tokens"):
        generate_with(token_cap=400)
    assert 0 < len(chat_server.requests) < 4
    job = Job.objects.get(kind="count")
    assert f"would send about {counted['sent']} tokens" in researcher.get(job.get_absolute_url()).text
    assert "Generate new with few-shot" in researcher.post(f"/jobs/{job.pk}/start/", follow=True).text
    generate_with()
    assert len(chat_server.requests) == 4


def test_refusals_and_cut_off_replies_are_recorded_as_such(generate_with, chat_server):
    replies = [
        completion(None, refusal="I cannot help with that."),
        completion(None, "content_filter"),
        completion("sys: So sorry. That must", "length"),
        error(400, code="context_length_exceeded"),
    ]
    chat_server.answer = lambda _, number: replies[number - 1]
    result, responses = generate_with(concurrency=1)
    assert [result[name] for name in ("refused", "cut_off", "too_long", "empty", "unparsed")] == [
        2,
        1,
        1,
        3,
        0,
    ]
    assert [response.text for response in responses.values()] == ["", "", "So sorry.", ""]
    chat_server.answer = lambda *_: None
    assert (generate_with(system="again")[0]["too_long"], len(chat_server.requests)) == (0, 5)


def test_a_reasoning_model_gets_only_the_options_that_it_takes(generate_with, chat_server):
    def answer(request, number):
        return next(
            (error(400, param=name) for name in ("max_tokens", "temperature") if name in request), None
        )

    chat_server.answer = answer
    assert generate_with()[0]["provenance"]["usage"]["refused"] == ["max_tokens", "temperature"]
    assert chat_server.requests[-1]["max_completion_tokens"] == 64


@pytest.mark.parametrize(
    ("reply", "message"),
    [(error(500), "Gave up after 8 tries"), ((200, {"hello": 1}, {}), "did not answer as a chat API does")],
)
def test_a_broken_server_is_named(generate_with, chat_server, reply, message):
    chat_server.answer = lambda *_: reply
    with pytest.raises(CommandError, match=message):
        generate_with()


def test_an_address_where_nothing_listens_is_named(generate_with):
    with pytest.raises(CommandError, match="could not be reached"):
        generate_with(api=f"http://127.0.0.1:{free_port()}/v1")


def test_a_key_goes_only_to_its_own_address_and_is_never_stored(generate_with, chat_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai-alone")
    generate_with()
    assert chat_server.requests[0]["key"] == "Bearer none"
    monkeypatch.setenv("OPENAI_BASE_URL", chat_server.url)
    chat_server.answer = lambda *_: error(401, message="Incorrect key: for-openai-alone")
    with pytest.raises(CommandError, match=r"The key was refused.*Incorrect key: \[hidden\]"):
        generate_with(system="other", k=3)
    assert chat_server.requests[-1]["key"] == "Bearer for-openai-alone"
    assert "for-openai" not in str([*Job.objects.values(), *Job.objects.values("log__text")])


def test_an_empty_base_url_leaves_the_key_with_openai(monkeypatch):
    from generation.chat.api import OPENAI, key_for

    monkeypatch.setenv("OPENAI_API_KEY", "for-openai-alone")
    monkeypatch.setenv("OPENAI_BASE_URL", "")
    assert key_for(OPENAI) == "for-openai-alone"


def test_an_address_needs_its_models_name(generate_with, command, chat_server):
    where = ["--dataset", "ed", "--method", "few-shot", "--system", "new"]
    with pytest.raises(CommandError, match="With api, give model too"):
        command("generate", *where, f"--set=api={chat_server.url}")
    with pytest.raises(CommandError, match="With commonsense_api, give commonsense_model too"):
        generate_with("few-shot-causality", commonsense_api=chat_server.url)
    assert not Job.objects.exists()
