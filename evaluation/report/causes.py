"""A cause study's rounds and gold set, for its report."""

from collections.abc import Iterator

from django.db.models import Count

from annotation.errors import counted
from annotation.models import Decision, Round, Study
from evaluation.analysis.agreement import FEW_ITEMS
from evaluation.causes.panel import current_decisions, gold_by_method, round_figures
from evaluation.figures import MISSING, decimal, percent
from evaluation.report.prose import joined, sentences
from evaluation.tables import Grid, estimated, grid

TOO_NARROW = f"With fewer than {FEW_ITEMS} items, an interval of α runs too narrow."
DECIDED = {
    Decision.Method.UNANIMOUS: "unanimous",
    Decision.Method.SINGLE: "taken from their only annotator",
    Decision.Method.MAJORITY: "settled by majority",
    Decision.Method.ADOPTED: "adopted from one annotator",
    Decision.Method.LEAD: "marked by the lead",
}


def _opened(study: Study) -> list[tuple[Round, int]]:
    """With their numbers of posts."""
    opened = study.rounds.exclude(state=Round.State.WAITING).annotate(
        posts=Count("units__item", distinct=True)
    )
    return [(round, round.posts) for round in opened.order_by("number")]


def rounds_in_words(study: Study) -> str:
    """Those that took place, which can be fewer or more than were planned."""

    def told(round: Round, posts: int) -> str:
        if round.kind == Round.Kind.SHARED:
            return f"{counted(posts, 'post')} that every annotator got"
        return f"{counted(posts, 'post')} split among them, {round.overlap:.0%} of those twice"

    opened = _opened(study)
    return sentences(
        f"The work went in {counted(len(opened), 'round')}: {'; then '.join(told(*one) for one in opened)}.",
        *(
            f"Round {one.number} missed its required α of {one.min_alpha:g}."
            for one, _ in opened
            if one.waiver
        ),
    )


def consensus_in_words(study: Study) -> str:
    if not (decisions := current_decisions(study)):
        return ""
    gold = gold_by_method(decisions)
    ways = joined(f"{gold[method]:,} {words}" for method, words in DECIDED.items() if gold[method])
    return sentences(
        f"The gold set has {gold.total():,} of {counted(study.units.count(), 'post-reply pair')}"
        + (f": {ways}." if gold else "."),
        (dropped := len(decisions) - gold.total()) and f"The lead left out {dropped:,}.",
        "Agreement is that before consensus.",
    )


def rounds_table(study: Study) -> Iterator[Grid]:
    measured, rows = round_figures(study)["rounds"], []
    for round, posts in _opened(study):
        found = measured[round.number]
        marked = found["sentences"]
        rows.append(
            [
                f"{round.number}: {round.kind}" if study.spec.rounds else "All posts",
                f"{posts:,}",
                estimated(marked["alpha"], marked["ci"], marked["reason"], 3) if marked else MISSING,
                percent(marked["positive_agreement"]) if marked else MISSING,
                decimal(found["spans"]["alpha"], 3),
            ]
        )
    headers = ["Round", "Posts", "Sentence-level α [95% CI]", "Positive agreement", "Unitizing α"]
    return grid("rounds", "Agreement by round", headers, rows, note=f"Before consensus. {TOO_NARROW}")
