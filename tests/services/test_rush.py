"""300 simulated people come through one link at once, on SQLite and on PostgreSQL."""

from collections import Counter

import requests

from tests.crowds import CODES, CROWD, attentive, careless, exercise_form, known, wrong
from tests.factories import corpus_rows, write_csv
from tests.local_site import Researcher
from tests.services.clients import PAIR, Rater, at_once, lapse_all

ITEMS, PEOPLE = 300, 300
KINDS = [
    "declines",
    "fails the quiz",
    "quits",
    "cheats",
    "clicks twice",
    "skips",
    "withdraws",
    *["works"] * 5,
]


def take_part(link, person, kind):
    """Returns the code that the person ends with, "full", or nothing."""

    def checked(response):
        assert response.status_code == 200, (response.status_code, response.text[:300])
        return response

    def twice(send):
        return at_once(lambda _: checked(send()), range(1 + (kind == "clicks twice")))[-1]

    def step(**data):
        return twice(lambda: requests.post(page.url, data, timeout=120))

    page = twice(lambda: requests.get(link, {"PROLIFIC_PID": person}, timeout=120))
    if "is full" in page.text:
        return "full"
    page = step(step="consent", version=1, agree="no" if kind == "declines" else "yes")
    while 'value="quiz"' in page.text:
        page = step(**exercise_form(page.text, wrong if kind == "fails the quiz" else attentive))
    rater = Rater(page.url)
    while task := rater.task():
        if task["number"] == 3 and kind == "quits":
            return None
        if task["number"] == 3 and kind == "withdraws":
            checked(requests.post(f"{page.url}withdraw/", {"answers": "delete"}, timeout=120))
            continue
        body = (careless if kind == "cheats" else attentive)("ab", task)
        body = {"skip": "broken"} if kind == "skips" and task["number"] == 1 else body
        twice(lambda: rater.put(task, body))  # noqa: B023
    return requests.get(rater.url, headers=rater.headers, timeout=120).json()["completion_code"]


def test_a_rush_ends_with_exactly_the_planned_answers_and_a_fair_list(new_site):
    site = new_site(with_data=False)
    site.run("import_data", write_csv(site.folder / "data.csv", corpus_rows(ITEMS)), "--dataset", "data")
    owner = Researcher(site.start("--no-worker"))
    spec = {
        "steps": {"consent": "May we?"},
        "known": known("quiz"),
        "checks": {"attention": 0.4, "repeats": 0.2},
    }
    link = site.launch(name="rush", crowd=CROWD | CODES, **spec, **PAIR)["crowd_link"]
    people = {f"p{n}": KINDS[n % len(KINDS)] for n in range(PEOPLE)}
    codes = dict(zip(people, at_once(lambda name: take_part(link, name, people[name]), people), strict=True))

    assert "full" in codes.values()
    earned = {"declines": "N0PE", "withdraws": "N0PE", "fails the quiz": "SCR33N", "quits": None}
    for name, code in codes.items():
        # A short last bundle has one check only, which a cheat is allowed to fail.
        assert code in (
            "full",
            earned.get(people[name], "C0DE"),
            "F41L" * (people[name] == "cheats") or "full",
        )
    flagged = site.json("analyze", "--study", "rush", "--quality")["quality"]["raters"]
    cheats = [row["pk"] for row in flagged if "attention" in row["flags"]]
    assert len(cheats) == list(codes.values()).count("F41L") > 0
    for pk in cheats:
        owner.submit(f"/studies/1/raters/{pk}/", reason="Failed two attention checks")
    lapse_all(site)
    late = [f"late{n}" for n in range(150)]
    for start in range(0, len(late), 30):
        wave = late[start : start + 30]
        codes |= dict(zip(wave, at_once(lambda name: take_part(link, name, "works"), wave), strict=True))
    assert codes[late[-1]] == "full"

    rows = [row for row in site.export("rush", "--platform-ids") if row["criterion"] == "empathy"]
    assert list(Counter(row["item_id"] for row in rows).values()) == [3] * ITEMS
    assert len({(row["item_id"], row["rater"]) for row in rows}) == len(rows)
    assert {row["revision"] for row in rows} == {1}
    assert not {codes[row["platform_id"]] for row in rows} - {"C0DE", None}
    approved = site.run("pay", "rush", "--list", "approval").stdout.split()
    assert sorted(approved) == sorted(name for name, code in codes.items() if code == "C0DE")
    assert "Traceback" not in site.log.read_text()
