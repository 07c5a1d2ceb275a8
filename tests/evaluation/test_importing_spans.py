"""Spans from other tools, whose offsets count in different ways."""

import json
import re

import pytest

from annotation.causes.pairs import load_pairs
from annotation.causes.span_files import SPAN_WRITERS
from annotation.errors import InputError
from evaluation.importing.studies import Options, import_judgments
from tests.factories import make_dataset, make_study, raters_of

TEXT = "So tired 😞😞 my dog died."
WEBANNO = """#FORMAT=WebAnno TSV 3.3
#T_SP=webanno.custom.Span|label


#Text=So tired 😞😞 my dog died.
1-1\t0-2\tSo\t_\t
1-2\t3-8\ttired\t_\t
1-3\t9-13\t😞😞\t_\t
1-4\t14-16\tmy\tloss[1]\t
1-5\t17-20\tdog\tloss[1]\t
1-6\t21-25\tdied\tloss[1]\t
1-7\t25-26\t.\t_\t
"""


def label_studio(start, end, text=TEXT, words="my dog died"):
    value = {"start": start, "end": end, "text": words, "labels": ["loss"]}
    answers = [{"completed_by": 7, "result": [{"type": "labels", "to_name": "text", "value": value}]}]
    return json.dumps([{"id": 1, "data": {"text": text}, "annotations": [*answers, {"was_cancelled": True}]}])


def doccano(*spans, text=TEXT):
    return json.dumps({"id": 1, "text": text, "label": spans})


CAS = json.dumps(
    {
        "%TYPES": {},
        "%FEATURE_STRUCTURES": [
            {"%TYPE": "uima.cas.Sofa", "sofaString": TEXT},
            {"%TYPE": "de.segmentation.type.Token", "begin": 0, "end": 2},
            {"%TYPE": "webanno.custom.Span", "begin": 14, "end": 25, "label": "loss"},
        ],
    }
)
TURNS = [
    {"turn": 1, "utterance": TEXT},
    {"turn": 2, "utterance": "Oh no.", "expanded emotion cause evidence": [1, "b"]},
]
RECCON = json.dumps({"d1": [[TURNS[0], TURNS[1] | {"expanded emotion cause span": ["my dog died", "b"]}]]})
SAMPLES = [
    ("a.tsv", WEBANNO),
    ("a.json", CAS),
    ("a.json", label_studio(12, 23)),
    ("a.json", label_studio(14, 25)),
    ("a.jsonl", doccano([14, 25, "loss"])),
    ("a.json", RECCON),
    ("a.csv", f'id,rater,post,spans\n1,x,{TEXT},"[[12, 23]]"'),
    ("a.csv", f"id,rater,post,quote\n1,x,{TEXT},my dog died"),
    ("a.csv", "id,tagged\n1,So tired 😞😞 <cause>my dog died</cause>."),
]


@pytest.fixture
def load(project, tmp_path):
    def run(name, content, **options):
        (path := tmp_path / name).write_bytes(content.encode())
        return import_judgments(project, [path], "s", Options(**options)).study

    return run


def marks(study):
    pairs = load_pairs(study.units.all())
    return {(p.item_key, p.reply_id, one.rater): one.spans for p in pairs for one in p.answers}


@pytest.mark.parametrize(("name", "content"), SAMPLES)
def test_offsets_become_code_points(load, name, content):
    study = load(name, content)
    assert list(marks(study).values()) == [[[12, 23]]]
    assert study.dataset.items.get().context[12:23] == "my dog died"


def test_offsets_follow_the_text_when_its_line_ends_change(load):
    study = load("a.jsonl", doccano([22, 35, "x"], text="Bad week.\r\nNo sleep.\r\nI lost my job."))
    assert marks(study) == {("1", "", "a"): [[20, 33]]}


def test_only_the_labels_asked_for_count(load):
    assert list(marks(load("a.jsonl", doccano([0, 2, "x"], [3, 8, "y"]), labels=["Y"])).values()) == [
        [[3, 8]]
    ]


def test_a_text_without_an_id_is_found_in_a_dataset(load, project):
    make_dataset(project, [["id", "post"], ["p0", "Other."], ["p1", TEXT]])
    assert marks(load("ann.tsv", WEBANNO, dataset="data")) == {("p1", "", "ann"): [[12, 23]]}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", label_studio(3, 14), "row 1: the span 3-14 is “tired 😞😞 my”, not “my dog died”"),
        ("a.jsonl", doccano() + "\n" + doccano([3, 99, "x"]), "row 2: the span .* is not within its text"),
        ("a.tsv", WEBANNO.replace("14-16", "12-14"), "row 9: this token is not what its sentence has"),
    ],
)
def test_offsets_that_do_not_hold_are_refused(load, name, content, message):
    with pytest.raises(InputError, match=message):
        load(name, content)


@pytest.mark.parametrize("kind", SPAN_WRITERS)
def test_exported_spans_come_back(project, tmp_path, kind):
    rows = [
        ["id", "post", "reply"],
        *(["p.1/é", f"{TEXT}\n\nA\\tb [x]; so_sad.", reply] for reply in ("Oh.", "No.")),
    ]
    study = make_study(make_dataset(project, rows), "cause", raters=["a b", "c.d"])
    for number, rater in enumerate(raters_of(study)):
        while task := rater.task():
            rater.put(task, {"spans": [[12, 17 + 6 * number], [26, 30]]})
    with (path := tmp_path / f"out.{SPAN_WRITERS[kind][0]}").open("wb") as target:
        SPAN_WRITERS[kind][1](study, target)
    for dataset in ("", "data"):
        assert marks(
            import_judgments(project, [path], f"in {dataset}", Options(dataset=dataset)).study
        ) == marks(study)


@pytest.mark.parametrize(
    ("file", "answers", "spans"),
    [
        ("peer_exports/inception_cas.json", 1, 17),
        ("peer_exports/label_studio.json", 29, 247),  # of 250, three repeat another's offsets
        ("peer_exports/doccano.jsonl", 32, 61),
        ("reccon/dailydialog_valid.json", 200, 346),  # of 347, one is given twice
    ],
)
def test_real_exports_keep_every_span(project, public_data, file, answers, spans):
    found = marks(import_judgments(project, [public_data / file], "s").study)
    assert (len(found), sum(map(len, found.values()))) == (answers, spans)


def test_two_annotators_files_share_their_document(project, public_data):
    files = sorted(public_data.glob("peer_exports/*.tsv"))
    (pair,) = load_pairs(import_judgments(project, files, "s").study.units.all())
    tokens = [found.start() for found in re.finditer(r"\S+", pair.text)]
    inside = [sum(any(a <= at < b for a, b in one.spans) for at in tokens) for one in pair.answers]
    assert (len(tokens), inside) == (2750, [918, 876])
