"""BLEU and BERTScore beside sacrebleu and bert-score, on the same texts in one process.

Each side starts from texts in memory and ends with its scores. Loading a model is timed; importing is not.
"""

import os
from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

from benchmarks.timing import timed

BERTSCORE_ITEMS = 100
Row = list[Any]


def ours(parsed: Any, **spec: Any) -> tuple[Any, Any]:
    from evaluation.metrics.tokens import tokenize
    from evaluation.scoring.files import score_file
    from evaluation.scoring.spec import ScoringSpec
    from generation.management.terminal import terminal

    tokenize.cache_clear()
    with terminal() as progress:
        return score_file(parsed, ScoringSpec(**spec), progress, None, None)


def bleu(parsed: Any, own_tokens: str, peer_options: dict[str, Any]) -> Row:
    """Ours also gives BLEU-2 and 3, every response's value and all 36 pairs; the peer tests 8, on BLEU-4."""
    from sacrebleu import BLEU
    from sacrebleu.significance import PairedTest

    items = list(parsed.items)
    outputs = [(system, [item.responses[system] for item in items]) for system in parsed.systems]
    references = [[next(iter(item.references))[1] for item in items]]

    def peer() -> Any:
        metric = BLEU(smooth_method="none", force=True, references=references, **peer_options)
        return PairedTest(outputs, {"BLEU": metric}, None, test_type="bs", n_samples=1000, n_jobs=0)()[1]

    own_seconds, (scores, _) = timed(lambda: ours(parsed, metrics=["bleu"], tokenize=own_tokens), 3)
    peer_seconds, results = timed(peer, 3)
    found = [scores.board["systems"][system]["bleu4"] for system in parsed.systems]
    gap = max(abs(own - theirs.score) for own, theirs in zip(found, results["BLEU"], strict=True))
    name = f"BLEU, {own_tokens} tokens against {peer_options['tokenize']}"
    return [
        name,
        own_seconds,
        peer_seconds,
        peer_seconds / own_seconds,
        gap if own_tokens == "whitespace" else None,
    ]


def bertscore(parsed: Any) -> list[Row]:
    """The peer scores one system a call. Given all systems as one, it too encodes a repeated text once."""
    from bert_score import BERTScorer
    from transformers import AutoTokenizer

    import evaluation.metrics.matching  # noqa: F401
    from evaluation.metrics.bertscore import DEFAULT_MODEL
    from generation.locations import locate

    folder = str(locate(DEFAULT_MODEL).folder)
    spec = {"settings": {"bertscore": {"against": "reference"}}, "selection": {"items": BERTSCORE_ITEMS}}
    own_seconds, (scores, cases) = timed(lambda: ours(parsed, metrics=["bertscore"], **spec), 1)

    def peer(calls: list[list[str]]) -> Any:
        scorer = BERTScorer(model_type=folder, num_layers=17)
        # Under transformers 5 the package loses the space that it means to put before each text.
        scorer._tokenizer = AutoTokenizer.from_pretrained(folder, add_prefix_space=True)
        found = []
        for systems in calls:
            outputs = [case.responses[system] for system in systems for case in cases]
            found.append(
                np.stack(scorer.score(outputs, [case.references[0] for case in cases] * len(systems)), -1)
            )
        return np.concatenate(found)

    own, rows = scores.each[:, : len(parsed.systems)].swapaxes(0, 1).reshape(-1, 3), []
    uses = {
        "a call per system": [[system] for system in parsed.systems],
        "one call for all": [parsed.systems],
    }
    for name, calls in uses.items():
        seconds, expected = timed(partial(peer, calls), 1)
        rows.append(
            [f"BERTScore, {name}", own_seconds, seconds, seconds / own_seconds, abs(own - expected).max()]
        )
    return rows


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    data = os.environ.get("EMPATHY_TEST_DATA")
    default = data and Path(data, "ed_outputs_fu/responses_wide.csv")
    parser.add_argument(
        "file", nargs="?", type=Path, default=default, help="Responses, with one reference each."
    )
    if (path := parser.parse_args().file) is None:
        print("The metrics benchmark needs a file of responses, or EMPATHY_TEST_DATA.")
        return
    import benchmarks.in_process  # noqa: F401
    import evaluation.scoring.files  # noqa: F401
    from annotation.corpus.layouts import read_corpus_table
    from annotation.corpus.parsing import parse_corpus

    parsed = parse_corpus(read_corpus_table(path, {}), {})
    rows = [
        bleu(parsed, "whitespace", {"tokenize": "none"}),
        bleu(parsed, "normalized", {"tokenize": "13a", "lowercase": True}),
        *bertscore(parsed),
    ]
    print(f"{len(parsed.items):,} items, {len(parsed.systems)} systems")
    headers = ["", "ours, s", "peer, s", "ratio", "largest difference"]
    print(tabulate(rows, headers, floatfmt=["", ".2f", ".2f", ".1f", ".0e"]))


if __name__ == "__main__":
    main()
