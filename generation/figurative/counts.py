"""The stored tags: by sentence, as a table of counts like Lee et al.'s Table 1, and as an export."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import Count, Q

from annotation.bulk import in_parts
from annotation.files.writing import Export
from annotation.models import Dataset, Response
from generation.figurative import FIGURES
from generation.figurative.tags import with_tags
from generation.models import FigureTag

Marks = list[tuple[int, int, list[str]]]  # each sentence, with its figures

ANY = "any"
PRESENT = Q(corrected=True) | Q(corrected=None, detected=True)
HEADINGS = [*(figure.title() for figure in FIGURES), "Any figure"]
PUBLISHED = {"system": "Lee et al., Table 1", "responses": 2492, "counts": [1225, 887, 559, 1723]}


def marks_of(responses: Sequence[int]) -> dict[int, Marks]:
    """With researchers' corrections. A response that has not been tagged is absent."""
    found: dict[int, dict[tuple[int, int], list[str]]] = defaultdict(lambda: defaultdict(list))
    for part in in_parts(responses):
        own = FigureTag.objects.filter(response__in=part).order_by("response", "start")
        rows = own.values_list("response", "start", "end", "figure", "detected", "corrected")
        for pk, start, end, figure, detected, corrected in rows:
            found[pk][start, end] += [figure] * (detected if corrected is None else corrected)
    return {pk: [(*span, figures) for span, figures in own.items()] for pk, own in found.items()}


def count_figures(dataset: Dataset) -> list[dict[str, Any]]:
    """For each tagged system: how many of its responses hold each figure, and any."""
    kinds = {figure: PRESENT & Q(figure=figure) for figure in FIGURES} | {ANY: PRESENT}
    counted = (
        FigureTag.objects.filter(response__system__dataset=dataset)
        .values("response__system", "response__system__name")
        .annotate(
            responses=Count("response", distinct=True),
            corrections=Count("corrected"),
            **{kind: Count("response", distinct=True, filter=only) for kind, only in kinds.items()},
        )
        .order_by("response__system")
    )
    own = Response.objects.filter(system__in=[row["response__system"] for row in counted]).exclude(text="")
    sizes = dict(own.values_list("system").annotate(Count("pk")))
    return [
        {"system": row["response__system__name"], "counts": [row[kind] for kind in kinds]}  # type: ignore[literal-required]
        | {
            "responses": row["responses"],
            "of": sizes.get(row["response__system"], 0),
            "corrections": row["corrections"],
        }
        for row in counted
    ]


def count_rows(counts: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """For showing, with the published row last."""
    return [
        row
        | {"rest": f"of {row['of']:,}" if row.get("of", 0) > row["responses"] else ""}
        | {"cells": [(f"{count:,}", f"{count / row['responses']:.1%}") for count in row["counts"]]}
        for row in [*counts, PUBLISHED]
    ]


def counts_text(counts: Sequence[dict[str, Any]]) -> str:
    from tabulate import tabulate

    rows = [
        [
            row["system"],
            f"{row['responses']:,} {row['rest']}",
            *(f"{count} ({share})" for count, share in row["cells"]),
        ]
        for row in count_rows(counts)
    ]
    table = tabulate(rows, ["", "Tagged", *HEADINGS], disable_numparse=True)
    return f"Responses with each figure of speech, model-labelled\n{table}"


def export_tags(dataset: Dataset) -> Export:
    tags = FigureTag.objects.filter(response__system__dataset=dataset)
    detectors = dict(tags.values_list("response", "detector").distinct())
    corrected = set(tags.exclude(corrected=None).values_list("response", flat=True))

    def rows() -> Iterator[list[Any]]:
        for part in in_parts(sorted(detectors)):
            marks = marks_of(part)
            for one in Response.objects.filter(pk__in=part).select_related("item", "system").order_by("pk"):
                held = {figure for *_, figures in marks[one.pk] for figure in figures}
                yield [
                    *(
                        one.item.key,
                        one.system.name,
                        one.reply_id,
                        one.text,
                        with_tags(one.text, marks[one.pk]),
                    ),
                    *(int(figure in held) for figure in FIGURES),
                    f"model-labelled by {detectors[one.pk]}" + ", with corrections" * (one.pk in corrected),
                ]

    return Export(["item_id", "system", "reply_id", "text", "tagged", *FIGURES, "source"], rows())
