import csv

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from annotation.errors import InputError
from evaluation.metrics.lexicons import read_lexicon
from evaluation.metrics.words import WordCategories
from generation.models import Job
from tests.evaluation.measuring import cases_of, each, measure, values
from tests.factories import corpus_rows, run_job, write_csv

DIC = "%\n01\tcare (Caring)\n\t2 neg\n%\ncar*\t01\ncaref*\t2\ncar\t2\ndon't\t2\nhere for you\t1\nyou\t1\t2\n"
DICX = "DicTerm,care,neg\ncar*,X,\ncaref*,,x\ncar,,X\ndon't,,X\nhere for you,X,\nyou,1,X\n"
REPLIES = ["Caring, careful car!", "i do n't care", "Here for you, you", "", "scare"]
CARE, NEG = [100 / 3, 100 / 3, 100, 0, 0], [200 / 3, 100 / 3, 25, 0, 0]


def lexicon(tmp_path, name, text, encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return read_lexicon(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.dic", DIC, "utf-8"),
        ("a.DIC", DIC.replace("\n", "\r"), "utf-8-sig"),
        (
            "a.dic",
            "My words\r\n" + DIC.replace("\t", "   ").replace("\n", " \r\n\r\n").replace("'", "’"),
            "cp1252",
        ),
        ("a.dicx", DICX, "utf-8"),
        ("a.dicx", DICX.replace(",", ";").replace("DicTerm", "dicterm"), "utf-16"),
    ],
)
def test_phrases_words_and_prefixes_count_in_that_order(tmp_path, name, text, encoding):
    measured = measure(WordCategories(), cases_of(REPLIES), lexicon=lexicon(tmp_path, name, text, encoding))
    assert each(measured) == {"words_care": pytest.approx(CARE), "words_neg": pytest.approx(NEG)}
    assert values(measured)["words_care"] == pytest.approx(sum(CARE) / 5)


def test_an_items_references_are_merged_and_weights_count(tmp_path):
    weighted = lexicon(tmp_path, "a.dicx", "DicTerm;care\ncare;0,5\n")
    measured = measure(WordCategories(), cases_of(["x"], [["care", "a b c"]]), lexicon=weighted)
    assert values(measured, row=1) == {"words_care": 12.5}


def test_conditional_terms_are_reported_and_not_guessed(tmp_path):
    found = lexicon(tmp_path, "a.dic", DIC + "like\t(02 134)125/464\t2\n(to) like*\t1\n:)\t1\n")
    assert (
        "“like”, “(to) like*”, “:)”" in measure(WordCategories(), cases_of(["like"]), lexicon=found).notes[0]
    )


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.dic", "care 1", "between two lines of %"),
        ("a.dic", "%\ncare\n%\n", "row 2: “care” is not a new number"),
        ("a.dic", DIC + "kind\t7", "row 11: the category “7” is not listed"),
        ("a.dic", DIC + "kind", "row 11: “kind” is not a term and its"),
        ("a.dic", "%\n1 care\n%\n", "no words"),
        ("a.dicx", DICX + "kind,maybe,", "row 8: care “maybe” is not a number"),
        ("a.csv", "a,b\n1,2", "no column for DicTerm"),
    ],
)
def test_a_faulty_dictionary_names_its_row(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        lexicon(tmp_path, name, text)


def test_the_published_dictionaries_are_read_whole(public_data):
    first, second = (
        read_lexicon(public_data / "liwc_format_dic" / name)
        for name in ("moral_foundations_dictionary.dic", "mfd2.0.dic")
    )
    sizes = [sum(name in weights for weights in first.terms.values()) for name in first.categories]
    assert (sizes, first.skipped) == ([16, 35, 26, 18, 29, 23, 45, 37, 35, 54, 41], [])
    sizes = [sum(name in weights for weights in second.terms.values()) for name in second.categories]
    assert (sizes, second.skipped) == ([182, 288, 115, 236, 142, 49, 301, 130, 272, 388], [])


@pytest.mark.parametrize("kept", [["item_id", "system"], ["response"]])
def test_liwcs_output_is_matched_by_id_or_by_text(as_json, tmp_path, kept):
    data = write_csv(tmp_path / "a.csv", corpus_rows(4))
    as_json("score", data, "--metrics", "length", "--responses", tmp_path / "texts.csv")
    rows = [[*kept, "Segment", "WC", "Tone", "tone_pos", "prosocial", "cogproc", "adj"]]
    for row in csv.DictReader((tmp_path / "texts.csv").read_text().splitlines()):
        rows.append(
            [*map(row.get, kept), 1, 3, "", int(row["item_id"][1]) + (row["system"] == "sysB"), 2, 3, 4]
        )
    found = as_json("score", data, "--metrics", "words", "--lexicon", write_csv(tmp_path / "liwc.csv", rows))
    assert found["columns"] == ["words_tone_pos", "words_prosocial", "words_cogproc", "words_adj"]
    assert [own["words_tone_pos"] for own in (*found["systems"].values(), found["references"]["values"])] == [
        1.5,
        2.5,
        1.5,
        1.5,
    ]
    with pytest.raises(CommandError, match="no row for the response of “sysA”"):
        as_json("score", data, "--lexicon", write_csv(tmp_path / "liwc.csv", [rows[0], *rows[2:]]))


def test_liwcs_output_for_an_earlier_text_is_refused_and_a_blank_is_no_zero(as_json, tmp_path):
    def score(response):
        return as_json("score", write_csv(tmp_path / "a.csv", [["id", "A"], [1, response]]), *options)

    rows = [["item_id", "system", "response", "WC", "Tone", "adj"], [1, "A", "so sorry", 2, "", 50]]
    options = ["--metrics", "words", "--lexicon", write_csv(tmp_path / "liwc.csv", rows)]
    assert score("so  sorry")["systems"]["A"] == {"words_Tone": None, "words_adj": 50, "empty": 0}
    with pytest.raises(CommandError, match="with another text"):
        score("something new")


def test_a_phrase_without_a_category_keeps_its_words_from_counting(tmp_path):
    found = lexicon(tmp_path, "a.dicx", "DicTerm,pos\nkind,X\nkind of,\nhappy,X\n")
    assert values(measure(WordCategories(), cases_of(["so kind of happy"]), lexicon=found)) == {
        "words_pos": 25
    }


def test_the_page_takes_a_dictionary_and_remembers_it(researcher, dataset):
    url, data = (
        f"/datasets/{dataset.pk}/score/",
        {"metrics": "words", "systems": "sysA", "tokenize": "normalized"},
    )
    assert "need a .dic or .dicx file" in researcher.post(url, data).text
    for sent in ({"lexicon": SimpleUploadedFile("mine.dic", b"%\n1 warmth\n%\nwarm 1")}, {}):
        researcher.post(url, data | sent)
        job = run_job(Job.objects.latest("pk"))
        assert job.result["systems"]["sysA"]["words_warmth"] == pytest.approx(100 / 3)
