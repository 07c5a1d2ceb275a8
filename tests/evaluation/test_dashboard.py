import pytest
from bs4 import BeautifulSoup

from annotation.raters import seats
from tests.factories import corpus_rows, exported, finish, make_dataset, make_study, raters_of

MARKUP = "ok</form></script><!-- $x$ <b>Tom &amp; I</b>"


def soup(researcher, url, **query):
    response = researcher.get(url, query or None)
    assert response.status_code == 200, url
    return BeautifulSoup(response.text, "html.parser")


def behind(researcher, study, **trace):
    return set(
        researcher.get(f"/studies/{study.pk}/results/items/", trace).context["page"].paginator.object_list
    )


@pytest.mark.parametrize("protocol", ["ab", "rating", "cause"])
def test_every_figure_leads_to_items_and_text_stays_text(researcher, project, protocol):
    header, *rows = corpus_rows(3, 2)
    rows = [[*header[:-1], MARKUP], *([f"{key}{MARKUP}", f"{MARKUP}. Two.", *rest] for key, _, *rest in rows)]
    design = {} if protocol == "cause" else {"systems": ["sysA", MARKUP]}
    study = finish(
        make_study(
            make_dataset(project, rows), protocol, name=MARKUP, raters=["items", "b", MARKUP], **design
        )
    )
    page, charts = (soup(researcher, f"/studies/{study.pk}/results/{part}") for part in ("", "charts/"))
    assert {chart["id"] for chart in charts.find_all("div")} == {
        place["id"] for place in page.select(".chart")
    }
    links = {a.get("href") or a["xlink:href"] for a in page.find_all("a") + charts.find_all("a")}
    figures = [link for link in links if "/results/items/" in link]
    assert len(figures) > 5
    for shown in [page, charts, *(soup(researcher, link) for link in figures)]:
        assert not shown.find("b")
    assert MARKUP in soup(researcher, f"/studies/{study.pk}/results/items/").select_one(".turn").text
    assert "None" not in page.text
    assert "nan" not in page.text.split()


def test_ab_figures_lead_to_exactly_their_items(researcher, dataset):
    study = finish(make_study(dataset, systems=["sysA", "sysB", "sysC"]))
    rows = [
        r
        for r in exported(study)
        if (r["criterion"], r["system_a"], r["system_b"]) == ("informativeness", "sysA", "sysC")
    ]
    losses = [row["item_id"] for row in rows if row["winner"] == "sysC"]
    pair = {"criterion": "informativeness", "system": ["sysA", "sysC"]}
    assert behind(researcher, study, **pair, outcome="loss") == set(losses) != set()
    assert behind(researcher, study, **pair, majority="loss") == {
        item for item in losses if losses.count(item) > 1
    }
    assert behind(researcher, study, item="i2") == {"i2"}


def test_rating_figures_lead_to_exactly_their_items(researcher, dataset):
    study = finish(make_study(dataset, "rating"))
    twos = {
        r["item_id"]
        for r in exported(study)
        if (r["system"], r["criterion"], r["score"]) == ("sysB", "relevance", 2)
    }
    assert behind(researcher, study, criterion="relevance", system="sysB", score=2) == twos != set()
    assert (len(behind(researcher, study, picked="sysA")), behind(researcher, study, picked="sysB")) == (
        6,
        set(),
    )


@pytest.mark.parametrize("protocol", ["ab", "rating", "cause"])
def test_the_page_is_fresh_after_each_answer_and_each_exclusion(researcher, dataset, protocol):
    study = make_study(dataset, protocol)
    url, rater = f"/studies/{study.pk}/results/", raters_of(study)[0]
    assert "no answers yet" in researcher.get(url).text
    for answers in (1, 2):
        rater.answer(1)
        page = researcher.get(url)
        assert page.context["analysis"]["items"] == answers
        assert "undefined: nothing was judged by two raters" in page.text
        assert researcher.get(f"{url}charts/").status_code == 200
    seats.exclude(rater.rater, "test")
    assert "no answers yet" in researcher.get(url).text


def test_the_reason_for_having_no_verdicts_is_given_once(researcher, dataset):
    study = make_study(dataset)
    raters_of(study)[0].answer()
    running = soup(researcher, url := f"/studies/{study.pk}/results/")
    finish(study)
    for page, reason, start in [
        (running, "Provisional", "So far "),
        (soup(researcher, url), "needs 20 items", "On 6 items, "),
    ]:
        assert page.text.count(reason) == 1
        assert [line.text[: len(start)] for line in page.select(".contrast > summary")] == [start] * 3
