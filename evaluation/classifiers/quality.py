"""A classifier's held-out quality in words, for every place that shows its scores."""

from annotation.documents import Json
from evaluation.figures import percent, percent_interval
from evaluation.training import TASKS

MEASURES = {"accuracy": "Accuracy", "macro_f1": "Macro-F1"}


def measured_on(result: Json) -> str:
    size, files = result["examples"]["test"], ", ".join(result["files"])
    if result["trained_here"]:
        return f"{size:,} held-out examples (data: {files})"
    return f"{size:,} examples of {files}, which are held out only if the checkpoint was not trained on them"


def quality_line(result: Json) -> str:
    if not (held_out := result["held_out"]):
        return "Its quality is unknown: the checkpoint came without data to measure it on."
    own, majority = (
        [percent(held_out[row][measure]["value"], 1) for measure in MEASURES]
        for row in ("classifier", "majority")
    )
    weak: bool = held_out["classifier"]["macro_f1"]["ci"][0] <= held_out["majority"]["macro_f1"]["value"]
    return "It is not clearly better than its baseline, so its scores say little. " * weak + (
        f"Accuracy {own[0]} and macro-F1 {own[1]}, against {majority[0]} and {majority[1]} for always "
        f"answering “{held_out['majority_label']}”, on {measured_on(result)}."
    )


def quality_rows(result: Json) -> list[tuple[str, list[tuple[str, str]]]]:
    held_out = result["held_out"]
    names = {"classifier": "Classifier", "majority": f"Majority baseline (“{held_out['majority_label']}”)"}
    cells = {row: [held_out[row][measure] for measure in MEASURES] for row in names}
    return [
        (name, [(percent(one["value"], 1), percent_interval(one["ci"], 1)) for one in cells[row]])
        for row, name in names.items()
    ]


def quality_text(result: Json) -> str:
    from tabulate import tabulate

    title = f"{TASKS[result['task']]}, number {result['number']}, from {result['model']}"
    if "figures" in result:
        return "\n".join([title, *map(": ".join, result["figures"])])
    if not result["held_out"]:
        return f"{title}\n{quality_line(result)}"
    table = tabulate(
        [[name, *map(" ".join, cells)] for name, cells in quality_rows(result)], ["", *MEASURES.values()]
    )
    return f"{title}\nOn {measured_on(result)}, with 95% intervals\n{table}"
