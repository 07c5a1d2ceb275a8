"""Chat messages, forum threads, output logs and files with a line per item."""

import io
import json
import zipfile
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotation.corpus.exporting import export_dataset
from annotation.corpus.layouts import read_corpus_table
from annotation.corpus.parsing import parse_corpus
from annotation.errors import InputError
from annotation.models import Dataset
from tests.factories import import_file, make_dataset, write_csv

FORUM = [
    ["url", "title", "post_id", "text", "quoted_id", "conv_id", "combined_empathy"],
    ["u", "Scars", "10", "I hate my skin.", "-1", "1", "0"],
    ["v", "Soap", "20", "Which soap?", "-1", "2", "0"],
    ["u", "Scars", "11", "Try zinc.", "-1", "1", "0"],
    ["u", "Scars", "12", "I know how that feels.", "10", "1", "1"],
]
LOG = (
    "EVAL\tLoss\nemotion:sad\tvader: 0.1\nContext:['a', \"it's b\"]\nBeam: x "
    "\nRef:y\n---\nemotion:glad\nContext:['c']\nBeam:\nRef:z\n"
)


def rows_of(dataset):
    return [row[:5] for row in export_dataset(dataset).rows]


@pytest.fixture
def load(project, tmp_path):
    def run(name, content, dataset="data"):
        (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return rows_of(import_file(project, path, dataset).dataset)

    return run


def said(*turns, keys=("role", "content")):
    return [dict(zip(keys, turn, strict=True)) for turn in turns]


def test_chat_messages_in_both_usual_formats(load):
    turns = [
        ("system", "Be kind."),
        ("user", "Hi"),
        ("assistant", "Yes?"),
        ("user", "My dog\ndied."),
        ("user", "Today."),
    ]
    openai = {"messages": said(*turns, ("assistant", [{"type": "text", "text": "Oh no."}]))}
    assert load("a.jsonl", json.dumps(openai)) == [["1", "Hi\nYes?\nMy dog died. Today.", "Oh no.", "", ""]]
    shared = {"id": "007", "conversations": said(("human", "Hi"), keys=("from", "value")), "ours": "Hello"}
    assert load("b.json", json.dumps([shared], indent=2), "other") == [["007", "Hi", "", "ours", "Hello"]]


def test_a_forum_gives_empathetic_pairs_unless_all_are_asked_for(project, researcher, tmp_path):
    dataset = import_file(project, path := write_csv(tmp_path / "forum.csv", FORUM)).dataset
    assert dataset.kind == "posts"
    assert [row[:3] for row in rows_of(dataset)] == [
        ["10", "I hate my skin.", "I know how that feels."],
        ["20", "Which soap?", ""],
    ]
    url = researcher.post(
        f"/projects/{project.pk}/upload/", {"file": SimpleUploadedFile("f.csv", path.read_bytes())}
    ).url
    assert "not marked empathetic" in researcher.get(url).text
    researcher.post(url, {"import": "", "name": "all", "all_replies": "on"})
    replies = Dataset.objects.get(name="all").systems.get().responses.values_list("key", flat=True)
    assert sorted(replies) == ["11", "12"]


def test_a_log_of_labelled_blocks_gives_an_item_per_block(load):
    assert load("out.txt", LOG.replace("\n", "\r\n")) == [
        ["1", "a\nit's b", "y", "Beam", "x"],
        ["2", "c", "z", "Beam", ""],
    ]


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("mime_output.txt", {"Greedy": 2.76, "Beam": 3.13, "Topk": 1.76}),
        ("moel_generation_result.txt", {"trs": 3.02, "trs+multitask": 2.98, "MOE": 2.90, "MOE+oracle": 2.63}),
    ],
)
def test_the_public_logs_give_their_own_bleu(as_json, public_data, name, published):
    path = public_data / "ed_outputs_other" / name
    found = as_json("score", path, "--metrics", "bleu", "--tokenize", "whitespace")
    assert found["items"] == 5255
    assert {system: own["bleu4"] for system, own in found["systems"].items()} == pytest.approx(
        published, abs=0.005
    )


