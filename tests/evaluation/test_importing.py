"""Judgments made elsewhere become a study."""

import io
import json
import re
import zipfile
from itertools import count

import pytest
import xlsxwriter
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotation.causes.span_files import write_label_studio
from annotation.corpus.selecting import attribute_names
from annotation.errors import InputError
from annotation.files.writing import WRITERS, Export
from annotation.models import Assignment, Dataset, Judgment, Rater, Study, Unit
from annotation.studies.exporting import export_study
from evaluation.analysis.loading import load_judgments, read_judgment_table
from evaluation.analysis.result import analyse
from evaluation.analysis.stored import analyse_study
from evaluation.importing import storing
from evaluation.importing.studies import Options, import_judgments
from evaluation.quality.raters import rater_quality
from tests.factories import RaterClient, exported, finish, make_study, raters_of, write_csv

NAMES = count()
LONG = ["item_id", "rater", "system", "score"]
RATINGS = [
    LONG,
    *(
        [f"i{n}", r, s, (n * 7 + len(s) + ord(r)) % 9 / 2]
        for n in range(6)
        for r in "xy"
        for s in ("sysA", "B")
    ),
]
CHOICES = [
    ["item_id", "rater", "system_a", "system_b", "winner"],
    *(
        [f"i{n}", r, *("ab" if n % 2 else "ba"), ("a", "b", "tie")[(n + ord(r)) % 3]]
        for n in range(6)
        for r in "xy"
    ),
]
CAUSES = [
    ["item_id", "rater", "sentence", "cause"],
    *(
        [f"i{n}", r, k, int((n + k) % 3 == 0 or r + str(k) == "x1")]
        for n in range(6)
        for r in "xy"
        for k in range(3)
    ),
]


@pytest.fixture
def load(project, tmp_path):
    def run(rows, name=None, **options):
        path = write_csv(tmp_path / "judged.csv", rows)
        return import_judgments(project, [path], name or f"study {next(NAMES)}", Options(**options))

    return run


def picked(study, *columns):
    return [tuple(row[name] for name in columns) for row in exported(study)]


def written(path, export):
    with path.open("wb") as target:
        WRITERS[path.suffix[1:]](export, target)
    return path


@pytest.mark.parametrize("rows", [RATINGS, CHOICES, CAUSES])
def test_the_study_gives_the_numbers_of_the_file(project, as_json, tmp_path, rows):
    path = write_csv(tmp_path / "a.csv", [rows[0], *rows[:1:-1]])  # reversed, and with a gap
    assert as_json("import_judgments", path, "--study", "s")["judgments"] == len(rows) - 2
    assert as_json("analyze", "--study", "s") == as_json("analyze", path)
    assert as_json("import_judgments", path, "--study", "s")["judgments"] == 0
    assert (Study.objects.count(), Dataset.objects.count()) == (1, 1)


@pytest.mark.parametrize("protocol", ["rating", "ab", "cause"])
@pytest.mark.parametrize("existing", ["", "data"])
def test_an_own_study_comes_back_from_its_export(project, dataset, tmp_path, protocol, existing):
    primary = {} if protocol == "cause" else {"primary": {"a": "sysB", "b": "sysA", "criterion": "empathy"}}
    study = finish(make_study(dataset, protocol, raters=["a", "b"], **primary))
    for extension in WRITERS:
        path = written(tmp_path / f"out.{extension}", export_study(study))
        again = import_judgments(project, [path], extension, Options(dataset=existing)).study
        assert exported(again) == exported(study)
    assert analyse_study(again).as_plain_data() == analyse_study(study).as_plain_data()
    habits = [[(r["identical"], r["position"]) for r in rater_quality(s)["raters"]] for s in (study, again)]
    assert habits[0] == habits[1]


