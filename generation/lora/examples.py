"""The exact text and tokens that an adapter learns from."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from annotation.corpus.splits import TRAIN, VALIDATION
from annotation.errors import InputError, counted, quoted
from annotation.files.writing import Export, write_jsonl
from generation import storage
from generation.causes.sources import CauseSource
from generation.figurative.counts import Marks, marks_of
from generation.figurative.detection import Detection, detect, untagged
from generation.figurative.tags import with_tags
from generation.jobs.attempt import Attempt
from generation.jobs.creating import job_data
from generation.lora.posts import post_prompt, sentences_of
from generation.lora.recipes import LORA_RECIPES, LoraPlain, references_of
from generation.models import Bundle, Job

if TYPE_CHECKING:
    from generation.prompting import Exchange, Prompter

TEXTS = "training-text.jsonl"
SHOWN = 5
COLUMNS = ["item_id", "reply_id", "part", "prompt", "reply", "shortened", "lost_causes", "cut_off"]


@dataclass(frozen=True)
class Example:
    item_id: str
    reply_id: str
    part: str
    prompt: str
    reply: str  # all that carries loss, the end token included
    shortened: bool
    lost_causes: bool
    cut_off: bool  # then it has no end token, since the reply did not end there
    has_figure: bool
    exchange: Exchange


def recipe_of(job: Job) -> LoraPlain:
    return LORA_RECIPES[job.spec["method"]].model_validate(job.spec["settings"])


def build_examples(attempt: Attempt, prompter: Prompter) -> list[Example]:
    """Replies that have no figurative tags yet get them first."""
    job, recipe, data = attempt.job, recipe_of(attempt.job), job_data(attempt.job)
    assert job.dataset
    if (end := prompter.end_token) is None:
        raise InputError(f"{quoted(recipe.model, 200)} has no end token, so it could not learn when to stop.")
    pairs = {pk: (part, causes) for part in (TRAIN, VALIDATION) for pk, causes in data[part]}
    chosen = references_of(data)
    figures: dict[int, Marks] = {}
    if isinstance(recipe, Detection):
        if missing := [pk for own in chosen for pk in untagged(own).values_list("pk", flat=True)]:
            detect(attempt, recipe, missing)
        figures = marks_of(list(pairs))
    attempt.begin("Building the training text", len(pairs), "pair")
    longest, found = min(recipe.reply_tokens, prompter.context // 2), {}
    for reference in (one for own in chosen for one in own.select_related("item")):
        (part, causes), marks = pairs[reference.pk], figures.get(reference.pk, [])
        whole = [*prompter.reply_tokens(with_tags(reference.text, marks)), end]
        reply = whole[:longest]
        sentences = sentences_of(reference.item.context, job.dataset.kind, causes)
        most = min(recipe.prompt_tokens, prompter.context - len(reply))
        prompt, lost_causes = post_prompt(prompter, recipe.instruction, sentences, most)
        found[reference.pk] = Example(
            *(reference.item.key, reference.reply_id, part, prompt.text, prompter.tokenizer.decode(reply)),
            *(prompt.shortened, lost_causes, len(whole) > longest, any(own for *_, own in marks)),
            (prompt.tokens, reply),
        )
        attempt.advance(len(found))
    return [found[pk] for pk in pairs]


def describe(job: Job, examples: list[Example]) -> dict[str, Any]:
    """What went into a training set and what did not: as counts, and in words."""
    recipe, data = recipe_of(job), job_data(job)
    assert job.dataset
    n = {part: len(data[part]) for part in (TRAIN, VALIDATION)}
    n |= {name: data[name] for name in ("held_out", "repeated", "without_causes")}
    for flag in ("shortened", "lost_causes", "cut_off", "has_figure"):
        n[flag] = sum(getattr(one, flag) for one in examples)
    left_out = [
        *[f"{counted(n['without_causes'], 'pair')} without causes"] * bool(n["without_causes"]),
        *[f"{counted(n['repeated'], 'post')} with a held-out text or conversation"] * bool(n["repeated"]),
    ]
    facts = [
        ["Pairs", f"{n[TRAIN]:,} to train on, {n[VALIDATION]:,} to validate on, from {job.dataset.name}"],
        ["Held out", f"{counted(n['held_out'], 'post')} ({recipe.held_out(job.dataset).describe()})"],
        *[["Left out", "; ".join(left_out)]] * bool(left_out),
        ["Shortened posts", f"{n['shortened']:,}"],
        ["Cut replies", f"{n['cut_off']:,}" + ", which teach no end token" * bool(n["cut_off"])],
    ]
    if isinstance(recipe, CauseSource):
        source = (
            f"model-labelled by cause detector {recipe.cause_detector}"
            if recipe.cause_detector
            else recipe.causes
        )
        facts[-2][1] += f", of which {n['lost_causes']:,} could not keep every cause" * bool(n["shortened"])
        facts.append(["Causes", source + ", then moved to random sentences" * recipe.random_causes])
    if isinstance(recipe, Detection):
        facts.append(
            [
                "Figurative tags",
                f"model-labelled, with any corrections, in {n['has_figure']:,} of these replies",
            ]
        )
    return {"counts": n, "figures": facts}


def _rows(examples: list[Example]) -> Iterator[list[Any]]:
    return ([getattr(one, name) for name in COLUMNS] for one in examples)


def preview(attempt: Attempt) -> None:
    """It reads the model's tokeniser, and none of its weights."""
    from generation.prompting import Prompter

    job = attempt.job
    examples = build_examples(attempt, Prompter(attempt.locate(recipe_of(job).model, weights=False)))
    shown = examples[:SHOWN] + [one for one in examples[SHOWN:] if one.shortened][:1]
    result = describe(job, examples) | {
        "examples": [dict(zip(COLUMNS, row, strict=True)) for row in _rows(shown)]
    }
    with Path(folder := tempfile.mkdtemp(dir=attempt.scratch), TEXTS).open("wb") as target:
        write_jsonl(Export(COLUMNS, _rows(examples)), target)
    with storage.storing(Path(folder), Bundle.Role.OUTPUT) as bundle, attempt.finishing(result):
        job.bundles.all().delete()
        storage.attach(bundle, job)


def export_text(job: Job) -> Export:
    """All examples of a finished preview."""

    def rows() -> Iterator[list[Any]]:
        with storage.open_file(job.bundles.get(role=Bundle.Role.OUTPUT), TEXTS) as source:
            for line in source:
                yield [int(cell) if type(cell) is bool else cell for cell in orjson.loads(line).values()]

    return Export(COLUMNS, rows())


def preview_text(result: dict[str, Any]) -> str:
    examples = (
        f"--- Item {one['item_id']} ({one['part']})\n{one['prompt']}\n--- With loss\n{one['reply']}"
        for one in result["examples"]
    )
    return "\n\n".join([*examples, "\n".join(map(": ".join, result["figures"]))])
