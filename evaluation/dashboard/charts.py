"""Which charts a study gets. On the results page, every bar and dot links to its items."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from annotation.documents import Json
from annotation.studies.spec import Criterion, StudySpec
from evaluation.dashboard.drawing import Bar, Dot, Segment, dots, stacked_bars
from evaluation.dashboard.layout import score_colour, score_legend
from evaluation.dashboard.rendering import Chart
from evaluation.dashboard.trace import NO_MAJORITY, trace_url

Link = Callable[..., str | None]

OUTCOMES = [("First wins", "win"), ("Tie", "tie"), ("No majority", NO_MAJORITY), ("First loses", "loss")]


@dataclass(frozen=True)
class Placed:
    place: str  # its id on the page
    title: str
    chart: Chart
    legend: Sequence[tuple[str, str]] = ()  # label, colour


def study_charts(study: int | None, spec: StudySpec, analysis: Json) -> Iterator[Placed]:
    """Without a study's number, nothing is a link."""

    def link(**trace: Any) -> str | None:
        return trace_url(study, **trace) if study else None

    for index, criterion in enumerate(spec.criteria):
        name = criterion.name
        means, pairs, rankings = (
            [one for one in analysis[part] if one["criterion"] == criterion.key]
            for part in ("means", "preferences", "rankings")
        )
        if means:
            yield Placed(f"means-{index}", f"{name}: mean and 95% interval", _means(link, criterion, means))
        if means and criterion.points:
            scores = _distributions(link, criterion, means)
            yield Placed(f"scores-{index}", f"{name}: scores given", scores, score_legend(criterion))
        if pairs:
            judged, won = ([_preference(link, pair, by) for pair in pairs] for by in ("outcome", "majority"))
            decided = [entry for entry in OUTCOMES if entry[1] != NO_MAJORITY]
            yield Placed(f"judgments-{index}", f"{name}: per judgment", stacked_bars(judged), decided)
            yield Placed(f"majority-{index}", f"{name}: by each item's majority", stacked_bars(won), OUTCOMES)
        for ranking in (ranking for ranking in rankings if len(ranking["systems"]) > 2):
            yield Placed(f"ranking-{index}", f"{name}: Bradley–Terry strength", _strengths(link, ranking))
    if (picks := analysis["most_supportive"]) and picks["with_majority"]:
        shares = [
            Dot(f"{s['system']}: {s['share']:.0%}", s["share"], s["ci"], link(picked=s["system"]))
            for s in picks["shares"]
        ]
        yield Placed("picks", "Most Supportive: share of majority picks", dots(shares, (0, 1), percent=True))


def _strengths(link: Link, ranking: Json) -> Chart:
    url, systems = link(criterion=ranking["criterion"]), ranking["systems"]
    reach = 1.05 * max(abs(end) for one in systems for end in (one["strength"], *one["ci"])) or 1.0
    rows = [
        Dot(f"{one['system']}: {one['strength']:z.2f}", one["strength"], one["ci"], url) for one in systems
    ]
    return dots(rows, (-reach, reach))


def _means(link: Link, criterion: Criterion, means: list[Json]) -> Chart:
    rows = []
    for mean in means:
        url = link(criterion=criterion.key, system=mean["system"])
        rows.append(Dot(f"{mean['system']}: {mean['mean']:.2f}", mean["mean"], mean["ci"], url))
    margin = criterion.low == criterion.high  # an imported criterion with one score throughout
    return dots(rows, (criterion.low - margin, criterion.high + margin))


def _distributions(link: Link, criterion: Criterion, means: list[Json]) -> Chart:
    def segment(mean: Json, score: float) -> Segment:
        url = link(criterion=criterion.key, system=mean["system"], score=score)
        return Segment(mean["distribution"].get(f"{score:g}", 0), score_colour(criterion, score), url)

    scale = criterion.points
    return stacked_bars([Bar(mean["system"], [segment(mean, score) for score in scale]) for mean in means])


def _preference(link: Link, pair: Json, counting: str) -> Bar:
    tally = pair["majority"] if counting == "majority" else pair
    counts = {"win": "wins", "tie": "ties", NO_MAJORITY: "no_majority", "loss": "losses"}
    which = {"criterion": pair["criterion"], "system": [pair["a"], pair["b"]]}
    segments = [
        Segment(tally.get(count, 0), outcome, link(**which, **{counting: outcome}))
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
    return (
        dots(points, (min(0.0, *(point.value for point in points)), 1.0)).inline() if len(points) > 1 else ""
    )
