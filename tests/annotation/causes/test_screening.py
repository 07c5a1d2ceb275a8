import pytest

from annotation.errors import InputError
from annotation.models import Study
from tests.factories import POST, exported, make_dataset, make_study, raters_of

EARLIER = "That winter sounds so lonely, and I hope that somebody rings you very soon."
ROWS = [
    ["id", "post", "reference", "reply_id"],
    ["fine", POST, EARLIER, "own"],
    ["fine", POST, "Nobody calls.", "short"],
    ["fine", POST, "> Nobody calls.\nI would!", "answers"],
    ["fine", POST, "&gt;Nobody calls. Same here.", "run on"],
    ["fine", POST, "> Nobody calls.", "marked"],
    ["fine", POST, "[QUOTE=x]Nobody\ncalls[/QUOTE] 😞", "bbcode"],
    ["fine", POST, "“nobody calls. the flat is cold”", "copied"],
    ["fine", POST, f"someone said: {EARLIER} Click to expand...", "earlier"],
    ["alone", POST, "", ""],
    ["emoji", "😞😞 ...", "hugs", ""],
    ["long", "So sad. " * 1001, "hugs", ""],
    ["limit", "So sad. " * 1000, "hugs", ""],
]


@pytest.fixture
def posts(project):
    return make_dataset(project, ROWS)


def pairs(study):
    return sorted(study.units.values_list("item__key", flat=True))


def test_the_four_rules_list_what_they_caught_and_why(posts):
    study = make_study(posts, "cause")
    assert list(study.caught.order_by("pk").values_list("item__key", "reply_id", "rule")) == [
        *(("fine", reply, "only_quote") for reply in ("marked", "bbcode", "copied", "earlier")),
        ("alone", "", "no_reply"),
        ("emoji", "", "no_words"),
        ("long", "", "too_long"),
    ]
    assert study.caught.get(rule="too_long").why == "It has 1,001 sentences"
    assert pairs(study) == ["fine"] * 4 + ["limit"]


def test_the_rules_run_before_the_draw(posts):
    assert set(pairs(make_study(posts, "cause", items=2))) == {"fine", "limit"}
    with pytest.raises(InputError, match="leave 2 posts, fewer than the 3"):
        make_study(posts, "cause", name="more", items=3)


def test_the_lead_overrides_one_catch_or_a_whole_rule(posts, researcher):
    study = make_study(posts, "cause", launched=False)
    url = f"/studies/{study.pk}/override/"
    researcher.post(url, {"rule": "only_quote", "item": "fine", "reply": "copied", "keep": ""})
    researcher.post(url, {"rule": "too_long", "item": "long", "keep": ""})
    researcher.post(url, {"rule": "too_long", "item": "long"})
    assert (
        "caught 4, of which you keep 1"
        in researcher.post(url, {"rule": "no_words", "keep": ""}, follow=True).text
    )
    researcher.post(f"/studies/{study.pk}/do/launch/")
    assert pairs(study) == ["emoji"] + ["fine"] * 5 + ["limit"]
    assert "It has 1,001 sentences" in researcher.get(study.get_absolute_url()).text
    assert researcher.post(url, {"rule": "too_long", "keep": ""}).status_code == 400


def test_posts_without_replies_can_be_kept_and_annotated(project, researcher):
    dataset = make_dataset(project, [["id", "post"], ["p", POST]])
    draft = make_study(dataset, "cause", launched=False)
    assert "Not ready to launch" in researcher.get(draft.get_absolute_url()).text
    rater = raters_of(make_study(dataset, "cause", name="kept", keep=[{"rule": "no_reply"}]))[0]
    assert rater.task()["responses"] == []
    rater.answer()
    assert [row["reply_id"] for row in exported(Study.objects.get(name="kept"))] == [""] * 3
