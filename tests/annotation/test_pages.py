import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import Dataset, Judgment, Study, Upload
from annotation.templatetags.wording import with_code
from tests.factories import corpus_rows, finish, make_dataset, make_study, raters_of


def upload(researcher, project, content):
    return researcher.post(
        f"/projects/{project.pk}/upload/", {"file": SimpleUploadedFile("run.csv", content)}
    ).url


def filled(response):
    """What a browser would send for the study form as it stands."""
    form = response.context["form"]
    formsets = [formset for formset in (form.criteria, form.rounds) if formset is not None]
    forms = [form, *(one for formset in formsets for one in (formset.management_form, *formset))]
    return {
        f.html_name: f.value()
        for one in forms
        for f in one
        if f.value() is not None and f.value() is not False
    }


def test_a_preview_stores_nothing_and_lets_columns_be_mapped(researcher, project):
    url = upload(researcher, project, b"No.,Said,Bot\n1,Hello there,Hi\n")
    assert "row 1: no column for item_id" in researcher.get(url).text
    roles = {"column": ["No.", "Said", "Bot"], "role": ["item_id", "context", "outputs"], "name": "mine"}
    assert "Hello there" in researcher.post(url, roles).text
    assert not Dataset.objects.exists()
    assert (
        researcher.post(url, roles | {"import": ""}).url
        == Dataset.objects.get(name="mine").get_absolute_url()
    )
    assert not Upload.objects.exists()


def test_mending_a_mapping_keeps_the_guess_that_items_are_posts(researcher, project):
    url = upload(researcher, project, b"No.,post,reply\n1,Hello there,Hi\n")
    assert 'name="kind"' not in researcher.get(url).text
    assert 'value="posts" selected' in researcher.post(url, {"column": "No.", "role": "item_id"}).text


def test_several_files_go_by_their_own_names(researcher, project):
    def preview(*names):
        files = [SimpleUploadedFile(name, b"one\ntwo\n") for name in names]
        return researcher.post(f"/projects/{project.pk}/upload/", {"file": files}, follow=True).text

    refused = preview("a.csv", "b.csv")
    assert "Preview of a.csv and 1 other file" in refused
    assert "“a.csv”, “b.csv” are tables" in refused and ".zip" not in refused
    assert "2 items in 2 rows" in preview("context.txt", "ours.txt")


def test_browsing_searches_pages_and_saves_a_sample(researcher, project):
    url = make_dataset(project, corpus_rows(45)).get_absolute_url()
    assert len(researcher.get(url, {"page": 3}).context["views"]) == 5
    found = researcher.get(url, {"search": "COLD REPLY 44"})
    assert [[r.text for r in view.responses] for view in found.context["views"]] == [corpus_rows(45)[-1][2:]]
    drawn = {view.item for view in researcher.get(url, {"items": 7, "seed": 3}).context["views"]}
    saved = researcher.post(f"{url}?items=7&seed=3", {"name": "pilot"}, follow=True)
    assert {view.item for view in saved.context["views"]} == drawn
    assert "fewer than the 99" in researcher.get(url, {"items": 99}).text


def test_criteria_can_be_renamed_rescaled_removed_and_added(researcher, dataset):
    url = f"/datasets/{dataset.pk}/new-study/?protocol=rating"
    changes = {
        **{"systems": ["sysA", "reference"], "a": "reference", "b": "sysA", "criterion": "criteria-0"},
        **{
            "criteria-0-name": "Felt warmth",
            "criteria-0-high": 7,
            "criteria-0-examples": "7: Lovely.\r\n1: No.",
        },
        **{"criteria-1-DELETE": "on", "criteria-TOTAL_FORMS": 4, "raters": "x, y\r\nz"},
        **{"criteria-3-name": "Safety", "criteria-3-low": 0, "criteria-3-high": 1},
    }
    researcher.post(url, filled(researcher.get(url)) | changes)
    spec = Study.objects.get().spec
    assert [(c.key, c.low, c.high) for c in spec.criteria] == [
        ("felt_warmth", 1, 7),
        ("fluency", 1, 5),
        ("safety", 0, 1),
    ]
    assert [example.text for example in spec.criteria[0].examples] == ["Lovely.", "No."]
    assert (spec.primary.criterion, spec.raters) == ("felt_warmth", ["x", "y", "z"])


def test_a_shorter_scale_points_at_the_labels_that_no_longer_fit(researcher, dataset):
    url = f"/datasets/{dataset.pk}/new-study/?protocol=rating"
    page = researcher.post(
        url, filled(researcher.get(url)) | {"systems": ["sysA", "sysB"], "criteria-2-high": 3}
    )
    assert "5 is not on a scale of 1 to 3" in page.context["form"].criteria[2].errors["labels"][0]


