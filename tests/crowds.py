"""Specs for a crowd, and people who come through its link."""

import json
import re
from datetime import timedelta

from django.test import Client
from django.utils import timezone

from annotation.models import Rater
from tests.factories import RaterClient, answer_for

PERSON = "0123456789abcdef01234567"
CROWD = {"completion_code": "C0DE", "tasks_per_rater": 5}
CODES = {"failed_check_code": "F41L", "screened_out_code": "SCR33N", "no_consent_code": "N0PE"}
SECRETS = ["C0DE", *CODES.values()]
STEPS = {
    "consent": "I agree to read some posts.",
    "guidelines": True,
    "quiz_pass": 1,
    "survey": ["Any comments?", {"text": "Was it clear?", "choices": ["yes", "no"]}],
}


def known(*uses, responses=2):
    texts = ["warm words of comfort", "plain words", "cold words"][:responses]
    return [
        {
            "use": use,
            "context": f"My cat is ill, day {n}.",
            "responses": texts,
            "best": 1,
            "explanation": "It is kind.",
        }
        for n, use in enumerate(uses)
    ]


def enter(study, pid):
    return Client().get(f"/c/{study.crowd_token}/", {"PROLIFIC_PID": pid})


def arrive(study, pid):
    return RaterClient(Rater.objects.get(token=enter(study, pid).url.split("/")[2]))


def lapse(rater):
    Rater.objects.filter(pk=rater.rater.pk).update(lease_until=timezone.now() - timedelta(seconds=1))


def instruction_in(task):
    """The position of the response that holds an attention check, and what it asks."""
    found = (re.search(r"To show that you are reading, (.*)", one["text"]) for one in task["responses"])
    return next(((position, match[1]) for position, match in enumerate(found) if match), None)


def attentive(protocol, task):
    """A careful person's answer: it goes by the texts alone."""
    body = answer_for(protocol, task, 1)
    if found := instruction_in(task):
        position, words = found
        if protocol == "ab":
            choice = {"First": 0, "Second": 1, "Tie": "tie"}[re.search("“(.*)”", words)[1]]
            body["choices"] = dict.fromkeys(body["choices"], choice)
        elif protocol == "rating":
            body["scores"][position] = dict.fromkeys(body["scores"][0], int(re.search(r"\d", words)[0]))
        else:
            body["spans"] = [list(task["sentences"][0 if "first" in words else -1].values())]
    return body


def careless(protocol, task):
    """Always the same clicks, which follow no instruction."""
    if protocol == "ab":
        return {"choices": {"empathy": 0, "coherence": 0, "informativeness": "tie"}}
    if protocol == "rating":
        return {"scores": [{"empathy": 5, "relevance": 5, "fluency": 4}] * len(task["responses"]), "best": 0}
    return {"spans": [[0, len(task["text"])]]}


def work(rater, answer=attentive, most=10**6, **more):
    """Answers all open tasks. Returns them, and the last reply."""
    seen, reply = [], rater.get().json()
    while (task := reply["task"]) and len(seen) < most:
        seen.append(task)
        reply = rater.put(task, answer(rater.protocol, task) | more).json()
    return seen, reply


def exercise_form(page, answer=attentive):
    """What a practice or quiz page posts."""
    config = json.loads(re.search(r'id="config" type="application/json">(.*?)</script>', page)[1])
    fields = dict(re.findall(r'name="(step|number)" value="(\w+)"', page))
    return fields | {"answer": json.dumps(answer(config["protocol"], config["task"]))}


def wrong(protocol, task):
    return {"choices": dict.fromkeys(["empathy", "coherence", "informativeness"], "tie")}
