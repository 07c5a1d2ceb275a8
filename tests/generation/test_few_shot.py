import pytest
from django.core.management import CommandError

from annotation.models import Study
from generation.causality.commonsense import cleaned
from generation.causality.prompts import Parts, parse
from generation.models import Job
from tests.chat_server import completion
from tests.factories import finish, import_changed_dialogues, run_job

WHOLE = Parts("So sorry.", "to comfort", "sad")


@pytest.mark.parametrize(
    "raw",
    [
        "sys's intent: to comfort\nsys reacts to: sad\nsys: So sorry.",
        "**Sys’s Intent:** to comfort\n\n**SYS REACTS TO**: sad\n\n**sys:** “So sorry.”",
        "Sure!\n```\n- sys intent : to comfort\n- sys reacts to :sad\n- sys  :  So   sorry.\n```",
        "1. System's intention: to comfort\n2. System's reaction: sad\n3. System: So sorry.",
        "sys's intent: to comfort\nsys reacts to: sad\nsys: So sorry.\nuser: thanks\nsys: Sure.",
        "sys's intent:\n  to comfort\nsys reacts to:\n  sad\nsys:\n  So sorry.\n\nI chose this because…",
        "### sys's intent\nto comfort\n### sys reacts to\nsad\n### sys\nSo sorry.\nExplanation: to comfort.",
        "sys's intent: to comfort\nsys reacts to: sad\nsys: So sorry. (My intent: to comfort)",
        '```json\n{"sys_intent": ["to comfort"], "sys reacts to": "sad", "sys": "So sorry."}\n```',
        "sys's intent: to comfort sys reacts to: sad sys: So sorry.",
        "<think>sys: no</think>### sys: So sorry.\n### sys's intent: to comfort\n### sys reacts to: sad",
        "user: Hi\nsys: Hello\nuser: Oh\nsys's intent: to comfort\nsys reacts to: sad\nsys: So sorry.",
    ],
)
def test_the_three_parts_are_found_however_they_are_written(raw):
    assert parse(raw, with_reasoning=True) == WHOLE


@pytest.mark.parametrize(
    ("raw", "with_reasoning"),
    [
        ("So sorry.", True),
        ("sys's intent: your aims\nsys reacts to: your feelings\nsys: your reply", True),
        ("sys's intent: to comfort\nsys reacts to: sad\nSo sorry.", True),
        ("sys's intent: to comfort\nsys reacts to: sad\nsys:", True),
        ("sys's intent: to comfort", False),
        ("<think>They seem sad, so", False),
        ("user: Hi\nsys: Hello\nuser: I lost it", False),
        ("", False),
    ],
)
def test_reasoning_and_echoes_never_become_the_response(raw, with_reasoning):
    assert parse(raw, with_reasoning) is None


def test_a_plain_reply_needs_no_label():
    assert parse("<think>hm</think> Blame the system: it failed you.", False) == Parts(
        "Blame the system: it failed you."
    )


def test_inferences_have_no_repeats_and_no_none():
    assert cleaned([" to rest.", "None", "To  rest", "", "2. sad"]) == ["to rest", "sad"]


def test_examples_are_the_nearest_training_conversations_at_the_items_depth(generate_with, tiny_encoder):
    from sentence_transformers import SentenceTransformer

    _, responses = generate_with(k=6)
    model = SentenceTransformer(tiny_encoder, device="cpu")
    for key in ("c8#2", "c8#4"):
        examples = responses[key].details["examples"]
        assert sorted(example["key"] for example in examples) == [f"c{n}#{key[-1]}" for n in range(6)]
        expected = model.similarity(
            model.encode("i am angry"), model.encode([e["situation"] for e in examples])
        )[0].tolist()
        assert [example["similarity"] for example in examples] == pytest.approx(
            sorted(expected, reverse=True), abs=1e-4
        )
        assert examples[0]["key"].startswith("c2#")


def test_a_training_item_never_retrieves_its_own_conversation(generate_with):
    _, responses = generate_with(k=5, options=["--split", "train"])
    assert not [key for key, r in responses.items() for e in r.details["examples"] if e["key"][:2] == key[:2]]
    with pytest.raises(CommandError, match="k is 6, but the training split has 5 other conversations"):
        generate_with(system="more", k=6, options=["--split", "train"])


def test_a_dataset_without_a_training_split_is_refused(generate_with, dataset):
    with pytest.raises(CommandError, match="no items with references whose split is train"):
        generate_with(dataset="data")


def test_the_prompt_follows_algorithm_1_and_no_text_is_inferred_twice(generate_with, chat_server):
    response = generate_with("few-shot-causality")[1]["c8#2"]
    assert [message["content"] for message in response.details["prompt"][-3:]] == [
        "user: i felt angry today\nuser wants to: about i felt angry today; to rest\n"
        "user reacts to: about i felt angry today; to rest",
        "sys's intent: about angry to hear that; to rest\nsys reacts to: about angry to hear that; to rest\n"
        "sys: angry to hear that",
        response.details["prompt"][-3]["content"],
    ]
    assert (response.details["intent"], response.text[:5]) == ("to comfort; to rest", "Reply")
    generate_with("few-shot-causality", system="wider", k=4)
    asked = [str(request["messages"]) for request in chat_server.requests]
    assert len(asked) == len(set(asked))


