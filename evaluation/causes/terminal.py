"""A cause study's rounds, and a detector's quality, as plain text."""

from collections.abc import Iterator

from annotation.documents import Json
from evaluation.figures import decimal, interval, percent
from evaluation.terminal import MAX_PAIRS, or_reason, text_table

DETECTOR_ROWS = {
    "detector": "Detector",
    "first_sentence": "First sentence",
    "every_sentence": "Every sentence",
    "annotator": "One annotator against another",
}


def detector_text(quality: Json) -> str:
    measures = ["precision", "recall", "f1", "average_precision"]

    def rows(found: Json) -> Iterator[list[str]]:
        for name in (name for name in DETECTOR_ROWS if name in found):
            cells = (
                f"{decimal(found[name][m]['value'], 3)} {interval(found[name][m]['ci'], 3)}" for m in measures
            )
            yield [DETECTOR_ROWS[name], *cells]

    title = f"{quality['posts']:,} held-out posts, from {quality['source']}, with 95% intervals"
    tables = [*text_table(title, ["", *measures], rows(quality["held_out"]))]
    return "\n\n".join(
        [*tables, *text_table("The detector's gain over", ["", *measures], rows(quality["gain_over"]))]
    )


def rounds_text(rounds: list[Json]) -> str:
    headers = ["round", "kind", "alpha", "95% interval", "positive agreement", "span alpha"]
    rows = (
        [
            *(one["number"], one["kind"], or_reason(found, "alpha"), interval(found["ci"], 3)),
            *(percent(found["positive_agreement"], 1), or_reason(one["spans"], "alpha")),
        ]
        for one in rounds
        if (found := one["sentences"])
    )
    pairs = (
        [one["number"], *pair["raters"], or_reason(pair, "alpha"), or_reason(pair, "kappa")]
        for one in rounds
        for pair in (one["sentences"]["pairs"][:MAX_PAIRS] if one["sentences"] else [])
    )
    measures = ["precision", "recall", "f1"]
    gold = (
        [one["number"], own["rater"], *(decimal(own[m], 3) for m in measures)]
        for one in rounds
        for own in one["against_gold"]
    )
    tables = [
        *text_table("By round, before consensus", headers, rows),
        *text_table(
            "Pairs of annotators, by round", ["round", "rater", "rater", "alpha", "Cohen's kappa"], pairs
        ),
        *text_table("Against the gold", ["round", "rater", *measures], gold),
    ]
    return "".join(f"\n\n{table}" for table in tables)
