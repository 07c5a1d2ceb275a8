"""An ablation's scores in the shapes of the paper's Tables 2 and 4, and each variant against plain."""

from collections.abc import Iterator, Mapping

from annotation.documents import Json
from annotation.errors import counted
from annotation.files.table import header_key
from annotation.names import REFERENCE
from evaluation.ablation.spec import CONTROL
from evaluation.figures import MISSING, decimal, interval, labelled, p_value, percent
from generation.figurative.counts import counts_text
from generation.lora.recipes import LoraCause, LoraPlain
from generation.models import Job

TABLE_2 = ["perplexity", "sentence_bleu", "response_distinct1", "response_distinct2"]
TABLE_4 = ["words_tone_pos", "words_prosocial", "words_cogproc", "words_adj"]
# In the order of those columns. Distinct is moved to this site's 0-100; BLEU's scale is not stated.
PUBLISHED = {
    "zero-shot": "14.944 0.058 58.7 84.7",
    "lora-plain": "14.182 0.764 51.5 75.1 2.686 0.892 15.147 6.249",
    "lora-cause": "13.990 0.772 52.3 75.5 2.478 0.814 15.347 6.181",
    "lora-figurative": "9.100 0.775 56.1 81.4 3.560 1.414 16.304 6.718",
    "lora-combined": "8.980 0.822 56.9 81.4 3.603 1.425 16.136 6.927",
    REFERENCE: "– – – – 3.495 0.966 15.940 6.910",
}
NOTES = [
    "The published values come from LLaMA-3-8B on AcnEmpathize, for all posts, those trained on included. "
    "Compare the order of the rows, not their levels.",
    "Perplexity scores the untagged reference for every system, so an adapter that learned to write tags "
    "pays for the chance that it gives them.",
    "Intervals and tests cover the choice of posts, not of training seeds. p is adjusted by Holm's method "
    "for all pairs of a column.",
]
NO_TABLE_4 = "Table 4 needs a word-category dictionary. Score these systems with one on the leaderboard."
RUN_HEADINGS = ["Training pairs", "Shortened posts", "Wrote tags", "Cut off", "Empty"]


def paper_tables(
    names: Mapping[str, str], adapters: Mapping[str, Job], runs: Mapping[str, Job], scoring: Job
) -> Json:
    """`names`, `adapters` and `runs` are by label."""
    board = scoring.result
    words = [key for key in board["columns"] if board["about"][key]["metric"] == "words"]
    others = [key for key in board["columns"] if board["about"][key]["metric"] == "length"]
    tables = [_values("Table 2: automatic metrics", board, names, TABLE_2 + others)]
    if words:
        tables.append(_values("Table 4: word categories", board, {REFERENCE: REFERENCE, **names}, words))
    pairs = [(label, LoraPlain.key) for label in names if label != LoraPlain.key]
    pairs += [(LoraCause.key, CONTROL)] * (CONTROL in names)
    rows = [
        {"label": f"{a} − {b}", "cells": [_difference(board, key, names[a], names[b]) for key in TABLE_2]}
        for a, b in pairs
    ]
    tables.append(_table("Differences", board, TABLE_2, rows))
    return {
        "tables": tables,
        "items": board["items"],
        "scoring": scoring.pk,
        "runs": [_run(label, job, adapters.get(label)) for label, job in runs.items()],
        "notes": NOTES + [NO_TABLE_4] * (not words),
    }


def _table(title: str, board: Json, keys: list[str], rows: list[Json]) -> Json:
    return {"title": title, "headings": [board["about"][key]["heading"] for key in keys], "rows": rows}


def _cell(board: Json, key: str, value: float | None, bounds: list[float] | None, beside: str) -> Json:
    digits = board["about"][key]["digits"]
    shown = {
        "shown": decimal(value, digits),
        "interval": interval(bounds, digits) if bounds else "",
        "beside": beside,
    }
    return {"key": key, "value": value, "ci": bounds} | shown


def _values(title: str, board: Json, names: Mapping[str, str], keys: list[str]) -> Json:
    values = board["systems"] | {REFERENCE: board["references"]["values"]}
    bounds = board["intervals"] | {REFERENCE: board["references"]["intervals"]}
    rows = []
    for label, name in names.items():
        printed = dict(
            zip(map(header_key, TABLE_2 + TABLE_4), PUBLISHED.get(label, "").split(), strict=False)
        )
        cells = [
            _cell(board, key, values[name][key], bounds[name][key], f"paper {theirs}" * bool(theirs))
            for key in keys
            for theirs in [printed.get(header_key(key))]
        ]
        rows.append({"label": label, "caveats": board["caveats"].get(name, []), "cells": cells})
    return _table(title, board, keys, rows)


def _difference(board: Json, key: str, a: str, b: str) -> Json:
    test = next(t for t in board["comparisons"] if t["metric"] == key and {t["a"], t["b"]} == {a, b})
    sign = 1 if test["a"] == a else -1
    bounds = test["ci"] and sorted(sign * bound for bound in test["ci"])
    beside = test["reason"] or f"p {p_value(test['p_adjusted'])}"
    found = {name: test[name] for name in ("p_adjusted", "significant")}
    return _cell(board, key, sign * test["difference"], bounds, beside) | found


def _run(label: str, run: Job, adapter: Job | None) -> Json:
    found = run.result
    trained = f"{adapter.result['counts']['train']:,}" if adapter else MISSING
    rates = [
        percent(found[flag] / found["responses"], 1) for flag in ("shortened", "tagged", "cut_off", "empty")
    ]
    return {"label": label, "job": run.pk, "cells": [trained, *rates]}


def ablation_text(result: Json) -> str:
    from evaluation.terminal import text_table

    def parts() -> Iterator[str]:
        yield counts_text(result["figure_counts"])
        for table in result["tables"]:
            rows = (
                [
                    labelled(row["label"], row.get("caveats", [])),
                    *(f"{cell['shown']} {cell['interval']}\n{cell['beside']}" for cell in row["cells"]),
                ]
                for row in table["rows"]
            )
            title = f"{table['title']}, on {counted(result['items'], 'held-out post')}, with 95% intervals"
            yield from text_table(title, ["", *table["headings"]], rows)
        runs = ([run["label"], *run["cells"]] for run in result["runs"])
        yield from text_table("The runs", ["", *RUN_HEADINGS], runs)
        study = result["study"]
        drafted = (
            f"Drafted the rating study “{study['name']}”, on {study['posts']:,} of {study['of']:,} posts."
        )
        yield "\n".join([*result["notes"], drafted])

    return "\n\n".join(parts())
