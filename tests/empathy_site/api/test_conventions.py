import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.causes import rounds
from annotation.projects import create_project, invite, site_owner
from tests.factories import corpus_rows, finish, import_file, make_dataset, make_study, write_csv


def test_pages_follow_each_other_and_hold_every_row_once(api, project):
    dataset = make_dataset(project, corpus_rows(25))
    found, path = [], f"items/?dataset={dataset.pk}&page_size=10"
    while path:
        page = api("get", path.removeprefix("http://testserver"))
        found, path = found + [item["item_id"] for item in page["results"]], page["next"]
    assert (found, page["count"]) == ([f"i{n}" for n in range(25)], 25)


def test_filters_narrow_and_a_misspelt_one_is_refused(api, project, dataset):
    make_dataset(project, name="other")
    (one,) = api.all(f"responses/?dataset={dataset.pk}&system=sysB&item_id=i3")
    assert (one["text"], len(api.all("responses/?search=WARM"))) == ("plain reply 3", 12)
    assert api.refusal("get", "responses/?sistem=sysB").startswith("400 invalid: sistem: Not a filter.")


@pytest.mark.parametrize(
    ("verb", "path", "body", "refusal"),
    [
        ("get", "nothing/", {}, "404 not_found"),
        ("post", "projects", {}, "404 not_found: There is no such address. Each ends in a slash"),
        ("get", f"models/{10**30}/", {}, "404 not_found"),
        ("get", "projects/?page=9", {}, "404 not_found"),
        ("delete", "projects/", {}, "405 bad_method"),
        ("post", "projects/", {}, "400 invalid: name: Field required."),
        ("post", "projects/", {"name": "a", "nme": 1}, "400 invalid: nme: unknown setting."),
        ("post", "projects/", {"name": "a\0"}, "400 invalid: Text cannot hold a NUL"),
        ("post", "projects/", {"name": "\ud800"}, "400 invalid: The body is not valid JSON"),
        ("post", "projects/", {"name": "a" * 3_000_000}, "400 invalid: The body is larger than 2.5 MB."),
        (
            "post",
            "projects/",
            {"name": json.loads("[" * 30 + "]" * 30)},
            "400 invalid: The request is nested",
        ),
        ("get", "items/?dataset=x", {}, "400 invalid: dataset: Enter a number."),
    ],
    ids=range(12),
)
def test_every_refusal_has_one_shape_and_names_its_cause(api, verb, path, body, refusal):
    assert api.refusal(verb, path, **body).startswith(refusal)


def test_a_body_of_another_type_is_refused(api):
    response = api.client.post("/api/v1/projects/", "name: a", content_type="text/yaml")
    assert (response.status_code, response.json()["code"]) == (415, "bad_type")


def test_no_list_makes_more_queries_for_more_rows(api, project, objects, tmp_path):
    def queries():
        counts = {}
        for kind in objects.keys() - {"pay"}:
            with CaptureQueriesContext(connection) as made:
                assert api.all(f"{kind}/")
            counts[kind] = len(made)
        return counts

    api.all("projects/")  # records the token's use
    before = queries()
    create_project("Second", site_owner())
    invite(project, "annotator", "owner")
    rows = [[*row, f"own {n}"] for n, row in enumerate(corpus_rows(9))]
    more = import_file(project, write_csv(tmp_path / "more.csv", rows), "more", {"own 0": "metadata"}).dataset
    finish(make_study(more, name="second"))
    rounds.close_round(finish(make_study(more, "cause", name="third", rounds=[{"kind": "shared"}])), 1)
    assert queries() == before and max(before.values()) <= 10