WORDS = st.sampled_from(["007", "7", "NA", "=2+3", "-x", "é😞", 'a "b", c;', "r10", "r2"])
SCORES = st.none() | st.integers(-5, 100) | st.sampled_from([-0.25, 0.1, 2.5, 1e-7])
PAIRS = st.lists(WORDS, min_size=2, max_size=2, unique=True).map(lambda pair: tuple(sorted(pair)))
TABLES = st.one_of(
    st.dictionaries(st.tuples(WORDS, WORDS, WORDS, WORDS), SCORES, max_size=25).map(
        lambda given: (
            ["item_id", "rater", "system", "criterion", "score"],
            [[*k, v] for k, v in given.items()],
        )
    ),
    st.dictionaries(st.tuples(WORDS, WORDS, WORDS, PAIRS), st.integers(0, 5), max_size=25).map(
        lambda given: (
            ["item_id", "rater", "criterion", "system_a", "system_b", "winner"],
            [[*k[:3], *k[3][:: 1 if v < 3 else -1], [*k[3], "tie"][v % 3]] for k, v in given.items()],
        )
    ),
    st.dictionaries(
        st.tuples(WORDS, WORDS, st.integers(0, 3)), st.sampled_from([0, 1, None]), max_size=25
    ).map(lambda given: (["item_id", "rater", "sentence", "cause"], [[*k, v] for k, v in given.items()])),
).filter(lambda table: any(row[-1] is not None for row in table[1]))


@pytest.mark.parametrize("extension", WRITERS)
@settings(max_examples=12, suppress_health_check=list(HealthCheck))
@given(table=TABLES)
def test_export_followed_by_import_gives_the_same_data(project, tmp_path, extension, table):
    path = written(tmp_path / f"in.{extension}", Export(*table))
    first = import_judgments(project, [path], f"first {next(NAMES)}").study
    out = written(tmp_path / f"out.{extension}", export_study(first))
    assert exported(import_judgments(project, [out], f"second {next(NAMES)}").study) == exported(first)
    kept = [name for name in table[0] if name not in ("system_a", "system_b", "sentence")]
    given_rows = [
        tuple(row[table[0].index(name)] for name in kept) for row in table[1] if row[-1] is not None
    ]
    assert sorted(row for row in picked(first, *kept) if row[-1] is not None) == sorted(given_rows)
    of_file = analyse(load_judgments(read_judgment_table(path, {}), {})).as_plain_data()
    for part in ("judgments", "raters", "means", "preferences"):
        assert analyse_study(first).as_plain_data()[part] == of_file[part]


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        (
            [["id", "rater", "model", "Empathy", "Fluency"], [1, "x", "A", "2,5", ""]],
            {},
            [("x", "A", "Empathy", 2.5)],
        ),
        (
            [["id", "system", "rater 1", "rater 2"], [1, "A", 70, 0]],
            {},
            [("rater 1", "A", "overall", 70), ("rater 2", "A", "overall", 0)],
        ),
        (
            [["id", "who", "A", "B"], [1, "x", "good", "bad"]],
            {
                "map": {"who": "rater", "A": "system_score", "B": "system_score"},
                "scale": ["bad", "ok", "good"],
            },
            [("x", "A", "overall", 3), ("x", "B", "overall", 1)],
        ),
        (
            [
                [
                    "HITId",
                    "WorkerId",
                    "AssignmentStatus",
                    "Input.system",
                    "Answer.warmth",
                    "Answer.why",
                    "Approve",
                    "Reject",
                ],
                ["h", "W1", "Approved", "A", 4, "kind"],
                ["h", "W2", "Rejected", "A", 1, "{}"],
                ["h", "W3", "Submitted", "A", "{}", "{}"],
            ],
            {},
            [("crowd-0001", "A", "warmth", 4)],
        ),
        (
            [
                ["HITId", "WorkerId", "Answer.taskAnswers"],
                ["h", "W1", '[{"warmth": {"1": false, "2": true}}]'],
            ],
            {},
            [("crowd-0001", "all responses", "warmth", 2)],
        ),
    ],
)
def test_wide_sheets_and_mturk_batches_give_a_row_per_score(load, rows, options, expected):
    assert picked(load(rows, **options).study, "rater", "system", "criterion", "score") == expected


