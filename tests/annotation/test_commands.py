import pytest
from django.core.management import CommandError

from annotation.models import Study
from annotation.projects import create_project, site_owner
from tests.factories import corpus_rows, make_dataset, write_csv

SPEC = """
name = "pilot"
dataset = "data"
protocol = "ab"
systems = ["sysA", "sysB"]
items = 4
raters_per_item = 3
raters = ["r1", "r2", "r3"]
primary = { a = "sysA", b = "sysB", criterion = "empathy" }
seed = 1
"""


@pytest.fixture
def spec(tmp_path):
    def write(text=SPEC):
        (path := tmp_path / "spec.toml").write_text(text, encoding="utf-8-sig")
        return path

    return write


def test_import_data_reports_what_it_added(project, as_json, tmp_path):
    printed = as_json("import_data", write_csv(tmp_path / "a.csv", corpus_rows(5, 2)), "--dataset", "ed")
    assert (printed["items"], printed["systems"]) == (5, ["reference", "sysA", "sysB"])


def test_create_study_prints_a_link_per_rater(dataset, as_json, spec):
    printed = as_json("create_study", spec(), "--launch")
    tokens = dict(Study.objects.get(state="open").raters.values_list("name", "token"))
    assert printed == {
        "name": "pilot",
        "links": {r: f"http://127.0.0.1:8000/r/{tokens[r]}/" for r in ("r1", "r2", "r3")},
    }


def test_a_crowd_table_adds_a_crowd_link(dataset, as_json, spec, client):
    link = as_json("create_study", spec(SPEC + '[crowd]\ncompletion_code = "C0DE"'), "--launch")["crowd_link"]
    assert client.get(link, {"PROLIFIC_PID": "p1"}).url.startswith("/r/")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SPEC.replace('"data"', '"nope"'), "spec.toml: There is no dataset “nope”. Known: “data”"),
        (SPEC.replace("= 4", "4"), r"spec.toml: .*line 6"),
        (SPEC.replace('name = "pilot"', ""), "spec.toml: name: Field required"),
    ],
)
def test_a_bad_spec_names_its_file(dataset, command, spec, text, message):
    with pytest.raises(CommandError, match=message):
        command("create_study", spec(text))


def test_a_study_name_is_taken_once(dataset, command, spec):
    command("create_study", spec())
    with pytest.raises(CommandError, match="already has a study called “pilot”"):
        command("create_study", spec())


def test_a_name_in_two_projects_needs_the_project(dataset, command):
    make_dataset(create_project("Other", site_owner()), corpus_rows(1, 1))
    with pytest.raises(CommandError, match="Add --project"):
        command("export", "--dataset", "data")
    assert len(command("export", "--dataset", "data", "--project", "Other").splitlines()) == 2
