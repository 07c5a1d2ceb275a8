import csv
import random

import pytest
from django.core.management import CommandError
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.models import Response, Study
from annotation.studies.lifecycle import launch
from evaluation.prelaunch.findings import findings
from evaluation.prelaunch.fixes import apply_fix
from evaluation.prelaunch.shifts import find_shifts
from evaluation.prelaunch.wording import in_one_style, without_leftovers
from tests.factories import finish, import_file, make_dataset, make_study, write_csv

WORDS = ["".join(random.Random(n).sample("abcdefghijklmnop", 6)) for n in range(80)]
HEADER = ["item_id", "context", "sysA", "sysB", "split"]


def clean_rows():
    return [
        [n, f"I lost my {w} today.", f"Sorry about your {w}.", f"Oh no, not the {w}!", "test"]
        for n, w in enumerate(WORDS)
    ]


def changed(column, change, rows=range(80)):
    found = clean_rows()
    for n in rows:
        found[n][column] = change(n, found[n][column])
    return found


FAULTS = {
    "empty": changed(2, lambda n, text: " " if n == 3 else "nan", [3, 5]),
    "identical": changed(2, lambda n, text: f"OH NO not the {WORDS[n]}.", [3, 5]),
    "training": changed(4, lambda n, split: "Train", [3, 5]),
    "leftovers": changed(
        2, lambda n, text: [f"<idiom>{text}</idiom>", f"Assistant: {text}<|im_end|>"][n % 2], [3, 4]
    ),
    "style": changed(2, lambda n, text: text.lower().replace(".", " .")),
    "length": changed(2, lambda n, text: f"{text} That must be so hard. Call me if you want to talk."),
    "shifted": changed(2, lambda n, text: f"Sorry about your {WORDS[(n + 1) % 80]}.", range(30, 80)),
}


def draft(project, rows, **settings):
    primary = {"a": "sysA", "b": "sysB", "criterion": "empathy"}
    return make_study(make_dataset(project, [HEADER, *rows]), launched=False, primary=primary, **settings)


def test_clean_responses_have_no_finding(project, researcher):
    assert "nothing found" in researcher.get(draft(project, clean_rows()).get_absolute_url()).text


def test_part_of_an_adapters_instruction_is_an_echo(project):
    study = draft(project, changed(2, lambda n, text: f"Read this post, and write more. {text}", [3]))
    assert findings(study.dataset, study.spec) == []
    made = {"training": {"instruction": "Read this post, and write an empathetic reply."}}
    study.dataset.systems.update(provenance=made)
    assert [(one.kind, len(one.items)) for one in findings(study.dataset, study.spec)] == [("echo", 1)]


@pytest.mark.parametrize("kind", FAULTS)
def test_each_fault_is_found_shown_and_fixed_without_changing_stored_text(project, researcher, command, kind):
    study = draft(project, FAULTS[kind])
    before = dict(Response.objects.values_list("pk", "text"))
    (found,) = findings(study.dataset, study.spec)
    page = researcher.get(study.get_absolute_url()).text
    assert (
        found.kind == kind
        and found.examples[0].context in page
        and 'data-confirm="Launch with 1 finding' in page
    )
    researcher.post(f"/studies/{study.pk}/fix/", {"kind": kind})
    study.refresh_from_db()
    assert [one.kind for one in findings(study.dataset, study.spec)] == ["missing"] * (kind == "shifted")
    assert before.items() <= dict(Response.objects.values_list("pk", "text")).items()
    assert study.spec.primary.a == study.spec.systems[0]
    launch(study)
    shown = dict(
        Response.objects.filter(system__name=study.spec.systems[0], item__units__study=study).values_list(
            "item__key", "text"
        )
    )
    left_out = {"shifted": range(27, 34)}.get(kind, [3, 5] * bool(found.items))
    assert shown == {str(row[0]): row[2] for row in clean_rows() if row[0] not in left_out}
    report = command("report", finish(study).name)
    assert ("less 2 items" if found.items else "sysA (fixed): a copy of sysA, with") in report
    with pytest.raises(InputError, match="once it is launched"):
        apply_fix(study, kind)


