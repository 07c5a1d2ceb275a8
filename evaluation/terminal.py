"""An analysis as plain text."""

from collections.abc import Iterable, Iterator, Sequence
from textwrap import wrap
from typing import Any

from tabulate import tabulate

from annotation.documents import Json
from annotation.errors import counted
from annotation.studies.caveats import caveats_in_words
from evaluation.dashboard.layout import contrasts_of
from evaluation.figures import confidence, decimal, interval, p_value, percent, percent_interval
from evaluation.tables import Grid, agreement_table, estimated, supporting_tables

MAX_PAIRS = 45


def text_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    if rows := list(rows):
        yield f"{title}\n{tabulate(rows, headers, disable_numparse=True)}".removeprefix("\n")


def _as_text(tables: Iterable[Grid]) -> Iterator[str]:
    for table in tables:
        yield "\n".join([*text_table(table.title, table.headers, table.rows), *wrap(table.note, 110)])


def tables_text(tables: Iterable[Grid]) -> str:
    """To follow other text."""
    return "".join(f"\n\n{table}" for table in _as_text(tables))


def or_reason(found: Json, key: str) -> str:
    return estimated(found[key], None, found.get("reason"), 4)


def _test(contrast: Json, final: bool) -> list[str]:
    p = p_value(contrast["p"]) if contrast["p"] is not None else f"undefined: {contrast['reason']}"
    return [
        decimal(contrast["difference"], 3),
        interval(contrast["ci"], 3),
        *[p, p_value(contrast["p_adjusted"])] * final,
    ]


def analysis_text(analysis: Json) -> str:
    return "\n\n".join(_analysis_parts(analysis))


def _analysis_parts(analysis: Json) -> Iterator[str]:
    judgments, items = counted(analysis["judgments"], "judgment"), counted(analysis["items"], "item")
    counts = f"{judgments} of {items} by {counted(len(analysis['raters']), 'rater')}."
    yield counts + " Includes simulated raters." * analysis["simulated"]
    yield from filter(None, [caveats_in_words(analysis["caveats"])])
    picks = analysis["most_supportive"]
    if contrasts := contrasts_of(analysis):
        yield "\n".join("Primary: " * contrast["primary"] + contrast["conclusion"] for contrast in contrasts)
    yield from text_table(
        "Means",
        ["criterion", "system", "mean", "95% interval", "n"],
        (
            [m["criterion"], m["system"], decimal(m["mean"], 3), interval(m["ci"], 3), m["n"]]
            for m in analysis["means"]
        ),
    )
    final = not analysis["provisional"]
    tested = [f"{confidence(analysis['confidence'])} interval", *["p", "adjusted p"] * final]
    yield from text_table(
        "Comparisons: crossed test; paired t-test and Cohen's d on item means (these raters only)",
        ["criterion", "a", "b", "a - b", *tested, *["paired t", "its p"] * final, "d_av", "d_z"],
        (
            [
                *(c["criterion"], c["a"], c["b"], *_test(c, final)),
                *[decimal(c["paired_t"]["t"]), p_value(c["paired_t"]["p"])] * final,
                *(decimal(c["d_av"]), decimal(c["d_z"])),
            ]
            for c in analysis["comparisons"]
        ),
    )
    yield from text_table(
        "Preferences: judgments, and the crossed test on the net preference",
        ["criterion", "a", "b", "wins", "losses", "ties", "net", *tested],
        (
            [*(c[k] for k in ("criterion", "a", "b", "wins", "losses", "ties")), *_test(c, final)]
            for c in analysis["preferences"]
        ),
    )
    if picks:
        yield from text_table(
            f"Most Supportive: a majority on {picks['with_majority']} of {picks['items']} fully rated items",
            ["system", "items", "share", "95% interval"],
            (
                [s["system"], s["count"], percent(s["share"], 1), percent_interval(s["ci"])]
                for s in picks["shares"]
            ),
        )
    yield from _as_text([*supporting_tables(analysis, {}), *agreement_table(analysis, {})])
    pairs = [
        [a["criterion"], *pair["raters"], pair["units"], or_reason(pair, "alpha"), or_reason(pair, "kappa")]
        for a in analysis["agreement"]
        for pair in a["pairs"]
    ]
    more = f" (the first {MAX_PAIRS}; --format json has all {len(pairs):,})" * (len(pairs) > MAX_PAIRS)
    headers = ["criterion", "rater", "rater", "units", "alpha", "Cohen's kappa"]
    yield from text_table(f"Pairs of raters{more}", headers, pairs[:MAX_PAIRS])