def test_a_sentences_text_may_first_come_in_a_later_row(load):
    rows = [[*CAUSES[0], "text"], [1, "x", 0, 1, ""], [1, "y", 0, 0, "My dog died."]]
    assert load(rows).study.dataset.items.get().context == "My dog died."


def test_the_home_page_does_not_count_a_study_that_is_being_written(load, researcher):
    Study.objects.filter(pk=load(RATINGS).study.pk).update(state="importing")
    assert "0 studies" in researcher.get("/").text


def test_a_platforms_ids_are_for_owners(load, researcher):
    study = load([["HITId", "WorkerId", "Answer.warmth"], ["h", "A1B2C3", 4], ["h", "A9Z8Y7", 2]]).study
    for page in ("", "results/", "quality/", "report/"):
        assert "A1B2C3" not in researcher.get(f"/studies/{study.pk}/{page}").text
    assert 'name="ids"' in researcher.get(study.get_absolute_url()).text
    assert (
        "A1B2C3" not in str(exported(study))
        and exported(study, platform_ids=True)[0]["platform_id"] == "A1B2C3"
    )


def test_numbered_choices_need_their_meaning(load):
    rows = [["id", "rater", "model_a", "model_b", "winner"], *([n, "x", "A", "B", n] for n in range(3))]
    with pytest.raises(InputError, match=r"row 2: winner “0” is not one of .* --scale"):
        load(rows)
    assert picked(load(rows, scale=["0", "2", "1"]).study, "winner") == [("A",), ("B",), ("tie",)]


def test_several_files_make_one_study_and_an_error_names_its_own(project, tmp_path):
    files = [
        write_csv(tmp_path / f"{name}.csv", [["id", "rater", "system", name], [1, "x", "A", 3]])
        for name in ("empathy", "fluency")
    ]
    assert picked(import_judgments(project, files, "s").study, "criterion") == [("empathy",), ("fluency",)]
    write_csv(files[1], [["system", "id", "rater", "empathy"], ["B", 1, "x", 4], ["A", 1, "x", 4]])
    with pytest.raises(InputError, match=r"fluency.csv, row 3: .* differently in row 2 of empathy.csv"):
        import_judgments(project, files, "t")


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (
            [LONG, *([n, "x", "A", f"bad{n % 2}"] for n in range(9))],
            {},
            r"row 2: score “bad0”(.*\n){4}.*row 6.*\nThere are more",
        ),
        (
            [["id", "rater", "system", "empathy", "fluency"], [1, "x", "A", 3, "?"]],
            {},
            "row 2: fluency “\\?”",
        ),
        ([LONG, [1, "x" * 201, "A", 1]], {}, "row 2: rater cannot be stored"),
        ([LONG, [1, "x", "Tie", 1]], {}, "row 2: system cannot be stored"),
        ([LONG, *([1, "x", n, 1] for n in range(101))], {}, "the limit is 100"),
        (
            [[*LONG, "context"], [1, "x", "A", 1, "Hi"], [1, "y", "A", 1, "Ho"]],
            {},
            "row 3: item “1” has another context",
        ),
        ([LONG, ["i9", "x", "sysA", 1]], {"dataset": "data"}, "row 2: “data” has no item “i9”"),
        ([LONG, ["i1", "x", "Z", 1]], {"dataset": "data"}, "has no system “Z”"),
        (
            [[*LONG, "response"], ["i1", "x", "sysA", 1, "Other"]],
            {"dataset": "data"},
            "row 2: .* another response",
        ),
        ([CAUSES[0], ["i1", "x", 3, 1]], {"dataset": "data"}, "row 2: sentence 3, .* has 3 sentences"),
        (RATINGS, {"dataset": "typo"}, "There is no dataset “typo”"),
        (RATINGS, {"map": {"Who": "rater"}}, "no column for “Who”"),
    ],
)
def test_a_bad_file_adds_nothing_and_says_why(load, dataset, rows, options, message):
    with pytest.raises(InputError, match=message):
        load(rows, **options)
    assert (Study._base_manager.count(), Dataset.objects.count()) == (0, 1)


