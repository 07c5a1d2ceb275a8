"""A comparison's scores in the shapes of the paper's tables, with the published values beside them."""

from collections.abc import Iterator, Mapping

from annotation.documents import Json
from annotation.errors import counted
from annotation.names import REFERENCE
from evaluation.comparison.published import TABLES
from evaluation.comparison.spec import CHAT_METHODS, ComparisonSpec
from evaluation.figures import MISSING, decimal, percent
from evaluation.scoring.layout import columns_of
from generation.models import Job

RATES = {
    "unparsed": "Failed parses",
    "retried": "Retried",
    "copied": "Copied an example",
    "cut_off": "Cut off",
    "refused": "Refused",
}
CAVEAT = (
    "The published values come from other items, models and classifiers, and BLEU from another tokeniser. "
    "Distinct falls as items are added. Compare the order of the rows, not their levels."
)


def paper_tables(
    spec: ComparisonSpec, names: Mapping[str, str], runs: Mapping[str, Job], boards: Mapping[str, Job]
) -> Json:
    """`names` and `runs` are by label; `boards` by the items that were scored."""
    tables = []
    for number, (title, view, keys, printed) in TABLES.items():
        if view not in boards:
            continue
        board = boards[view].result
        values = {label: board["systems"][name] for label, name in names.items()}
        values[REFERENCE] = board["references"]["values"]
        chat = [label for label, (method, _) in spec.runs().items() if method in CHAT_METHODS]
        labels = chat if view != "all" else [label for label in printed if label in values]
        columns = [key for key in keys if key in board["about"]]
        if columns and len(set(labels) - {REFERENCE}) > (number == 9):
            rows = [
                {
                    "label": label,
                    "cells": [
                        _cell(
                            board,
                            key,
                            values[label],
                            dict(zip(keys, printed.get(label, "").split(), strict=False)),
                        )
                        for key in columns
                    ],
                }
                for label in labels
            ]
            headings = [board["about"][key]["heading"] for key in columns]
            about = {"title": f"Table {number}: {title}", "items": board["items"], "job": boards[view].pk}
            tables.append(about | {"headings": headings, "rows": rows})
    whole = boards["all"].result
    notes = [column["quality"] for column in columns_of(whole) if "quality" in column]
    if not {"emotion", "epitome"} <= set(whole["signatures"]):
        notes.append(
            "Emotion accuracy and EPITOME, and with them Tables 2 and 8, need the project's classifiers."
        )
    return {
        "tables": tables,
        "runs": [_run(label, job) for label, job in runs.items()],
        "notes": [CAVEAT, *notes],
    }


def _cell(board: Json, key: str, values: Json, printed: Mapping[str, str]) -> Json:
    theirs = "0" * printed.get(key, "").startswith(".") + printed.get(key, "")
    return {
        "key": key,
        "value": values[key],
        "ours": decimal(values[key], board["about"][key]["digits"]),
        "published": theirs,
    }


def _run(label: str, job: Job) -> Json:
    chat, found = job.spec["method"] in CHAT_METHODS, job.result
    rates = [
        percent(found[flag] / found["responses"]) if chat or flag == "cut_off" else MISSING for flag in RATES
    ]
    return {"label": label, "job": job.pk, "cells": [*rates, percent(found.get("emotion_head_accuracy"))]}


RUN_HEADINGS = [*RATES.values(), "Emotion head's accuracy"]


def comparison_text(result: Json) -> str:
    from evaluation.terminal import text_table

    def parts() -> Iterator[str]:
        for table in result["tables"]:
            rows = (
                [row["label"], *(f"{cell['ours']} ({cell['published'] or MISSING})" for cell in row["cells"])]
                for row in table["rows"]
            )
            yield from text_table(
                f"{table['title']}, on {counted(table['items'], 'item')} (published)",
                ["", *table["headings"]],
                rows,
            )
        yield from text_table(
            "The runs", ["", *RUN_HEADINGS], ([run["label"], *run["cells"]] for run in result["runs"])
        )
        yield "\n".join(
            [*result["notes"], *(f"Drafted the A/B study “{study['name']}”." for study in result["studies"])]
        )

    return "\n\n".join(parts())