def test_files_with_a_line_per_item_must_be_equally_long_and_make_one_dataset(
    project, command, researcher, tmp_path
):
    files = {
        "src.txt": "One, two\r\nThree\r\n",
        "ref.txt": "a\nb",
        "ours.v2.txt": "\nid y\u2028z\n",
        "short.txt": "x\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_bytes(text.encode())
    *paths, short = (tmp_path / name for name in files)
    with pytest.raises(CommandError, match=r"“short\.txt” has 1 line, but “src\.txt” has 2"):
        command("import_data", *paths, short, "--dataset", "lines")
    command("import_data", *paths, "--dataset", "lines")
    expected = [["1", "One, two", "a", "ours.v2", ""], ["2", "Three", "b", "ours.v2", "id y\u2028z"]]
    assert rows_of(Dataset.objects.get()) == expected
    uploads = [SimpleUploadedFile(path.name, path.read_bytes()) for path in paths]
    researcher.post(
        researcher.post(f"/projects/{project.pk}/upload/", {"file": uploads}).url,
        {"import": "", "name": "page"},
    )
    assert rows_of(Dataset.objects.get(name="page")) == expected


def test_a_later_file_of_lines_follows_the_datasets_order(project, load):
    make_dataset(project, [["id", "context"], ["b", "First"], ["a", "Second"]])
    with pytest.raises(InputError, match="has 3 lines, but “data” has 2 items"):
        load("new.txt", "x\ny\nz\n")
    once = load("new.txt", "x\ny\n")
    assert (
        once == load("new.txt", "x\ny\n") == [["b", "First", "", "new", "x"], ["a", "Second", "", "new", "y"]]
    )


def test_a_table_called_txt_is_still_a_table(load):
    assert load("t.txt", "My data\nID\tcontext\n007\tHi\n") == [["007", "Hi", "", "", ""]]


def parquet(**columns):
    pq.write_table(pa.table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


def test_parquet_keeps_ids_and_reads_lists_as_turns(load):
    content = parquet(
        id=[7.0, 8.0], context=[["a", "b"], ["c"]], ours=["Hi", None], __index_level_0__=["x", "y"]
    )
    assert load("t.parquet", content) == [["7", "a\nb", "", "ours", "Hi"], ["8", "c", "", "ours", ""]]


def zipped(**files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name.replace("_", "."), text)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", LOG.replace("Ref:y", "stray"), "row 5: “stray” has no label"),
        ("a.txt", LOG.replace("Ref:z\n", ""), "row 7: this block and the first differ in having “Ref”"),
        ("a.txt", LOG.replace("['c']", "[open('x')]"), "row 8: Context must be a list"),
        ("a.txt", LOG.replace("['c']", "[" * 100_000), "row 8: Context must be a list"),
        ("a.txt", "x\ny\n", r"need context\.txt"),
        ("a.jsonl", json.dumps({"messages": said(("tool", "x"))}), "row 1: messages: the role “tool”"),
        ("a.jsonl", json.dumps({"messages": said(("assistant", "x"))}), "no message is the user's"),
        ("a.zip", b"PK not really", "not a readable zip"),
        ("a.zip", zipped(t_csv="id\n1"), "is a table"),
        ("a.zip", zipped(src_txt="x" * 2_000_001), "the limit is 2 MB"),
        ("a.parquet", b"PAR1", "not a readable Parquet"),
        ("a.parquet", parquet(id=["x" * 10_000] * 500), "the limit is 2 MB"),
        (
            "a.csv",
            "id,context\n" + ",x\n" * 9,
            r"(?s)row 2: item_id is empty.*row 6: item_id is empty\.\nThere are more",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_name_their_cause_and_store_nothing(load, monkeypatch, name, content, message):
    monkeypatch.setattr("annotation.files.text.MAX_BYTES", 2_000_000)
    with pytest.raises(InputError, match=message):
        load(name, content)
    assert not Dataset.objects.exists()


SEEDS = {
    "a.txt": LOG.encode(),
    "a.jsonl": json.dumps({"messages": said(("user", "Hi"), ("assistant", [{"text": "Yes"}]))}).encode(),
    "a.csv": "\n".join(map(",".join, FORUM)).encode(),
    "a.zip": zipped(src_txt="a\nb", ours_txt="c\nd"),
    "a.parquet": parquet(id=["1"], context=[["a"]]),
}
PIECES = st.binary(max_size=3) | st.sampled_from(
    [b"\n", b"[", b"'", b'"', b"\\ud800", b"\\x00", b"null", b",", b":", b"{}"]
)


@pytest.mark.parametrize("name", SEEDS)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(edits=st.lists(st.tuples(st.integers(0, 1000), st.integers(0, 3), PIECES), max_size=4))
def test_a_damaged_file_is_read_as_storable_text_or_refused(tmp_path, name, edits):
    content = bytearray(SEEDS[name])
    for place, length, piece in edits:
        content[place % len(content) : place % len(content) + length] = piece
    (path := tmp_path / name).write_bytes(content)
    with suppress(InputError):
        for item in parse_corpus(read_corpus_table(path, {}), {}).items:
            assert b"\0" not in "".join([item.key, *item.fields.values(), *item.responses.values()]).encode()