def test_a_study_is_hidden_until_whole_and_a_failure_leaves_nothing(load, project, monkeypatch):
    def insert(model, columns, rows, real=storing.insert_rows):
        assert not project.studies.exists()
        if model is Judgment and Judgment.objects.exists():
            raise OSError("disk full")
        real(model, columns, rows)

    monkeypatch.setattr(storing, "insert_rows", insert)
    monkeypatch.setattr(storing, "ROWS", 5)
    with pytest.raises(OSError, match="disk full"):
        load(RATINGS)
    assert not any(
        model._base_manager.exists() for model in (Study, Dataset, Unit, Rater, Assignment, Judgment)
    )


def test_another_file_cannot_take_a_studys_name(load):
    load(RATINGS, "s")
    with pytest.raises(InputError, match="already has another study called “s”"):
        load(RATINGS[:-1], "s")


def test_texts_come_from_a_dataset_in_its_own_spelling(load, dataset, researcher):
    study = load([LONG, ["i2", "x", "SYSA", 4]], dataset="data").study
    assert (study.dataset, study.spec.systems) == (dataset, ["sysA"])
    assert "warm reply 2" in researcher.get(f"/studies/{study.pk}/results/items/").text
    causes = load([CAUSES[0], ["i2", "x", 1, 1]], dataset="data").study
    assert picked(causes, "text", "cause") == [("No sleep.", 1)]


@pytest.mark.parametrize(
    "rows",
    [
        RATINGS,
        CHOICES,
        CAUSES,
        [LONG, *([n, "x", "A", n * 1.37] for n in range(30))],
        [[*LONG, "criterion"], [1, "x", "A", 2, "p"], [2, "y", "B", 2, "q"]],
    ],
)
def test_every_page_opens_and_none_offers_to_run_it(load, researcher, rows):
    study = load(rows).study
    base, rater = f"/studies/{study.pk}/", study.raters.last()
    pages = ["", "results/", "results/charts/", "results/items/", "results/breakdown/", "quality/", "report/"]
    for page in [*pages, f"raters/{rater.pk}/", *["rounds/1/"] * (rows is CAUSES)]:
        response = researcher.get(base + page)
        assert response.status_code == 200, page
        assert not re.search(
            r"/r/\w|/amend/|/preview/|/judges/|do/(resume|close)|Revoke|counterbalanced|Screening",
            response.text,
        )
    for page in ("edit/", "amend/", "preview/", "crowd/", "judges/", f"raters/{rater.pk}/?workbook"):
        assert "made elsewhere" in researcher.get(base + page).text, page
    assert RaterClient(rater).get().status_code == 401
    researcher.post(f"{base}raters/{rater.pk}/", {"reason": "late"})
    assert rater.name not in analyse_study(study).raters
    assert "closed by hand" not in researcher.get(base + "results/").text
    researcher.post(f"{base}raters/{rater.pk}/", {"reinstate": ""})
    assert len(exported(study)) == len(rows) - 1
    assert "its judgments, type" in researcher.post(base + "do/delete/", follow=True).text
    researcher.post(base + "do/delete/", {"confirm": study.name})
    assert not Study._base_manager.exists()


def test_the_report_bundle_claims_only_what_the_file_shows(load, researcher):
    study = load(CHOICES).study
    bundle = zipfile.ZipFile(
        io.BytesIO(researcher.get(f"/studies/{study.pk}/report/download/?format=zip").getvalue())
    )
    assert "data/study.toml" not in bundle.namelist()
    assert "12 judgments by 2 raters on 6 items" in bundle.read("methods.tex").decode()
    assert json.loads(bundle.read("data/results.json"))["judgments"] == 12