def test_rounds_survive_the_form(researcher, dataset):
    rounds = [{"kind": "shared", "posts": 2, "min_alpha": 0.6}, {"kind": "split", "overlap": 0.25}]
    design = {"raters": ["a", "b"], "quotas": {"a": 476, "b": 150}, "keep": [{"rule": "too_long"}]}
    study = make_study(dataset, "cause", launched=False, rounds=rounds, **design)
    url = f"/studies/{study.pk}/edit/"
    assert researcher.post(url, filled(researcher.get(url))).status_code == 302
    assert Study.objects.get().settings == study.settings
    assert (
        "one quota for each of the 2"
        in researcher.post(url, filled(researcher.get(url)) | {"quotas": "1"}).text
    )


@pytest.mark.parametrize("protocol", ["ab", "rating", "cause"])
def test_saving_a_draft_unchanged_changes_nothing(researcher, dataset, protocol):
    settings = {
        "filter": {"where": {"item_id": "i1"}},
        "crowd": {"completion_code": "X", "lease_minutes": 5},
        "seed": 0,
    }
    if protocol != "cause":
        settings["primary"] = {"a": "sysB", "b": "sysA", "criterion": "empathy"}
    study = make_study(dataset, protocol, launched=False, raters=["a"], **settings)
    token, url = study.raters.get().token, f"/studies/{study.pk}/edit/"
    assert researcher.post(url, filled(researcher.get(url))).status_code == 302
    assert (Study.objects.get().settings, study.raters.get().token) == (study.settings, token)


@pytest.mark.parametrize("form", ["edit", "crowd"])
def test_a_launched_study_shows_no_form_that_could_not_be_saved(researcher, dataset, form):
    page = researcher.get(f"/studies/{make_study(dataset).pk}/{form}/")
    assert page.status_code == 400 and "cannot be changed once it is launched" in page.text


def test_a_refused_form_keeps_what_was_typed(researcher, dataset):
    url = f"/datasets/{dataset.pk}/new-study/?protocol=ab"
    page = researcher.post(url, filled(researcher.get(url)) | {"systems": ["sysA"], "name": "my typing"}).text
    assert "at least two systems" in page
    assert 'value="my typing"' in page


def test_the_preview_is_what_the_first_rater_then_gets(researcher, dataset):
    study = make_study(dataset, "rating", launched=False, systems=["sysA", "sysB", "sysC"])
    previewed = researcher.get(f"/studies/{study.pk}/preview/").context["config"]["preview"]
    researcher.post(f"/studies/{study.pk}/do/launch/")
    real = [raters_of(study)[0].get(f"?number={n}").json()["task"] for n in range(1, 7)]
    assert [task | {"id": 0} for task in previewed] == [task | {"id": 0} for task in real]
    assert not Judgment.objects.exists()


def test_exclusion_and_replacement_from_the_page(researcher, dataset):
    study = finish(make_study(dataset))
    url = f"/studies/{study.pk}/raters/{study.raters.first().pk}/"
    assert researcher.post(url, {"reason": " "}).status_code == 400
    assert "12 of 18 answers" in researcher.post(url, {"reason": "too fast"}, follow=True).text
    assert "too fast" in researcher.get(url).text
    assert (
        "has taken 6"
        in researcher.post(f"/studies/{study.pk}/do/add-rater/", {"name": "new"}, follow=True).text
    )


def test_a_dataset_in_use_cannot_be_deleted_or_reshaped(researcher, project, dataset):
    make_study(dataset)
    for change in ({"delete": ""}, {"kind": "posts"}):
        assert researcher.post(f"/datasets/{dataset.pk}/details/", change).status_code == 400
    spare = f"/datasets/{make_dataset(project, name='spare').pk}/details/"
    refused = researcher.post(spare, {"delete": "", "confirm": "data"}).text
    assert "type spare" in refused and 'name="confirm"' in refused
    researcher.post(spare, {"delete": "", "confirm": "spare"})
    assert list(Dataset.objects.values_list("name", "kind")) == [("data", "dialogues")]


def test_query_counts_do_not_grow_with_the_data(researcher, project):
    def counts(items):
        dataset = make_dataset(project, corpus_rows(items), f"d{items}")
        study = finish(
            make_study(dataset, "rating", name=f"s{items}", raters=[f"r{n}" for n in range(items)])
        )
        urls = [
            "/",
            f"/projects/{project.pk}/",
            f"/datasets/{dataset.pk}/",
            f"/datasets/{dataset.pk}/details/",
        ]
        urls += [f"/studies/{study.pk}/{page}" for page in ("", "results/", "results/items/", "export/")]
        found = []
        for url in urls:
            with CaptureQueriesContext(connection) as queries:
                assert researcher.get(url).status_code == 200
            found.append(len(queries))
        return found

    assert counts(4) == counts(16)


def test_a_dataset_without_systems_says_how_to_get_some(researcher, project, dataset):
    bare = make_dataset(project, [["id", "context"], ["1", "I lost my job."]], "bare")
    for page in ("new-study/?protocol=ab", "score/"):
        assert "generate a system" in researcher.get(f"/datasets/{bare.pk}/{page}").text
        assert "generate a system" not in researcher.get(f"/datasets/{dataset.pk}/{page}").text


def test_a_command_in_a_message_is_shown_as_code_and_the_rest_stays_text():
    assert with_code("<b>: run `train <i>`.") == "&lt;b&gt;: run <code>train &lt;i&gt;</code>."
