"""An A/B test's results as pairs for preference training."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from annotation.errors import InputError, listed, quoted
from annotation.files.writing import Export
from annotation.models import Response, Study
from annotation.names import TIE
from annotation.studies.exporting import export_study

COLUMNS = [
    *("prompt", "chosen", "rejected", "item_id", "criterion", "chosen_system", "rejected_system"),
    *("votes_for", "votes_against", "ties", "simulated"),
]


def export_pairs(study: Study, criterion: str = "") -> Export:
    """A row wherever over half of the raters chose one response."""
    spec = study.spec
    if spec.protocol != "ab":
        raise InputError(f"{quoted(study.name)} is not an A/B test, so it has no preference pairs.")
    if not study.has_responses:
        raise InputError(f"{quoted(study.name)} was imported without its responses, so it has no pairs.")
    keys = [one.key for one in spec.criteria]
    if (criterion := criterion or (spec.primary.criterion if spec.primary else keys[0])) not in keys:
        raise InputError(f"The criterion must be one of {listed(keys)}.")

    def rows() -> Iterator[list[Any]]:
        export, votes, simulated = (
            export_study(study),
            defaultdict[tuple[str, ...], Counter[str]](Counter),
            set(),
        )
        for row in (dict(zip(export.columns, values, strict=True)) for values in export.rows):
            if row["criterion"] == criterion:
                votes[unit := (row["item_id"], row["system_a"], row["system_b"])][row["winner"]] += 1
                simulated |= {unit} if row["simulated"] else set()
        shown = Response.objects.filter(
            item__in=study.units.values("item"), system__name__in=spec.systems, number=0
        )
        texts = {
            (key, system): text
            for key, system, text in shown.values_list("item__key", "system__name", "text")
        }
        prompts = dict(study.units.values_list("item__key", "item__context"))
        for (key, a, b), own in votes.items():
            for won, lost in ((a, b), (b, a)):
                if 2 * own[won] > own.total() and (key, won) in texts and (key, lost) in texts:
                    pair = prompts[key], texts[key, won], texts[key, lost]
                    yield [
                        *pair,
                        key,
                        criterion,
                        won,
                        lost,
                        own[won],
                        own[lost],
                        own[TIE],
                        int((key, a, b) in simulated),
                    ]

    return Export(COLUMNS, rows())
