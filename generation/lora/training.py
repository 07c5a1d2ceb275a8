"""The job that trains an adapter."""

from pathlib import Path

import orjson

from annotation.corpus.splits import TRAIN, VALIDATION
from generation.jobs.attempt import Attempt
from generation.lora.examples import build_examples, describe, recipe_of
from generation.requirements import require_memory
from generation.trained import store_model

SETTINGS = "training.json"


def perform(attempt: Attempt) -> None:
    from generation.lora.tuned import Tuned
    from generation.prompting import Prompter
    from generation.training.loop import fit

    job, recipe = attempt.job, recipe_of(attempt.job)
    require_memory(recipe.model, recipe.four_bit, attempt)
    source = attempt.locate(recipe.model)
    examples = build_examples(attempt, Prompter(source))
    train, validation = (
        [one.exchange for one in examples if one.part == part] for part in (TRAIN, VALIDATION)
    )
    attempt.begin("Loading the model")
    tuned = Tuned(source, recipe, attempt)
    attempt.begin("Measuring it before training")
    before = tuned.perplexity(validation)
    epoch, after = fit(attempt, tuned.objective(train, validation), recipe)
    result = describe(job, examples)
    result |= {"task": recipe.key, "model": recipe.model, "best_epoch": epoch}
    line = f"{after:.1f}, against {before:.1f} before training; tags and the end token count"
    result["figures"].insert(0, ["Validation perplexity", line])

    def save(folder: Path) -> None:
        tuned.save(folder)
        (folder / SETTINGS).write_bytes(orjson.dumps(recipe.model_dump(), option=orjson.OPT_INDENT_2))

    store_model(attempt, save, result | {"perplexity": {"before": before, "after": after}})
