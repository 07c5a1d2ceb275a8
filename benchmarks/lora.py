"""LoRA training and generation beside plain transformers and peft, on real posts, in one process.

Loading the base model is timed on neither side. Our checkpoints are, and our unpacking to generate.
"""

import math
import os
import tempfile
from argparse import ArgumentParser
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from tabulate import tabulate

from benchmarks.epitome_pairs import write_pairs
from benchmarks.timing import timed


def _dataset(pairs: Path) -> Any:
    from django.core.management import call_command

    from annotation.models import Dataset

    call_command("import_data", pairs, "--dataset", "posts")
    return Dataset.objects.get()


def _attempt(job: Any) -> Any:
    from generation.jobs import states
    from generation.jobs.attempt import Attempt

    claimed = states.claim(job.pk)
    assert claimed
    (attempt := Attempt(claimed)).scratch.mkdir(parents=True)
    return attempt


def train(dataset: Any, given: Any, peers_folder: Path) -> list[list[Any]]:
    """The learning rate grows with the batch, so that both sides travel as far."""
    from benchmarks import lora_peers
    from generation.lora.examples import build_examples
    from generation.lora.recipes import LoraPlain
    from generation.lora.tuned import Tuned
    from generation.presets import configure
    from generation.trained import store_model
    from generation.training.loop import fit

    changes = {"model": given.model, "examples": given.examples, "batch_size": given.batch}
    recipe = configure(LoraPlain, "small", changes | {"learning_rate": lora_peers.PAPER_RATE * given.batch})
    attempt = _attempt(recipe.job_for(dataset, "cpu"))
    tuned = Tuned(attempt.locate(recipe.model), recipe, attempt)
    exchanges = [one.exchange for one in build_examples(attempt, tuned) if one.part == "train"]
    objective = replace(tuned.objective(exchanges, []), validate=lambda: (0.0, 0.0))
    objective.loss([0]).backward()
    ours, _ = timed(lambda: fit(attempt, objective, recipe), 1)
    store_model(attempt, tuned.save, {"task": recipe.key})
    theirs = lora_peers.train(recipe.model, exchanges, peers_folder)
    return [
        [f"ours, batches of {given.batch}", len(exchanges), len(exchanges) / ours, None],
        ["the paper's recipe, batches of 1", len(exchanges), len(exchanges) / theirs, theirs / ours],
    ]


def generate(dataset: Any, given: Any, peers_folder: Path) -> tuple[list[list[Any]], list[list[Any]]]:
    """All sides get our adapter, the same prompts, the same temperature and the same limit of tokens."""
    import torch

    from annotation.corpus.filters import Selection
    from annotation.corpus.selecting import select_items
    from annotation.models import Response
    from benchmarks.lora_peers import Peer
    from generation.management.terminal import terminal
    from generation.methods.base import inputs_of
    from generation.methods.lora import Plain
    from generation.presets import configure
    from generation.trained import fetch_model

    method = configure(Plain, "small", {}).settled(dataset)
    posts = inputs_of(dataset, select_items(dataset, method.held_out(dataset, Selection(items=given.posts))))
    inputs = list(posts.values())
    with terminal() as progress:
        generator: Any = method.load(dataset, progress)

        def ours() -> list[str]:
            (own := method.load(dataset, progress)).prepare(inputs, 1)
            return [output.details["raw"] for batch in own.generate(inputs, 1) for output in batch]

        generator.prepare(inputs, 1)
        prompts = [generator.prompt(one, method.max_new_tokens)[0].text for one in inputs]
        decoding = method.max_new_tokens, method.temperature
        peer = Peer(given.model, fetch_model(method.stored(dataset), progress).folder, *decoding)
        sides: dict[str, Any] = {
            f"ours, batches of {method.batch_size}": ours,
            **{
                f"pipeline, batches of {size}": partial(peer.batched, prompts, size)
                for size in given.pipelines
            },
            "one at a time": partial(peer.one_at_a_time, prompts[:: max(1, len(prompts) // given.singly)]),
        }
        speeds: list[list[Any]] = []
        for name, work in sides.items():
            torch.manual_seed(1)
            seconds, replies = timed(work, 1)
            tokens = fmean(len(peer.tokenizer.tokenize(reply)) for reply in replies)
            rate = len(replies) / seconds
            speeds.append([name, len(replies), tokens, rate, speeds[0][3] / rate if speeds else None])

        references = Response.objects.filter(item__in=posts, system__name="reference")
        replies = [(posts[item], text) for item, text in references.values_list("item", "text")]
        losses = [one for batch in generator.losses(replies) for one in batch]
    scored = [(one, generator.model.scored_tokens(text)) for one, text in replies]
    exchanges = [(generator.prompt(one, len(own))[0].tokens, own) for one, own in scored]
    found = {
        "the paper's recipe, run by peft": Peer(given.model, peers_folder, *decoding).perplexity(exchanges),
        "our adapter, run by peft": peer.perplexity(exchanges),
        "our adapter, as we run it": math.exp(sum(loss for loss, _ in losses) / sum(n for _, n in losses)),
    }
    first = next(iter(found.values()))
    return speeds, [[name, value, f"{value / first - 1:+.2%}"] for name, value in found.items()]


def main() -> None:
    parser, data = ArgumentParser(description=__doc__), os.environ.get("EMPATHY_TEST_DATA")
    parser.add_argument(
        "folder", nargs="?", type=Path, default=data and Path(data, "epitome"), help="EPITOME's."
    )
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--examples", type=int, default=160, help="To train on.")
    parser.add_argument("--batch", type=int, default=8, help="Ours, in training.")
    parser.add_argument("--posts", type=int, default=128, help="Held out, to reply to.")
    parser.add_argument("--singly", type=int, default=8, help="How many of them the plain loop replies to.")
    parser.add_argument("--pipelines", type=int, nargs="+", default=[64], help="The pipeline's batch sizes.")
    if (given := parser.parse_args()).folder is None:
        print("The LoRA benchmark needs EPITOME's folder, or EMPATHY_TEST_DATA.")
        return
    import benchmarks.in_process  # noqa: F401
    from generation.devices import best_device

    with tempfile.TemporaryDirectory() as folder:
        dataset = _dataset(write_pairs(given.folder, Path(folder, "pairs.csv")))
        print(f"{given.model} in NF4, on the {best_device()}\n")
        rows = train(dataset, given, Path(folder, "adapter"))
        print(tabulate(rows, ["Training", "examples", "a second", "our ratio"], floatfmt=".2f"), flush=True)
        speeds, perplexities = generate(dataset, given, Path(folder, "adapter"))
    headers = ["Generation", "responses", "tokens each", "a second", "our ratio"]
    print("\n" + tabulate(speeds, headers, floatfmt=".2f"))
    print("\n" + tabulate(perplexities, ["Held-out references", "perplexity", "change"], floatfmt=".2f"))


if __name__ == "__main__":
    main()
