"""A file that is read in pieces and parts gives what it does when read whole."""

import json
import time
from random import Random

import pytest
from django.utils import timezone

from annotation import pacing
from annotation.corpus import extending, parsing
from annotation.corpus.exporting import export_dataset
from annotation.errors import InputError
from annotation.files import spool, text
from annotation.models import Response, System
from tests.factories import import_file, make_study, write_csv

HEADER = ["item_id", "context", "system", "response", "topic", "seconds"]


@pytest.fixture
def in_pieces(monkeypatch):
    def shrink():
        for module, name, size in [
            *[(text, "PIECE", 300), (spool, "IN_MEMORY", 7), (extending, "BATCH", 5)],
            *[(parsing, "ROWS_AT_ONCE", 10), (parsing, "PART_ITEMS", 4), (parsing, "WAITING_ROWS", 3)],
        ]:
            monkeypatch.setattr(module, name, size)

    return shrink


def rows_of(systems, items=30):
    rows = [
        [f"i{n}", f"Très “triste”,\nday {n}", name, f"{name} says {n}", f"t{n % 3}", f"{n}{name}"]
        for name in systems
        for n in range(items)
    ]
    Random(1).shuffle(rows)
    return rows


def stored(imported):
    return (export := export_dataset(imported.dataset)).columns, list(export.rows)


AS_JSON = {
    "lines": lambda records: "\r\n".join(json.dumps(one, ensure_ascii=False) for one in records),
    "a list on one line": lambda records: json.dumps(records, ensure_ascii=False),
    "a list laid out": lambda records: json.dumps(records, indent=1),
    "an object with a list": lambda records: json.dumps({"data": records}, indent=1),
}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252", *AS_JSON])
def test_pieces_and_parts_give_the_same_dataset(project, tmp_path, in_pieces, encoding):
    path, rows = write_csv(tmp_path / "a.csv", [HEADER, *rows_of("abc")]), rows_of("abc")
    whole = stored(import_file(project, path, "whole"))
    if encoding in AS_JSON:
        records = [dict(zip(HEADER, row, strict=True)) for row in rows]
        (path := tmp_path / "a.json").write_bytes(AS_JSON[encoding](records).encode())
    else:
        path.write_bytes(path.read_bytes().decode().encode(encoding))
    in_pieces()
    assert stored(import_file(project, path, "pieces")) == whole and len(whole[1]) == 90


def test_utf16_that_is_cut_short_is_refused(project, tmp_path):
    path = write_csv(tmp_path / "a.csv", [HEADER, *rows_of("a")])
    path.write_bytes(path.read_text().encode("utf-16")[:-1])
    with pytest.raises(InputError, match="starts as UTF-16 text, but is damaged"):
        import_file(project, path)


def test_a_system_is_added_in_batches_and_a_late_fault_leaves_nothing(project, tmp_path, in_pieces):
    in_pieces()
    dataset = import_file(project, write_csv(tmp_path / "a.csv", [HEADER, *rows_of("a")])).dataset
    later = [HEADER, *rows_of("b", 32)]
    wrong = [*later, ["last", "", "b", "no context", "t0", "1"]]
    with pytest.raises(InputError, match="row 34: item “last” has no context"):
        import_file(project, write_csv(tmp_path / "b.csv", wrong))
    assert (dataset.items.count(), System.objects.count(), Response.objects.count()) == (30, 1, 30)
    added = [import_file(project, write_csv(tmp_path / "b.csv", later)) for _ in range(2)]
    assert [(one.items, one.responses) for one in added] == [(2, 32), (0, 0)]
    assert (list(dataset.system_ids()), Response.objects.filter(system__name="b").count()) == (["a", "b"], 32)


def test_batches_shrink_and_pause_only_while_raters_work(transactional_db, dataset, monkeypatch):
    monkeypatch.setattr(time, "sleep", (pauses := []).append)
    raters = make_study(dataset).raters
    assert [len(batch) for batch in pacing.in_turns(range(150), 100)] == [100, 50]
    raters.update(last_seen=timezone.now())
    assert [len(batch) for batch in pacing.in_turns(range(5), 100)] == [2, 2, 1]
    assert [pause > 0 for pause in pauses] == [False] * 2 + [True] * 3
