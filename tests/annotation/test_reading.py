import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.corpus.layouts import read_corpus_table
from annotation.errors import InputError
from annotation.files.json_lists import list_values
from annotation.files.text import lines_in, lines_of, read_pieces

CLEAN = 'id,text\np1,"Tired, sad; café"\np2,"First line.\n\nSecond line."\n'
ROWS = [["p1", "Tired, sad; café"], ["p2", "First line.\n\nSecond line."]]


@pytest.fixture
def read(tmp_path):
    def read(content, name="file.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_corpus_table(path, {})

    return read


def cells(table):
    return [list(row) for _, row in table.rows]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace('1,"', '1;"').replace('2,"', '2;"').replace("d,t", "d;t"),
        CLEAN.replace('1,"', '1\t"').replace('2,"', '2\t"').replace("d,t", "d\tt"),
        "Outputs, March run\n\n" + CLEAN,
        "sep=,\n" + CLEAN,
        CLEAN.replace(',"', ', "').replace("d,t", "d, t"),
        CLEAN.replace("\np2", "\n,\n\np2") + "\n\n",
        CLEAN.replace("\np2", "\nid,text\np2"),
        ',id,text\n0,p1,"Tired, sad; café"\n1,p2,"First line.\n\nSecond line."',
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, content):
    table = read(content)
    assert (table.columns, cells(table)) == (["id", "text"], ROWS)


def test_commas_in_a_semicolon_file_need_no_quotes(read):
    assert cells(read("id;text\np1;Tired, sad, alone")) == [["p1", "Tired, sad, alone"]]


def test_lines_are_the_same_whatever_the_pieces(monkeypatch):
    text = "a\r\nbb\rc\n\r\n\u2028d"
    for size in range(1, len(text)):
        monkeypatch.setattr("annotation.files.text.PIECE", size)
        assert list(lines_of(text)) == ["a\n", "bb\n", "c\n", "\n", "\u2028d"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_piece_ends_within_no_character_or_line_end(tmp_path, monkeypatch, encoding):
    (path := tmp_path / "a.csv").write_bytes((text := "aé😢\r\n悲しい, b\rc\r\n\r\né").encode(encoding))
    lines = list(lines_of(text))
    for size in range(1, 30):
        monkeypatch.setattr("annotation.files.text.PIECE", size)
        assert list(lines_in("", read_pieces(path, path.name))) == lines


VALUES = st.recursive(
    st.integers(-999, 999) | st.text('a",]}\\', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("a]"), inner),
    max_leaves=6,
)


@given(st.lists(VALUES, min_size=1, max_size=4), st.sampled_from([None, 1]), st.integers(1, 9))
def test_a_json_list_has_its_values_whatever_the_pieces(values, indent, size):
    text = json.dumps(values, indent=indent)
    pieces = [text[start : start + size] for start in range(0, len(text), size)]
    assert list(list_values("a.json", pieces[0], pieces[1:])) == list(enumerate(values, 1))


@pytest.mark.parametrize(
    "document",
    [
        {"p1": "Hi"},
        {"p1": {"text": "Hi"}},
        {"data": [{"id": "p1", "text": "Hi"}]},
        {"id": "p1", "text": "Hi"},
    ],
)
def test_one_json_object_can_hold_the_records(read, document):
    assert cells(read(json.dumps(document, indent=1), "a.json")) == [["p1", "Hi"]]


def test_a_stray_cell_in_a_sheets_far_corner_is_refused_unread(read):
    (book := openpyxl.Workbook()).active.append(["id", "text"])
    book.active["XFD1048576"] = "x"
    book.save(content := io.BytesIO())
    with pytest.raises(InputError, match="column XFD and row 1,048,576; the limit is 50,000,000 cells"):
        read(content.getvalue(), "a.xlsx")


def test_no_type_is_guessed(read):
    assert cells(read("id,text\n007,NA\n7,None\n010,null")) == [["007", "NA"], ["7", "None"], ["010", "null"]]


def test_a_field_beyond_the_csv_default_limit_is_read_whole(read):
    assert len(cells(read(f"id,text\n1,a\n2,{'x' * 140_000}\n3,c"))[1][1]) == 140_000


def test_json_lines_arrays_and_workbooks_read_alike(read, tmp_path):
    records = [{"id": key, "text": text} for key, text in ROWS]
    assert cells(read("\n\n".join(map(json.dumps, records)), "file.jsonl")) == ROWS
    assert cells(read(json.dumps(records, indent=1), "file.json")) == ROWS
    book = openpyxl.Workbook()
    for row in [["A title"], [], ["id", "text"], *ROWS, [3, "numbered"]]:
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    assert cells(read_corpus_table(tmp_path / "book.xlsx", {})) == [*ROWS, ["3", "numbered"]]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "a.csv is empty"),
        ("id,text\n", "a.csv", "no rows of data"),
        ("id,text\n1,a\n2,b,c\n", "a.csv", "a.csv, row 3: 3 cells, but the header has 2"),
        ("id,text,reference\n1,a\n", "a.csv", "row 2: 2 cells"),
        ('id,text\n1,a\n2,"open\n3,c\n', "a.csv", "row 3: a quotation mark"),
        ("id,text,text\n1,a,b\n", "a.csv", "more than one column is called “text”"),
        ("id,text\n1," + "a" * 200 + "\0\n", "a.csv", "row 2: it holds a NUL"),
        (
            "id,text\n1," + "a" * 1_000_001,
            "a.csv",
            "row 2: a cell has 1,000,001 characters; the limit is 1,000,000",
        ),
        ('{"id": 1}\n{"id": \n', "a.jsonl", "row 2: not valid JSON"),
        ("[ ]", "a.json", "no rows of data"),
        ('[{"id": 1}, {"id": ', "a.json", "row 2: not valid JSON"),
        ('[{"id": 1}, {"id": 2}', "a.json", "row 2: not valid JSON .a comma or ] must follow"),
        ('[{"id": "cut', "a.json", r"row 1: not valid JSON \(Unterminated string\)"),
        ('[{"id": 1},]', "a.json", "row 2: not valid JSON"),
        ('[{"id": 1}]\n[{"id": 2}]', "a.json", "row 2: .* goes on after the end of its list"),
        ('[{"id": "\\ud83d"}]', "a.json", "row 1: not valid JSON"),
        ("[" * 100_000, "a.json", "row 1: .* nested more than 32 levels"),
        ('{"id": 1}\n7\n', "a.jsonl", "row 2: expected an object"),
        ('{"id": ' + "[" * 5000 + "]" * 5000 + "}", "a.jsonl", "row 1: .* nested more than 32 levels"),
        ('{"id": ' + "[" * 33 + "]" * 33 + "}", "a.jsonl", "row 1: .* nested more than 32 levels"),
        ('id,messages\n1,"[{""a"":' + "[" * 40 + "]" * 40 + '}]"', "a.csv", "row 2: .* nested more than 32"),
        ("Context: " + "[" * 100_000 + "]" * 100_000, "a.log", "row 1: .* with no nesting"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a.csv", "is not text"),
        ("id,text", "a.xlsx", "not a readable XLSX"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_refused_with_its_name_row_and_cause(read, content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_a_file_over_the_size_limit_is_refused_unread(read, monkeypatch):
    monkeypatch.setattr("annotation.files.text.MAX_BYTES", 10)
    with pytest.raises(InputError, match="the limit is"):
        read(CLEAN)