def test_the_page_maps_columns_and_imports(project, researcher):
    file = SimpleUploadedFile("a.csv", b"id,who,system,score\n1,<b>x</b>,A,3\n")
    url = researcher.post(f"/projects/{project.pk}/upload-judgments/", {"file": file}).url
    assert "no column for rater" in researcher.get(url).text
    form = {"column": ["who"], "role": ["rater"], "was": ["metadata"], "name": "mine"}
    shown = researcher.post(url, form).text
    assert ("1 rating by 1 rater on 1 item" in shown, "<b>x" in shown) == (True, False)
    assert (
        researcher.post(url, form | {"import": ""}).url
        == f"/studies/{project.studies.get(name='mine').pk}/results/"
    )


RANKME = {"mr_id": "item_id", "team": "system", "mr": "context", "ref": "response"}
NEWS = {"article_id": "item_id", "writer_id": "item_id", "writer_summary": "response_a"}


@pytest.mark.parametrize(
    ("file", "chosen", "judgments", "alpha"),
    [
        ("rankme_likert/stp1_likert.csv", RANKME, 2742, 0.7783),
        ("reprohum_fluency_likert/results.xlsx", {}, 1920, 0.5489),
        ("welivita_gpt4_empathy/dataset_and_ratings.csv", {}, 6000, None),
        ("ieval/ieval_data.json", {}, 19200, None),
        ("pandalm_ab_ties/testset-v1.json", {}, 2997, 0.8642),
        (
            "news_summ_ab_ties/pairwise_evaluation_results.json",
            NEWS | {"text-davinci-002_summary": "response_b"},
            1198,
            0.0853,
        ),
        ("mturk_raw_batch/untouched_layout_batch_results.csv", {}, 23, None),
        ("covidet_ext/sentence_labels.csv", {}, 6142, 0.2681),
    ],
)
def test_public_judgments_give_their_reference_values(project, public_data, file, chosen, judgments, alpha):
    done = import_judgments(project, [public_data / file], "s", Options(map=chosen))
    assert done.judgments == len(exported(done.study)) == judgments
    assert alpha is None or analyse_study(done.study).agreement[0].alpha == pytest.approx(alpha, abs=5e-5)


def test_ids_that_lead_to_a_person_are_not_kept_with_the_items(load):
    rows = [["item_id", "rater", "PROLIFIC_PID", "topic", "system", "score", "context"]]
    study = load([*rows, *([n, f"r{n}", f"5f{n}", f"t{n}", "A", 3, "Hello"] for n in range(3))]).study
    assert attribute_names(study.dataset) == ["topic"]


def test_the_first_bad_rows_are_listed_whatever_their_column(load):
    rows = [["item_id", "rater", "system", "score"], [1, "a", "x", "good"], [1, "b", "x", 4], [2, "", "x", 3]]
    with pytest.raises(InputError, match=r"row 2: score “good” .*\n.*row 4: rater is empty"):
        load(rows)


def test_a_second_sheet_of_the_same_table_is_not_dropped(project, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        for name in "ab":
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["item_id", "rater", "system", "score"])
            sheet.write_row(1, 0, [1, name, "x", 3])
    with pytest.raises(InputError, match="only the first sheet is read, but “b” has the same columns"):
        import_judgments(project, [path], "s")


def test_spans_come_back_from_label_studio_with_their_own_sentences(project, dataset, tmp_path):
    study = make_study(dataset, "cause", items=1)
    (rater := raters_of(study)[0]).put(rater.task(), {"split": 4}, "sentences/")
    with (path := tmp_path / "a.json").open("wb") as target:
        write_label_studio(finish(study), target)
    again = import_judgments(project, [path], "again").study
    assert picked(again, "rater", "start", "end", "cause") == picked(study, "rater", "start", "end", "cause")
