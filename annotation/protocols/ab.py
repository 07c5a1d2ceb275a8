"""Blind A/B tests with ties, after Fu et al. (2023)."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from random import Random
from statistics import fmean
from typing import Any

from annotation.documents import Json
from annotation.errors import InputError, quoted
from annotation.names import TIE
from annotation.protocols.base import Protocol, Screen, Source, UnitPlan, by_criterion, is_integer
from annotation.studies.crowd_spec import KnownItem
from annotation.studies.spec import Criterion, StudySpec


class AB(Protocol):
    key = "ab"
    title = "A/B test"
    plain_title = "A/B choices"
    summary = "Raters read a dialogue and two blind responses, and pick the better one or a tie."
    instruction = "Which response is better?"
    guidelines = (
        "Read the whole conversation, then the two responses that could come next. For each question, choose "
        "the response that does better, or Tie when neither is ahead.\n\n"
        "Answer each question by itself: a response can win one and lose another. The two are in random "
        "order, so their position tells you nothing. Capitals and spacing do not matter."
    )
    criteria = (
        Criterion(
            key="empathy",
            name="Empathy",
            definition="Which shows more understanding of what the speaker feels and is going through?",
        ),
        Criterion(
            key="coherence",
            name="Coherence",
            definition="Which follows more naturally from the conversation and keeps to its subject?",
        ),
        Criterion(
            key="informativeness",
            name="Informativeness",
            definition="Which says more that is specific to this conversation, rather than a stock phrase?",
        ),
    )
    columns = ("system_a", "system_b", "criterion", "winner", "position", "primary", "length_a", "length_b")
    variances = {"item": 0.245, "rater": 0.012, "noise": 0.588}

    def check(self, spec: StudySpec) -> None:
        if len(spec.systems) < 2:
            raise InputError("systems: an A/B test needs at least two systems.")
        if spec.baseline and spec.baseline not in spec.systems:
            raise InputError(f"baseline: {quoted(spec.baseline)} is not one of the study's systems.")
        if spec.primary and (spec.primary.a, spec.primary.b) not in _pairs(spec):
            raise InputError(f"primary: only pairs with the baseline {quoted(spec.baseline)} are compared.")

    def units(self, spec: StudySpec, context: str, responses: Mapping[str, list[int]]) -> Iterator[UnitPlan]:
        for comparison, (a, b) in enumerate(_pairs(spec)):
            yield UnitPlan([responses[a][0], responses[b][0]], comparison)

    def parse(self, spec: StudySpec, screen: Screen, body: Json) -> Json:
        winners = {}
        for key, choice in by_criterion(spec, body.get("choices"), "choices").items():
            if choice != TIE and not is_integer(choice, 0, 1):
                raise InputError(f'choices: {key} must be 0, 1 or "{TIE}".')
            winners[key] = TIE if choice == TIE else screen.shown[choice]
        return {"winners": winners}

    def as_body(self, screen: Screen, answer: Json) -> Json:
        winners = answer["winners"].items()
        return {"choices": {key: TIE if won == TIE else screen.shown.index(won) for key, won in winners}}

    def rows(
        self, spec: StudySpec, screen: Screen, answer: Json, sources: Mapping[int, Source]
    ) -> Iterator[tuple[Any, ...]]:
        shown = [sources[response].system for response in screen.shown]
        a, b = sorted(shown, key=spec.systems.index)
        lengths = [sources[screen.shown[shown.index(system)]].length for system in (a, b)]
        for key in self.questions(spec):
            won = answer["winners"][key]
            winner = TIE if won == TIE else sources[won].system
            yield a, b, key, winner, shown.index(a), int(spec.is_primary(key, a, b)), *lengths

    def expect(self, spec: StudySpec, item: KnownItem) -> Json:
        if len(item.responses) != 2:
            raise InputError("it needs exactly two responses")
        return super().expect(spec, item)

    def instruct(self, spec: StudySpec, screen: Screen, carrier: int, random: Random) -> tuple[str, Json]:
        label, winner = random.choice([("First", screen.shown[0]), ("Second", screen.shown[1]), ("Tie", TIE)])
        return f"choose “{label}” for every question on this page.", {"all": winner}

    def passes(self, screen: Screen, answer: Json, expected: Json) -> bool:
        if "all" in expected:
            return set(answer["winners"].values()) == {expected["all"]}
        return bool(answer["winners"][expected["criterion"]] == expected["best"])

    def agreement(self, screen: Screen, first: Json, second: Json) -> float:
        return fmean(won == second["winners"][key] for key, won in first["winners"].items())

    def picked(self, screen: Screen, answer: Json) -> int | None:
        first, second = (list(answer["winners"].values()).count(response) for response in screen.shown)
        return None if first == second else int(second > first)


def _pairs(spec: StudySpec) -> list[tuple[str, str]]:
    return [pair for pair in combinations(spec.systems, 2) if not spec.baseline or spec.baseline in pair]
