"""Parts of an analysis as tables of text. The terminal, pages and the report all show these."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from annotation.documents import Json
from evaluation.figures import MISSING, decimal, interval, p_value, percent, percent_interval

Names = Mapping[str, str]  # of criteria; one that is absent is shown by its key


class Bold(str):
    bold = True


@dataclass(frozen=True)
class Grid:
    key: str  # for a file's name
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1  # the leading columns that hold words
    note: str = ""


def grid(
    key: str, title: str, headers: Sequence[str], rows: Iterable[Sequence[str]], **more: Any
) -> Iterator[Grid]:
    """Nothing without rows."""
    if rows := list(rows):
        yield Grid(key, title, headers, rows, **more)


def named(entry: Json, names: Names) -> str:
    return str(names.get(entry["criterion"], entry["criterion"]))


def estimated(
    value: float | None, ci: Sequence[float] | None, reason: str | None = None, digits: int = 2
) -> str:
    if value is None:
        return f"undefined: {reason}" if reason else MISSING
    return f"{decimal(value, digits)} {interval(ci, digits)}" if ci else decimal(value, digits)


def estimated_share(value: float | None, ci: Sequence[float] | None, reason: str | None = None) -> str:
    if value is None:
        return estimated(value, ci, reason)
    return f"{percent(value)} {percent_interval(ci)}" if ci else percent(value)


def unpaired_table(analysis: Json, names: Names) -> Iterator[Grid]:
    return grid(
        "unpaired",
        "Unpaired comparisons: Student's t and Cohen's d on single ratings",
        ["Criterion", "Pair", "Design", "t", "df", "p", "d", "Rank-sum p"],
        (
            [
                *(named(c, names), f"{c['a']} − {c['b']}", c["design"].removeprefix("unpaired: ")),
                *(decimal(t["t"], 4), str(t["df"] or MISSING), p_value(t["p"]), decimal(c["d_pooled"], 4)),
                p_value(c["wilcoxon"]["p"]),
            ]
            for c in analysis["comparisons"]
            if (t := c["unpaired_t"])
        ),
        labels=3,
        note="Student's t takes every rating for an independent one. The verdicts do not.",
    )


def ranking_table(analysis: Json, names: Names) -> Iterator[Grid]:
    """From three systems on. With two, the net preference says it all."""
    shown = [one for one in analysis["rankings"] if len(one["systems"]) != 2]
    rows = [
        [named(ranking, names), one["system"], estimated(one["strength"], one["ci"]), str(one["rank"]), ranks]
        for ranking in shown
        for one in ranking["systems"]
        if (ranks := "–".join(map(str, dict.fromkeys(one["rank_ci"]))))
    ]
    rows += (
        [named(one, names), f"undefined: {one['reason']}", *[MISSING] * 3] for one in shown if one["reason"]
    )
    note = "Davidson's model, as log strengths. The 95% intervals resample items and raters. Descriptive."
    if smoothed := [named(one, names) for one in shown if one["smoothed"]]:
        note += f" On {', '.join(smoothed)} some systems never lost, so half a win was added each way."
    headers = ["Criterion", "System", "Strength", "Rank", "Rank interval"]
    return grid("ranking", "Bradley–Terry ranking, with ties", headers, rows, labels=2, note=note)


def acceptance_table(analysis: Json, names: Names) -> Iterator[Grid]:
    return grid(
        "acceptance",
        "Acceptance rates",
        ["Criterion", "System", "Accepted", "95% interval", "Items accepted by a majority"],
        (
            [
                *(named(one, names), one["system"], percent(one["rate"], 1), percent_interval(one["ci"], 1)),
                f"{one['by_majority']:,} of {one['items']:,}",
            ]
            for one in analysis["acceptance"]
        ),
        labels=2,
    )


def bias_table(analysis: Json, names: Names) -> Iterator[Grid]:
    habits = [(f"Position {one['position'] + 1}", one) for one in analysis["position_bias"]]
    habits += (("Being longer", one) for one in analysis["length_bias"])
    unit, sized = (
        ("net preference", estimated_share)
        if analysis["protocol"] == "ab"
        else ("points, or for picks the share above an even one", estimated)
    )
    return grid(
        "bias",
        "Position and length bias",
        ["Advantage of", "Criterion", "Size, with 95% interval", "Holm p"],
        (
            [
                what,
                named(one, names),
                sized(one["excess"], one["ci"], one["reason"]),
                p_value(one["p_adjusted"]),
            ]
            for what, one in habits
        ),
        labels=2,
        note=(
            f"In {unit}. Where positions are balanced, as this site does it, a habit favours no system. "
            "Length is compared within each pair of systems; a longer response may also be a better one."
        ),
    )


def agreement_table(analysis: Json, names: Names) -> Iterator[Grid]:
    scored = any(one["icc"] for one in analysis["agreement"])

    def of_scores(one: Json) -> list[str]:
        icc = one["icc"] or {"model": None}
        both = (
            f"{icc['model']}: {decimal(icc['single'])}, {decimal(icc['average'])}"
            if icc["model"]
            else MISSING
        )
        return [decimal(one["weighted_kappa"], 3), both] if scored else []

    return grid(
        "agreement",
        "Agreement",
        [
            "Criterion",
            "Level",
            "Krippendorff's α",
            "Raw",
            "Fleiss' κ",
            *["Weighted κ", "ICC: one, all"] * scored,
        ],
        (
            [
                *(named(one, names), one["level"], estimated(one["alpha"], one["ci"], one["reason"], 4)),
                *(percent(one["raw_agreement"], 1), decimal(one["fleiss"]["kappa"], 3), *of_scores(one)),
            ]
            for one in analysis["agreement"]
        ),
        labels=2,
    )


def breakdown_tables(breakdown: Json, names: Names, provisional: bool) -> Iterator[Grid]:
    """One for each comparison."""
    column, tables = breakdown["column"], dict[tuple[str, str, str], list[list[str]]]()
    for group in breakdown["groups"]:
        means = {(mean["criterion"], mean["system"]): decimal(mean["mean"]) for mean in group["means"]}
        for one in group["comparisons"]:
            sides = [means[key] for side in "ab" if (key := (one["criterion"], one[side])) in means]
            p = one["reason"] or p_value(None if provisional else one["p_adjusted"])
            size = (estimated if sides else estimated_share)(one["difference"], one["ci"])
            row = [group["value"], f"{one['items']:,}", *sides, size, p]
            tables.setdefault((named(one, names), one["a"], one["b"]), []).append(row)
    for (criterion, a, b), rows in tables.items():
        scored = max(map(len, rows)) == 6
        headers = [column, "Items", *[a, b] * scored, "Difference" if scored else "Net preference", "Holm p"]
        yield from grid(
            "breakdown", f"{a} against {b}: {criterion}", headers, (r for r in rows if len(r) == len(headers))
        )
    alphas = (
        [group["value"], f"{group['items']:,}", estimated(one["alpha"], one["ci"], one["reason"], 3)]
        for group in breakdown["groups"]
        if (one := group["agreement"])
    )
    yield from grid("breakdown", "Agreement", [column, "Items", "Krippendorff's α"], alphas)


def supporting_tables(analysis: Json, names: Names) -> Iterator[Grid]:
    for table in (unpaired_table, ranking_table, acceptance_table, bias_table):
        yield from table(analysis, names)
