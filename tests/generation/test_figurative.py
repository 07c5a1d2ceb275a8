import json
import re
from xml.etree import ElementTree

import pytest
from django.core.management import CommandError
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from evaluation.figurative.data import read_sentences
from generation.figurative import FIGURES
from generation.figurative.counts import count_figures
from generation.figurative.tags import NAMES, with_tags, without_tags
from generation.models import Answer, FigureTag
from tests.factories import write_csv
from tests.lora_data import write_mmfld


def test_several_tags_on_a_sentence_nest_in_one_order():
    text = "Hang in there. It is a ton of bricks. Bye."
    marks = [(0, 14, ["idiom"]), (15, 37, ["hyperbole", "idiom", "metaphor"]), (38, 42, [])]
    assert (found := with_tags(text, marks)) == (
        "<idiom>Hang in there.</idiom> "
        "<idiom><metaphor><hyperbole>It is a ton of bricks.</hyperbole></metaphor></idiom> Bye."
    )
    assert (
        "".join(ElementTree.fromstring(f"<reply>{found}</reply>").itertext()) == without_tags(found) == text
    )


def test_a_tag_in_the_text_itself_is_not_one():
    assert with_tags("a </cause> &amp; <3", [(0, 19, ["cause"])]) == "<cause>a ‹/cause> &amp; <3</cause>"


@pytest.mark.parametrize(
    ("raw", "clean"),
    [
        ("<idiom>Hang on.</idiom><metaphor>It passes.</metaphor>", "Hang on. It passes."),
        ("<IDIOM >Hang on</ idiom>, friend.", "Hang on, friend."),
        ("<idiom Hang on. </idiom It passes.", "Hang on. It passes."),
        ("idiom>Hang on./metaphor> Yes.", "Hang on. Yes."),
        ("<simile>Like rain.</hyperboles></>", "Like rain."),
        ('<metaphor type="big">Like rain.<cause/>', "Like rain."),
        ('<idiom title="It is a long way to the top, so they say, and it is.">Hang on.', "Hang on."),
        ('<idiom title="Hang on.', "Hang on."),
        ("&lt;idiom&gt;Hang on.[/idiom] ‹cause>Yes", "Hang on. Yes"),
        ("<<idiom>idiom>>Hang on.", "Hang on."),
        ("Hang on.</hyper", "Hang on."),
        ("Hang on. <meta", "Hang on."),
        ("Hang on. <", "Hang on."),
        ("One.\n\n<idiom>Two.</idiom>\nThree.", "One.\n\nTwo.\nThree."),
    ],
)
def test_broken_tags_are_removed(raw, clean):
    assert without_tags(raw) == clean


@pytest.mark.parametrize(
    "text",
    ["I <3 you, </3", "2 < 3 > 1 -> fine >_<", "The cause is a metaphor.", "> quoted\nand/or  cause/effect"],
)
def test_text_that_only_resembles_a_tag_stays(text):
    assert without_tags(text) == text


@given(st.lists(st.sampled_from([*NAMES, *"<>/ ", "&lt;", "so", "."]), max_size=12).map("".join))
def test_no_tag_survives_however_it_is_broken(raw):
    name = "|".join(NAMES)
    assert not re.search(rf"<\s*/?\s*({name})|({name})\s*/?>", without_tags(raw))


def test_the_prompt_is_the_checkpoints_own():
    from generation.figurative.mmfld import prompt

    assert prompt("hyperbole", "I ate {a} ton.") == (
        "Which figure of speech does this text contain? (A) Literal. (B) Hyperbole. | Text: I ate {a} ton."
    )