def test_a_reply_that_cannot_be_parsed_is_retried_and_then_marked_failed(generate_with, chat_server):
    def answer(request, number):
        last = request["messages"][-1]["content"]
        if last.startswith("user: i felt angry") or (
            last.startswith("user") and "only these lines" not in last
        ):
            return completion("sys's intent: to comfort them")

    chat_server.answer = answer
    result, responses = generate_with("few-shot-causality")
    assert [result[name] for name in ("retried", "unparsed", "empty")] == [4, 2, 2]
    assert (responses["c8#2"].text, len(responses["c8#2"].details["earlier"])) == ("", 2)


def test_refused_inferences_are_counted_and_never_scored_or_audited(
    researcher, dialogues, generate_with, chat_server, as_json, tiny_encoder
):
    chat_server.answer = lambda request, _: (
        "List" in request["messages"][0]["content"] and completion(None, refusal="No")
    )
    assert generate_with("few-shot-causality")[0]["uninformed"] == 4
    options = ["--metrics", "reasoning", f"--set=reasoning.model={tiny_encoder}", "--set=reasoning.layer=1"]
    assert set(as_json("score", "--dataset", "ed", *options)["systems"]["new"].values()) == {None, 0}
    refusal = researcher.post(f"/datasets/{dialogues.pk}/audit/", {"system": "new", "source": "inferred"})
    assert "no inferences to audit" in refusal.text


def test_a_copied_example_is_counted(generate_with, chat_server):
    chat_server.answer = lambda request, number: (
        number == 1 and completion(request["messages"][2]["content"].upper() + "!")
    )
    assert generate_with()[0]["copied"] == 1


def test_a_local_model_that_cannot_keep_the_format_is_given_each_label(
    generate_with, chat_server, tiny_model
):
    commonsense = {"commonsense_model": "mock", "commonsense_api": chat_server.url}
    local = {"model": tiny_model, "api": "", "instruction": "x", "max_new_tokens": 80, "guide_labels": False}
    result, responses = generate_with(
        "few-shot-causality", **local, **commonsense, options=["--turns", "single"]
    )
    assert (result["retried"], result["unparsed"], result["too_long"]) == (2, 0, 0)
    for response in responses.values():
        assert [line.split(":")[0] for line in response.details["raw"].split("\n")] == [
            "sys's intent",
            "sys reacts to",
            "sys",
        ]


def test_changing_a_test_reference_changes_no_prompt_and_no_output(project, generate_with, tmp_path):
    import_changed_dialogues(project, tmp_path)
    for method in ("few-shot", "few-shot-causality"):
        first, second = (generate_with(method, method, name)[1] for name in ("ed", "changed"))
        assert (
            [(r.text, r.details) for r in first.values()]
            == [(r.text, r.details) for r in second.values()]
            != []
        )


def test_an_output_can_be_inspected_and_a_typed_message_tried(researcher, dialogues, generate_with):
    _, responses = generate_with("few-shot-causality")
    assert (
        f"/responses/{responses['c8#2'].pk}/" in researcher.get(f"/datasets/{dialogues.pk}/?split=test").text
    )
    shown = (
        "Retrieved examples",
        "user xWant",
        "sys xIntent",
        "Reasoned intent",
        "Exact prompt",
        "Raw reply",
    )
    assert all(words in researcher.get(f"/responses/{responses['c8#2'].pk}/").text for words in shown)

    settings = {
        name: value for name, value in Job.objects.get().spec["settings"].items() if value is not None
    }
    url = f"/datasets/{dialogues.pk}/generate/?method=few-shot-causality"
    assert "Type a message" in researcher.post(url, settings | {"try": ""}).text
    researcher.post(url, settings | {"try": "", "message": "I <b>lost</b> it"})
    page = researcher.get(run_job(Job.objects.get(kind="try")).get_absolute_url()).text
    assert all(words in page for words in (*shown, "I &lt;b&gt;lost"))
    assert dialogues.systems.count() == 2


@pytest.mark.parametrize("source", ["inferred", "reasoned"])
def test_the_audit_is_a_rating_study_with_yes_or_no_criteria(
    researcher, dialogues, generate_with, source, as_json, monkeypatch
):
    generate_with("few-shot-causality")
    researcher.post(f"/datasets/{dialogues.pk}/audit/", {"system": "new", "source": source})
    researcher.post(f"/studies/{(study := Study.objects.get()).pk}/do/launch/")

    def answer(protocol, task, noise):
        return {
            "scores": [{"fits": int("intent" in one["text"]), "consistent": 1} for one in task["responses"]]
        }

    monkeypatch.setattr("tests.factories.answer_for", answer)
    finish(study)
    accepted = {
        (m["criterion"], m["system"]): m["mean"] for m in as_json("analyze", "--study", study.name)["means"]
    }
    assert (accepted["fits", "intents"], accepted["fits", "reactions"]) == (1, 0)
