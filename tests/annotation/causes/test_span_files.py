import json
import zipfile

import pytest
from django.core.management import CommandError

from tests.factories import make_dataset, make_study, raters_of

TEXT = "So tired 😞😞 my dog died. It [hurts];\tbadly."


@pytest.fixture
def study(project):
    dataset = make_dataset(project, [["id", "post", "reference"], ["../a", TEXT, "Sorry."]])
    study = make_study(dataset, "cause", raters=["ann", "bo"])
    for rater, spans in zip(raters_of(study), ([[12, 23]], [[4, 8], [28, 35]]), strict=True):
        rater.put(rater.task(), {"spans": spans})
    return study


def test_webanno_counts_utf_16_units_and_splits_words_at_a_spans_edge(study, command, tmp_path):
    command("export", study.name, "--spans", "webanno", "--output", path := tmp_path / "spans.zip")
    archive = zipfile.ZipFile(path)
    assert archive.namelist() == [f"annotation/%2E%2E%2Fa.0/{name}.tsv" for name in ("ann", "bo")]
    ann, bo = (archive.read(name).decode() for name in archive.namelist())
    assert ann.startswith("#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.Cause|label\n\n\n#Text=So tired")

    def marked(text):
        return [tuple(line.split("\t")[1:4]) for line in text.split("\n") if "cause[" in line]

    assert marked(ann) == [
        ("14-16", "my", "cause[1]"),
        ("17-20", "dog", "cause[1]"),
        ("21-25", "died", "cause[1]"),
    ]
    assert marked(bo)[:2] == [("4-8", "ired", "cause[1]"), ("30-31", "[", "cause[2]")]
    assert "#Text=It [hurts];\\tbadly.\n" in bo


def test_label_studio_counts_code_points(study, researcher):
    (task,) = json.loads(researcher.get(f"/studies/{study.pk}/export/?format=label-studio").getvalue())
    found = {one["annotator"]: [r["value"] for r in one["result"]] for one in task["annotations"]}
    assert found["ann"] == [{"start": 12, "end": 23, "text": "my dog died", "labels": ["cause"]}]
    assert (task["data"]["text"], [one["text"] for one in found["bo"]]) == (TEXT, ["ired", "[hurts]"])


def test_other_studies_have_no_spans(dataset, command, tmp_path):
    with pytest.raises(CommandError, match="has no spans"):
        command("export", make_study(dataset).name, "--spans", "webanno", "--output", tmp_path / "a.zip")