def test_a_trained_detector_answers_in_words_and_agrees_with_greedy_decoding(
    project, tiny_t5, as_json, tmp_path, progress
):
    from generation.figurative.mmfld import Mmfld, prompt
    from generation.trained import choose_model, fetch_model

    options = ["--model", tiny_t5, "--set=epochs=15", "--set=learning_rate=0.005", "--set=batch_size=12"]
    (result,) = as_json("train", "--method", "figurative-detector", write_mmfld(tmp_path), *options)["models"]
    assert [(own["figure"], own["accuracy"], own["majority_accuracy"]) for own in result["by_figure"]] == [
        (figure, 1, 0.75) for figure in FIGURES
    ]
    detector = Mmfld(fetch_model(choose_model(project, "figurative-detector", None), progress), progress)
    questions = [(figure, f"{word} today 3") for figure in FIGURES for word in ("angry", "glad")]
    chances = {asked: chance for batch in detector.answer(questions) for asked, chance in batch.items()}
    written = detector.model.generate(
        **detector.encode([prompt(*asked) for asked in questions]), max_length=16
    )
    assert detector.tokenizer.batch_decode(written, skip_special_tokens=True) == [
        asked[0].title() if chances[asked] > 0.5 else "Literal" for asked in questions
    ]
    assert [chances[asked] > 0.5 for asked in questions] == [True, False] * 3


def test_a_table_gives_the_same_sentences_as_mmflds_files(tmp_path):
    lines = read_sentences([("data", folder := write_mmfld(tmp_path))], {}, 1)
    rows = [
        [text, path.stem.split("_")[-1].title(), path.suffix[1:], path.name.split("_")[0]]
        for path in sorted(folder.glob("*.[01]"))
        for text in path.read_text().splitlines()
    ]
    table = write_csv(tmp_path / "all.csv", [["Sentence", "Figure", "Label", "Split"], *rows])
    assert [data.parts for data in read_sentences([("all.csv", table)], {}, 1).values()] == [
        data.parts for data in lines.values()
    ]
    with pytest.raises(InputError, match="no sentences for “metaphor”, “hyperbole”"):
        read_sentences([(path.name, path) for path in folder.glob("*idiom*")], {}, 1)


def test_mmfld_has_no_test_sentence_in_training(public_data):
    found = read_sentences([("mmfld", public_data / "mmfld_en")], {}, 1)
    for data in found.values():
        train, validation, test = ({one.group for one in part} for part in data.parts.values())
        assert validation and not (train & test or train & validation or validation & test)
    assert len(found["idiom"].parts["test"]) == 200


def test_each_sentence_is_asked_about_once_and_a_correction_outlasts_detecting_again(
    researcher, posts, tiny_t5, as_json, monkeypatch, tmp_path
):
    from generation.figurative.mmfld import Mmfld

    def judge(self, batch):
        asked.extend(batch)
        return {one: float(one == ("idiom", "Hang in there.")) for one in batch}

    asked = []
    monkeypatch.setattr(Mmfld, "_judge", judge)
    detect = ["detect", "--dataset", "posts", "--model", tiny_t5]
    (counts,) = as_json(*detect)["figure_counts"]
    assert counts == {
        "system": "reference",
        "responses": 60,
        "of": 60,
        "counts": [30, 0, 0, 30],
        "corrections": 0,
    }
    assert len(asked) == len(set(asked)) == Answer.objects.count() == 3 * 32

    tag = FigureTag.objects.filter(figure="metaphor", response__number=1).earliest("pk")
    for _ in range(2):
        page = researcher.post(
            f"/figure-tags/{tag.pk}/", {"present": "1"}, headers={"HX-Request": "true"}
        ).text
    assert 'aria-pressed="true"' in page and "1 corrected" in page
    (counts,) = as_json(*detect, "--output", tmp_path / "tags.jsonl")["figure_counts"]
    assert (counts["counts"], len(asked)) == ([30, 1, 0, 31], 3 * 32)
    rows = list(map(json.loads, (tmp_path / "tags.jsonl").read_text().splitlines()))
    assert [row["tagged"] for row in rows if row["source"].endswith("with corrections")] == [
        "<metaphor>That sounds hard.</metaphor>"
    ]
    assert researcher.get(f"/datasets/{posts.pk}/figures/?show=corrected").text.count("<article") == 1
    researcher.post(f"/figure-tags/{tag.pk}/", {"present": "0"})
    assert count_figures(posts)[0]["corrections"] == 0


def test_detecting_without_a_detector_says_how_to_get_one(posts, command):
    with pytest.raises(CommandError, match="train --method figurative-detector"):
        command("detect", "--dataset", "posts")
