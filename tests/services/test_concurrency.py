"""Seats and answers under real concurrent connections, on SQLite and on PostgreSQL."""

import re
import socket
import time
from collections import Counter
from itertools import permutations

import pytest

from tests.factories import AB
from tests.local_site import Researcher
from tests.services.clients import PAIR, Rater, at_once, enter, lapse_all


@pytest.fixture(scope="module")
def site(new_site):
    (site := new_site()).start("--no-worker")
    yield site
    assert "Traceback" not in site.log.read_text()


def crowd_study(site, name, items, raters_per_item, tasks):
    crowd = {"completion_code": "C0DE", "tasks_per_rater": tasks}
    return site.launch(name=name, items=items, raters_per_item=raters_per_item, crowd=crowd, **PAIR)[
        "crowd_link"
    ]


def answers(site, *arguments):
    return [row for row in site.export(*arguments) if row["criterion"] == "empathy"]


def per_item(site, name):
    return list(Counter(row["item_id"] for row in answers(site, name)).values())


def test_ten_ask_for_three_seats_and_exactly_three_get_one(site):
    link = crowd_study(site, "three", 1, 3, 5)
    admitted = [rater for rater in at_once(lambda n: enter(link, f"p{n}"), range(10)) if rater]
    assert len(admitted) == 3
    at_once(Rater.answer_all, admitted)
    assert per_item(site, "three") == [3]


def test_a_stalled_upload_holds_up_no_other_rater(site):
    links = site.launch(name="stalled", items=1, raters=["slow", "quick"], **PAIR)["links"]
    slow, quick = map(Rater, links.values())
    head = [f"PUT /api/v1/task/{slow.task()['id']}/ HTTP/1.1", "Host: 127.0.0.1", "Content-Length: 100"]
    with socket.create_connection(("127.0.0.1", site.port)) as stalled:
        stalled.sendall(
            "\r\n".join([*head, f"Authorization: {slow.headers['Authorization']}", "", "{"]).encode()
        )
        time.sleep(0.2)
        quick.answer_all()
        assert [row["rater"] for row in answers(site, "stalled")] == ["quick"]


def test_one_person_in_ten_tabs_is_one_rater(site):
    link = crowd_study(site, "tabs", 5, 3, 5)
    assert (
        len({rater.headers["Authorization"] for rater in at_once(lambda _: enter(link, "same"), range(10))})
        == 1
    )


def test_a_double_submit_in_parallel_is_one_answer(site):
    rater = Rater(site.launch(name="double", items=5, raters=["r"], **PAIR)["links"]["r"])
    replies = at_once(rater.put, [rater.task()] * 8)
    assert {(reply.status_code, reply.json()["task"]["number"]) for reply in replies} == {(200, 2)}
    assert [row["revision"] for row in answers(site, "double")] == [1]


def test_of_different_answers_in_parallel_one_wins_and_the_rest_conflict(site):
    rater = Rater(site.launch(name="race", items=5, raters=["r"], **PAIR)["links"]["r"])
    task = rater.task()
    replies = at_once(lambda side: rater.put(task, {"choices": dict.fromkeys(AB, side)}), [0, 1, "tie"])
    assert sorted(reply.status_code for reply in replies) == [200, 409, 409]


def test_a_rush_ends_with_exactly_the_planned_answers(site):
    link = crowd_study(site, "rush", 40, 3, 7)
    at_once(lambda n: (rater := enter(link, f"p{n}")) and rater.answer_all(), range(32))
    assert per_item(site, "rush") == [3] * 40


def test_late_answers_racing_newcomers_never_pass_the_limit(site):
    link = crowd_study(site, "late", 5, 4, 5)
    leavers = [enter(link, f"leaver{n}") for n in range(4)]
    for leaver in leavers:
        for _ in range(2):
            leaver.put(leaver.task())
    assert enter(link, "early") is None
    lapse_all(site)
    first = enter(link, "first")
    assert first.task()["total"] >= 3

    def work(rater):
        if rater := enter(link, rater) if isinstance(rater, str) else rater:
            rater.answer_all()

    at_once(work, [first, *leavers, *(f"new{n}" for n in range(6))])
    assert per_item(site, "late") == [4] * 5
    kept = Counter(row["platform_id"] for row in answers(site, "late", "--all", "--platform-ids"))
    assert [kept[f"leaver{n}"] for n in range(4)] == [5] * 4


def test_quotas_changing_under_working_annotators_lose_and_double_nothing(site):
    rounds = [{"kind": "split", "overlap": 0.25}]
    links = site.launch(name="team", dataset="data", protocol="cause", raters=list("abc"), rounds=rounds)[
        "links"
    ]
    lead = Researcher(site.run("sign_in_link").stdout.strip())
    study = max(map(int, re.findall(r"/studies/(\d+)/", lead.page("/projects/1/"))))
    fields = re.findall(r'name="(quota-\d+)"', lead.page(f"/studies/{study}/"))
    acknowledged = []

    def annotate(name):
        rater = Rater(links[name])
        while task := rater.task():
            response = rater.put(task, {"spans": [[0, 3]]})
            assert response.status_code in (200, 404), response.text
            acknowledged.extend([(name, "i" + task["responses"][0]["text"].split()[-1])] * response.ok)
            time.sleep(0.05)

    def shift():
        for quotas in permutations([5, 1, 0]):
            assert "quotas are saved" in lead.submit(
                f"/studies/{study}/lead/team/", **dict(zip(fields, quotas, strict=True))
            )

    at_once(lambda name: annotate(name) if name else shift(), [*links, ""])
    for name in links:
        annotate(name)
    rows = [(row["rater"], row["item_id"]) for row in site.export("team") if row["sentence"] == 0]
    assert sorted(rows) == sorted(acknowledged)
    assert Counter(Counter(item for _, item in rows).values()) == {1: 30, 2: 10}
