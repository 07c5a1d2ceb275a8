"""Which charts a study gets. Every bar and dot links to its items."""

from typing import Any

from annotation.studies.spec import Criterion, StudySpec
from evaluation.dashboard.drawing import Bar, Dot, Segment, dots, stacked_bars
from evaluation.dashboard.layout import score_colour
from evaluation.dashboard.trace import NO_MAJORITY, trace_url

Json = dict[str, Any]


def study_charts(study: int, spec: StudySpec, analysis: Json) -> dict[str, str]:
    """SVG by the id of its place on the page."""
    charts = {}
    for index, criterion in enumerate(spec.criteria):
        if means := [mean for mean in analysis["means"] if mean["criterion"] == criterion.key]:
            charts[f"means-{index}"] = _means(study, criterion, means)
            charts[f"scores-{index}"] = _distributions(study, criterion, means)
        if pairs := [pair for pair in analysis["preferences"] if pair["criterion"] == criterion.key]:
            charts[f"judgments-{index}"] = stacked_bars(
                [_preference(study, pair, "outcome") for pair in pairs]
            )
            charts[f"majority-{index}"] = stacked_bars(
                [_preference(study, pair, "majority") for pair in pairs]
            )
    if (picks := analysis["most_supportive"]) and picks["with_majority"]:
        shares = [
            Dot(f"{s['system']}: {s['share']:.0%}", s["share"], s["ci"], trace_url(study, picked=s["system"]))
            for s in picks["shares"]
        ]
        charts["picks"] = dots(shares, (0, 1), percent=True)
    return charts


def _means(study: int, criterion: Criterion, means: list[Json]) -> str:
    rows = []
    for mean in means:
        url = trace_url(study, criterion=criterion.key, system=mean["system"])
        rows.append(Dot(f"{mean['system']}: {mean['mean']:.2f}", mean["mean"], mean["ci"], url))
    return dots(rows, (criterion.low, criterion.high))


def _distributions(study: int, criterion: Criterion, means: list[Json]) -> str:
    def segment(mean: Json, score: int) -> Segment:
        url = trace_url(study, criterion=criterion.key, system=mean["system"], score=score)
        return Segment(mean["distribution"].get(str(score), 0), score_colour(criterion, score), url)

    scale = range(criterion.low, criterion.high + 1)
    return stacked_bars([Bar(mean["system"], [segment(mean, score) for score in scale]) for mean in means])


def _preference(study: int, pair: Json, counting: str) -> Bar:
    tally = pair["majority"] if counting == "majority" else pair
    counts = {"win": "wins", "tie": "ties", NO_MAJORITY: "no_majority", "loss": "losses"}
    which = {"criterion": pair["criterion"], "system": [pair["a"], pair["b"]]}
    segments = [
        Segment(tally.get(count, 0), outcome, trace_url(study, **which, **{counting: outcome}))
        for outcome, count in counts.items()
    ]
    # Losses grow from the right, so their interval is mirrored.
    whiskers = [tally["win_ci"], tally["loss_ci"] and [1 - bound for bound in tally["loss_ci"]]]
    return Bar(f"{pair['a']} against {pair['b']}", segments, [whisker for whisker in whiskers if whisker])


def trend_chart(rounds: list[Json]) -> str:
    """A cause study's alpha by round, and by stretch of a split round. Empty with fewer than two."""
    points = []
    for found in rounds:
        name = f"Round {found['number']}"
        stretches = zip(("first", "middle", "last"), found["drift"], strict=False)
        for label, one in [
            (name, found["sentences"]),
            *((f"{name}, {part} third", one) for part, one in stretches),
        ]:
            if one and one["alpha"] is not None:
                points.append(
                    Dot(f"{label}: {one['alpha']:.2f}", one["alpha"], one["ci"], f"#round-{found['number']}")
                )
    return dots(points, (min(0.0, *(point.value for point in points)), 1.0)) if len(points) > 1 else ""
