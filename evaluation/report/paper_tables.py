"""The main tables: Fu et al.'s Tables 5 and 7 for A/B tests, and Lee et al.'s Tables 3 and 5 for ratings."""

from collections.abc import Iterator, Sequence

from annotation.documents import Json
from annotation.studies.spec import StudySpec
from evaluation.dashboard.layout import contrasts_of, side_by_side
from evaluation.figures import MISSING, confidence, decimal, p_value
from evaluation.tables import Bold, Grid, estimated, grid, named


def _highest_in_bold(values: Sequence[float | None], digits: int) -> list[str]:
    written = [decimal(value, digits) for value in values]
    top = decimal(max((value for value in values if value is not None), default=None), digits)
    return [Bold(text) if text == top != MISSING else text for text in written]


def win_loss_tie(spec: StudySpec, analysis: Json) -> Iterator[Grid]:
    rows, last = [], ""
    for one in sorted(
        analysis["preferences"], key=lambda one: [spec.systems.index(one[side]) for side in "ab"]
    ):
        counts, pair = [one[name] for name in ("wins", "losses", "ties")], f"{one['a']} vs. {one['b']}"
        shares = _highest_in_bold([100 * count / sum(counts) for count in counts], 1)
        rows.append([pair * (pair != last), named(one, spec.names), *shares])
        last = pair
    note = "Percent of judgments, for the first system. Bold marks the largest share, not a significant one."
    return grid(
        "ab", "Human A/B test", ["Comparisons", "Aspects", "Win", "Loss", "Tie"], rows, labels=2, note=note
    )


def mean_ratings(spec: StudySpec, analysis: Json) -> Iterator[Grid]:
    if not (means := {(one["criterion"], one["system"]): one["mean"] for one in analysis["means"]}):
        return
    columns = {
        c.name: _highest_in_bold([means.get((c.key, s)) for s in spec.systems], 3) for c in spec.criteria
    }
    note = "Means of item means. Bold marks the highest, not a significant lead."
    if picks := analysis["most_supportive"]:
        shares = {one["system"]: one["share"] and 100 * one["share"] for one in picks["shares"]}
        columns["Most Supportive (%)"] = _highest_in_bold([shares.get(system) for system in spec.systems], 2)
        note += (
            f" Picks are shares of the {picks['with_majority']:,} of {picks['items']:,} items with a "
            "majority."
        )
    rows = zip(spec.systems, *columns.values(), strict=True)
    yield from grid("ratings", "Human ratings", ["Model", *columns], rows, note=note)


def winners_and_others(spec: StudySpec, analysis: Json) -> Iterator[Grid]:
    if not (gaps := (analysis["most_supportive"] or {}).get("winner_vs_others")):
        return
    rows = [
        ["Most Supportive", *(decimal(gap["winner"]) for gap in gaps)],
        ["Other Responses", *(decimal(gap["others"]) for gap in gaps)],
        ["Paired t", *(decimal(gap["paired_t"]["t"]) for gap in gaps)],
        ["Cohen's d (average SD)", *(decimal(gap["d_av"]) for gap in gaps)],
    ]
    note = "Descriptive: one impression drives the pick and the scores, so even identical systems show a gap."
    headers = ["Response Type", *(named(gap, spec.names) for gap in gaps)]
    yield Grid("supportive", "Most Supportive and other responses", headers, rows, note=note)


def tests(spec: StudySpec, analysis: Json) -> Iterator[Grid]:
    scored, final = bool(analysis["comparisons"]), not analysis["provisional"]

    def row(one: Json) -> list[str]:
        pair = f"{one['a']} − {one['b']}" + " (primary)" * one["primary"]
        tested = [decimal(one["t"]), decimal(one["df"], 1), p_value(one["p"]), p_value(one["p_adjusted"])]
        size = [
            estimated(one["difference"], one["ci"], one["reason"], 3),
            *[decimal(one.get("d_av"))] * scored,
        ]
        return [pair, named(one, spec.names), *size, *tested * final]

    headers = [
        "Pair",
        "Criterion",
        f"Difference [{confidence(analysis['confidence'])} CI]",
        *["d"] * scored,
        *["t", "df", "p", "Adjusted p"] * final,
    ]
    note = "The tests cover new items and new raters recruited like these. "
    note += (
        "Cohen's d is on item means, by the average SD."
        if scored
        else (
            "The difference is wins minus losses, averaged by item, so an item with more raters weighs no "
            "more."
        )
    )
    note += " Most Supportive differences count every rater's pick." * bool(analysis["most_supportive"])
    return grid("tests", "Comparisons", headers, map(row, contrasts_of(analysis)), labels=2, note=note)


def both_ways(analysis: Json, with_excluded: Json) -> Iterator[Grid]:
    def cell(one: Json | None) -> str:
        p = f", p {p_value(one['p'])}" if one and one["p"] is not None else ""
        return estimated(one["value"], one["ci"], digits=3) + p if one else MISSING

    rows = ([name, *map(cell, sides)] for name, sides in side_by_side(analysis, with_excluded))
    return grid(
        "exclusions", "With and without excluded raters", ["Figure", "Without them", "With them"], rows
    )
