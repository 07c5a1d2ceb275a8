"""Simulated raters. They answer through the same code as people, and are marked as simulated."""

from collections.abc import Mapping, Sequence
from random import Random

from annotation.documents import Json
from annotation.models import Rater, Response
from annotation.names import REFERENCE, TIE
from annotation.raters.answers import save_answer
from annotation.raters.visitor import identify
from annotation.studies.spec import StudySpec

# The latent quality that the simulation gives each style, on the 1-5 scale.
QUALITY = {
    "empathy": {REFERENCE: 4.2, "Warm": 4.4, "Practical": 2.7, "Generic": 2.4},
    "relevance": {REFERENCE: 4.3, "Warm": 4.2, "Practical": 4.1, "Generic": 2.4},
    "fluency": {REFERENCE: 4.5, "Warm": 4.4, "Practical": 4.3, "Generic": 4.0},
    "coherence": {REFERENCE: 4.3, "Warm": 4.2, "Practical": 4.1, "Generic": 3.2},
    "informativeness": {REFERENCE: 3.7, "Warm": 3.5, "Practical": 4.0, "Generic": 1.9},
}
TIE_MARGIN = 0.4


def simulate(rater: Rater, causes: Mapping[str, Sequence[int]]) -> None:
    """Answer the rater's open tasks. `causes` gives the likely sentences for each reply's text."""
    visitor, random = identify(rater.token), Random(f"{rater.study.name}:{rater.name}:{rater.tasks}")
    for assignment in rater.assignments.filter(revision=0).select_related("unit").order_by("number"):
        found = Response.objects.select_related("system").in_bulk(assignment.shown)
        shown = [found[pk] for pk in assignment.shown]
        if visitor.spec.protocol == "cause" and assignment.unit:
            body = _marks(assignment.unit.detail["sentences"], causes[shown[0].text], random)
        else:
            body = _judgment(visitor.spec, shown, random)
        save_answer(visitor, assignment.pk, body)


def _marks(sentences: list[list[int]], likely: Sequence[int], random: Random) -> Json:
    spans = [span for n, span in enumerate(sentences) if random.random() < (0.85 if n in likely else 0.08)]
    return {"spans": spans or [sentences[likely[0]]]}


def _judgment(spec: StudySpec, shown: Sequence[Response], random: Random) -> Json:
    def impression(response: Response, key: str) -> float:
        own = Random(f"{response.text}:{key}").gauss(0, 0.5)  # the part that all raters see alike
        return QUALITY[key][response.system.name] + own + random.gauss(0, 0.5)

    seen = [{c.key: impression(response, c.key) for c in spec.criteria} for response in shown]
    if spec.protocol == "ab":
        gaps = {key: seen[0][key] - seen[1][key] for key in seen[0]}
        return {"choices": {key: TIE if abs(gap) < TIE_MARGIN else int(gap < 0) for key, gap in gaps.items()}}
    scores = [{key: min(5, max(1, round(value))) for key, value in one.items()} for one in seen]
    return {
        "scores": scores,
        "best": max(range(len(seen)), key=lambda position: sum(seen[position].values())),
    }
