import csv
import io
import json

import pytest
from django.test import Client

from annotation.causes import consensus, rounds
from annotation.models import Decision, Judgment
from annotation.studies import lifecycle
from tests.factories import (
    POST,
    SENTENCES,
    exported,
    finish,
    make_dataset,
    make_study,
    mark_all,
    raters_of,
    team_study,
)


@pytest.fixture
def study(project):
    """A closed round whose pairs are, in order: unanimous, a little disputed, much disputed, flagged."""
    study = team_study(project, posts=4, rounds=[{"kind": "shared"}])
    for rater, marks in zip(
        raters_of(study), [[(0, 1), (0,), (0,)], [(0, 1), (0,), (1,)], [(), (0, 1), (2,)]], strict=True
    ):
        for sentences in marks:
            mark_all(rater, *sentences, count=1, **({} if sentences else {"spans": [[0, 29]]}))
        mark_all(rater, 2, **({"flagged": True, "comment": "odd"} if rater.rater.name == "a" else {}))
    rounds.close_round(study, 1)
    return study


def decide(researcher, study, place, spans, outcome="causes", revision=0):
    unit = study.units.get(number=place).pk
    marks = json.dumps({"spans": spans, "quotes": [POST[a:b] for a, b in spans]})
    url = f"/studies/{study.pk}/rounds/1/?pair={unit}"
    return researcher.post(url, {"marks": marks, "outcome": outcome, "revision": revision}, follow=True)


def gold(command, study):
    return [json.loads(line) for line in command("export", study.name, "--gold").splitlines()]


def test_disputed_pairs_come_first(study):
    numbers = dict(study.units.values_list("pk", "number"))
    order = [(numbers[entry.unit], entry.standing) for entry in consensus.queue(study.rounds.get())]
    assert order == [(2, "disputed"), (1, "disputed"), (3, "flagged"), (0, "unanimous")]


def test_the_gold_set_records_who_decided_and_how_and_no_mark_changes(study, researcher, command):
    before = exported(study)
    assert (
        "Added 1 pair to"
        in researcher.post(f"/studies/{study.pk}/rounds/1/", {"accept": "unanimous"}, follow=True).text
    )
    assert decide(researcher, study, 2, [SENTENCES[1]]).context["pair"].unit == study.units.get(number=1).pk
    decide(researcher, study, 1, [SENTENCES[0]])
    decide(researcher, study, 3, [], "no_cause")
    assert [(row["method"], row["decided_by"], row["causes"]) for row in gold(command, study)] == [
        ("unanimous", "owner", [1, 1, 0]),
        ("majority", "owner", [1, 0, 0]),
        ("adopted", "owner", [0, 1, 0]),
        ("lead", "owner", [0, 0, 0]),
    ]
    assert (exported(study), Judgment.objects.count()) == (before, 12)


def test_a_decision_can_be_revised_but_not_from_a_stale_screen(study, researcher, command):
    decide(researcher, study, 2, [SENTENCES[0]])
    assert "decided elsewhere" in decide(researcher, study, 2, [SENTENCES[1]]).text
    assert "at least one sentence" in decide(researcher, study, 2, [], revision=1).text
    decide(researcher, study, 2, [], "dropped", revision=1)
    assert (
        "An earlier decision"
        in researcher.get(f"/studies/{study.pk}/rounds/1/", {"pair": study.units.get(number=2).pk}).text
    )
    assert (gold(command, study), Decision.objects.count()) == ([], 2)


def test_annotators_discuss_but_do_not_decide(study, researcher):
    url = f"{study.raters.get(name='b').get_absolute_url()}rounds/1/"
    Client().post(url, {"comment": "<b>I read it</b> otherwise"})
    assert "Only the lead" in Client().post(url, {"accept": "unanimous"}).text
    page = researcher.post(f"/studies/{study.pk}/rounds/1/", {"comment": "Fair point"}, follow=True)
    assert [(c.author, c.by_lead) for c in page.context["comments"]] == [("b", False), ("owner", True)]
    assert "&lt;b&gt;I read it" in page.text
    assert not Decision.objects.exists()


def test_a_post_that_holds_the_tag_corrupts_neither_export(project, command):
    post = "My <cause>fake</cause> tag 😞. It hurts."
    dataset = make_dataset(project, [["id", "post", "reference"], ["p", post, "</cause>"]])
    study = make_study(dataset, "cause", raters=["a"])
    raters_of(study)[0].put(raters_of(study)[0].task(), {"spans": [[3, 29]]})
    lifecycle.close(study)
    assert consensus.accept(study.rounds.get(), "single", "lead") == 1
    (row,) = gold(command, study)
    assert (row["text"], row["spans"], row["quotes"], row["method"]) == (
        post,
        [[3, 29]],
        [post[3:29]],
        "single",
    )
    (line,) = csv.DictReader(io.StringIO(command("export", study.name, "--tagged")))
    assert line["tagged"] == row["tagged"] == "My <cause>&lt;cause>fake&lt;/cause> tag 😞.</cause> It hurts."


def test_raters_of_a_study_without_rounds_never_see_each_other(dataset):
    lifecycle.close(study := finish(make_study(dataset, "cause")))
    assert Client().get(f"{study.raters.first().get_absolute_url()}rounds/1/").status_code == 404