def test_items_drawn_in_place_of_faulty_ones_are_sound_too(project):
    study = draft(project, changed(2, lambda n, text: "", range(0, 80, 2)), items=30)
    apply_fix(study, "empty")
    assert (study.spec.items, [one.kind for one in findings(study.dataset, study.spec)]) == (30, [])


def test_the_command_reports_findings_and_applies_fixes(project, as_json, tmp_path):
    rows = [[n, context, "sysA", a] for n, context, a, *_ in FAULTS["style"]]
    rows += [[n, context, "sysB", b] for n, context, _, b, _ in FAULTS["style"][2:]]
    make_dataset(project, [["item_id", "context", "system", "response"], *rows])
    spec = tmp_path / "spec.toml"
    spec.write_text('name = "s"\ndataset = "data"\nprotocol = "ab"\nsystems = ["sysA", "sysB"]')
    style, missing = as_json("create_study", spec)["findings"]
    assert (
        "“sysA” writes in lower case in 100%" in style["text"]
        and "2 of 80 items: no response from “sysB”" in missing["text"]
    )
    Study.objects.all().delete()
    with pytest.raises(CommandError, match="no fix “all”"):
        as_json("create_study", spec, "--fix", "style,all")
    assert "findings" not in as_json("create_study", spec, "--launch", "--fix", "missing,style")
    assert Study.objects.get().spec.systems == ["sysA (fixed)", "sysB"]


def test_real_outputs_look_shifted_only_once_a_line_is_lost(project, public_data, tmp_path):
    with (public_data / "ed_outputs_fu/responses_wide.csv").open(newline="", encoding="utf-8") as source:
        header, *rows = list(csv.reader(source))[:1501]
    last = len(header) - 1
    rows = [[*row, rows[min(n + (n >= 700), 1499)][last]] for n, row in enumerate(rows)]
    dataset = import_file(project, write_csv(tmp_path / "wide.csv", [[*header, "slipped"], *rows])).dataset
    (found,) = find_shifts(dataset, list(dataset.system_ids()), 600)
    assert (found.system, found.offset, found.start) == ("slipped", 1, pytest.approx(700, abs=40))


@pytest.mark.parametrize(
    ("text", "tidy"),
    [
        ("i am sorry . i do n't know , but i ' m here", "I'm sorry. I don't know, but I'm here."),
        ("I’m SO sorry!!  Call Dr. Lee :)", "I'm so sorry!! Call dr. Lee :)"),
        ("it costs 3.50 , i.e. too much ?", "It costs 3.50, i.e. too much?"),
        (
            "It is who you are, and I do not mind http://a.org/Ab",
            "It's who you are, and I don't mind http://a.org/Ab.",
        ),
    ],
)
def test_case_spacing_and_contractions_are_put_in_one_style(text, tidy):
    assert in_one_style(text) == tidy


@pytest.mark.parametrize(
    "text",
    [
        "I <3 you :)",
        "Here is my advice: rest.",
        "Answer me this: why?",
        "If x<y and y>z",
        "I am <unk>.",
        "Hi <name>.",
    ],
)
def test_ordinary_replies_have_no_leftovers(text):
    assert without_leftovers(text, "My dog died on Sunday morning.") == text


@pytest.mark.parametrize(
    "text",
    [
        "<s>[INST] Be kind [/INST] Poor you.</s>",
        "### Response:\nPoor you.\n\n### Instruction:\nfoo",
        "Sure! Here's an empathetic response: “Poor you.”",
        "My dog died on Sunday morning. Poor you.<idiom",
    ],
)
def test_leftovers_of_prompts_and_tags_are_removed(text):
    assert without_leftovers(text, "My dog died on Sunday morning.") == "Poor you."


def test_a_second_draft_gets_the_same_copy(project):
    apply_fix(first := draft(project, FAULTS["style"]), "style")
    apply_fix(second := make_study(first.dataset, launched=False, name="second"), "style")
    assert first.spec.systems == second.spec.systems == ["sysA (fixed)", "sysB"]


@given(st.text("aiI .,!?'’n<>|:\n#*", max_size=40))
def test_cleaning_only_removes_and_never_fails(text):
    assert len(without_leftovers(text, "")) <= len(text)
    assert [c for c in in_one_style(text).lower() if c.isalpha()] == [c for c in text.lower() if c.isalpha()]
