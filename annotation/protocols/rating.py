"""Empathy, Relevance and Fluency ratings with a Most Supportive pick, after Lee et al. (2025)."""

from collections.abc import Iterator, Mapping
from random import Random
from statistics import fmean
from typing import Any

from annotation.documents import Json
from annotation.errors import InputError
from annotation.protocols.base import Protocol, Screen, Source, UnitPlan, by_criterion, is_integer
from annotation.studies.spec import MOST_SUPPORTIVE, Criterion, Example, StudySpec

MAX_SYSTEMS = 6


def _criterion(key: str, definition: str, poor: str, fair: str, good: str) -> Criterion:
    return Criterion(
        key=key,
        name=key.title(),
        definition=definition,
        labels={1: "Not at all", 3: "Somewhat", 5: "Very much"},
        example_context="I failed my driving test for the third time and I can't face telling my family.",
        examples=[Example(score=score, text=text) for score, text in ((1, poor), (3, fair), (5, good))],
    )


class Rating(Protocol):
    key = "rating"
    title = "ERF rating"
    plain_title = "Ratings"
    summary = (
        "Raters score two to six blind responses for Empathy, Relevance and Fluency, "
        "and pick the Most Supportive."
    )
    instruction = "Rate each response"
    guidelines = (
        "Read what the speaker wrote, then score every response on each scale. Judge each response by "
        "itself; several may deserve the same score.\n\n"
        "Keep the scales apart: a well-written response can be cold, and a warm one can be off the subject. "
        "The responses are in random order, so their position tells you nothing."
    )
    criteria = (
        _criterion(
            "empathy",
            "How well does it recognise what the speaker feels? It need not agree or share the experience. "
            "A response that shows warmth, puts the feeling into words or asks about it is at least midway.",
            "You should have practised more.",
            "That's a pity. Lots of people need a few tries.",
            "Three times is so disheartening, and dreading that talk must make it lonelier. I'm sorry.",
        ),
        _criterion(
            "relevance",
            "How closely does it address what this speaker said?",
            "The weather has been lovely this week.",
            "Tests can be stressful.",
            "A third failed driving test is hard news to bring home. Who would be easiest to tell first?",
        ),
        _criterion(
            "fluency",
            "How natural and easy to read is it, whatever it says?",
            "Sorry test the you about hearing am.",
            "That is bad. Tests are hard. It is sad news.",
            "I'm sorry it didn't go your way, especially after you put so much into it.",
        ),
    )
    columns = ("system", "criterion", "score", "position", "primary", "scale_min", "scale_max", "length")
    variances = {"item": 0.40, "rater": 0.06, "noise": 0.79}

    def check(self, spec: StudySpec) -> None:
        if not 2 <= len(spec.systems) <= MAX_SYSTEMS:
            raise InputError(f"systems: a rating study shows 2 to {MAX_SYSTEMS}, not {len(spec.systems)}.")
        if spec.baseline:
            raise InputError("baseline: only an A/B test has one.")

    def questions(self, spec: StudySpec) -> list[str]:
        return super().questions(spec) + [MOST_SUPPORTIVE] * spec.most_supportive

    def units(self, spec: StudySpec, context: str, responses: Mapping[str, list[int]]) -> Iterator[UnitPlan]:
        yield UnitPlan([responses[system][0] for system in spec.systems])

    def parse(self, spec: StudySpec, screen: Screen, body: Json) -> Json:
        scores, count = body.get("scores"), len(screen.shown)
        if not isinstance(scores, list) or len(scores) != count:
            raise InputError(f"scores must be a list with one entry for each of the {count} responses.")
        for position, given in enumerate(scores):
            by_criterion(spec, given, f"scores[{position}]")
            for scale in spec.criteria:
                if not is_integer(given[scale.key], scale.low, scale.high):
                    allowed = f"a whole number from {scale.low} to {scale.high}"
                    raise InputError(f"scores[{position}]: {scale.key} must be {allowed}.")
        answer: Json = {"scores": dict(zip(map(str, screen.shown), scores, strict=True))}
        if spec.most_supportive:
            if not is_integer(body.get("best"), 0, count - 1):
                raise InputError(f"best must be the position of one response, from 0 to {count - 1}.")
            answer["best"] = screen.shown[body["best"]]
        return answer

    def as_body(self, screen: Screen, answer: Json) -> Json:
        body: Json = {"scores": [answer["scores"][str(response)] for response in screen.shown]}
        if "best" in answer:
            body["best"] = screen.shown.index(answer["best"])
        return body

    def rows(
        self, spec: StudySpec, screen: Screen, answer: Json, sources: Mapping[int, Source]
    ) -> Iterator[tuple[Any, ...]]:
        shown = {sources[response].system: place for place, response in enumerate(screen.shown)}
        questions, ranges = self.questions(spec), {c.key: (c.low, c.high) for c in spec.criteria}
        for system in spec.systems:
            response = screen.shown[shown[system]]
            scores = answer["scores"][str(response)] | {MOST_SUPPORTIVE: int(answer.get("best") == response)}
            for key in questions:
                yield (
                    system,
                    key,
                    scores[key],
                    shown[system],
                    int(spec.is_primary(key, system)),
                    *ranges.get(key, (0, 1)),
                    sources[response].length,
                )

    def instruct(self, spec: StudySpec, screen: Screen, carrier: int, random: Random) -> tuple[str, Json]:
        """A score that all scales have, or else each one's lowest."""
        shared = range(max(one.low for one in spec.criteria), min(one.high for one in spec.criteria) + 1)
        score = random.choice(shared) if len(shared) > 2 else None  # a yes-or-no scale shows no numbers
        scores = {one.key: one.low if score is None else score for one in spec.criteria}
        words = "the first option" if score is None else f"a {score}"
        return f"give this response {words} on every scale.", {"response": carrier, "scores": scores}

    def passes(self, screen: Screen, answer: Json, expected: Json) -> bool:
        if "scores" in expected:
            return bool(answer["scores"][str(expected["response"])] == expected["scores"])
        scores = {response: own[expected["criterion"]] for response, own in answer["scores"].items()}
        return bool(scores.pop(str(expected["best"])) > max(scores.values()))

    def agreement(self, screen: Screen, first: Json, second: Json) -> float:
        """The share of scores that are equal."""
        again = second["scores"]
        return fmean(
            own[key] == again[response][key] for response, own in first["scores"].items() for key in own
        )

    def picked(self, screen: Screen, answer: Json) -> int | None:
        """The Most Supportive, or without that question the one with the highest scores."""
        if "best" in answer:
            return screen.shown.index(answer["best"])
        totals = [sum(answer["scores"][str(response)].values()) for response in screen.shown]
        return totals.index(max(totals)) if totals.count(max(totals)) == 1 else None
