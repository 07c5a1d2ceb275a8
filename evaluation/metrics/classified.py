"""Emotion accuracy and EPITOME's levels, which a project's own classifiers give."""

from collections import Counter
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from statistics import fmean
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field

from annotation.corpus.turns import turns
from annotation.errors import InputError, counted, listed
from evaluation.classifiers.emotion import Emotion
from evaluation.classifiers.epitome import MECHANISMS, epitome_task
from evaluation.metrics.base import Available, Column, Measured, Metric, mean_at
from evaluation.training import TASKS
from generation.classifiers.examples import Example
from generation.jobs.progress import Answerer, Answers, Question
from generation.models import TrainedModel
from generation.trained import choose_model, fetch_model, models_of

if TYPE_CHECKING:
    from evaluation.metrics.scope import Case, Scope


def _choice(task: str, title: str) -> Any:
    return Field(None, title=title, description="By default the newest.", json_schema_extra={"task": task})


class _Labeller:
    """A stored classifier's labels for some texts, each given with its context."""

    def __init__(self, scope: Scope, task: str, number: int | None) -> None:
        assert scope.project
        self.scope, self.stored = scope, choose_model(scope.project, task, number)
        self.labels: list[str] = self.stored.job.result["labels"]
        self.about = {"number": self.stored.pk, **self.stored.job.result}
        self.name = f"{self.stored.pk}({self.about['model']})@{self.stored.bundle.digest}"

    def label(self, questions: Iterable[Question]) -> dict[Question, str]:
        signature = f"{self.stored.bundle.digest}|{version('transformers')}"
        asked = (question for question in questions if question[-1].strip())
        found = self.scope.progress.ask(TASKS[self.stored.task], signature, asked, self._load)
        return {question: self.labels[int(index)] for question, (index,) in found.items()}

    def _load(self) -> Answerer:
        from generation.classifiers.opening import trained

        progress = self.scope.progress
        classifier = trained(fetch_model(self.stored, progress))

        def answer(questions: list[Question]) -> Iterator[Answers]:
            rows = classifier.encode([Example(text, context) for context, text in questions])
            for labels, _ in classifier.predict(rows, progress):
                yield {questions[index]: [self.labels.index(label)] for index, label in labels.items()}

        return answer


def _chosen(available: Available, task: str, number: int | None) -> TrainedModel:
    assert available.project
    return choose_model(available.project, task, number)


class EmotionAccuracy(Metric):
    key = "emotion"
    title = "Emotion accuracy"
    summary = "How often a classifier finds the item's own emotion in the response."
    uses_model = True

    classifier: int | None = _choice(Emotion.key, "Classifier")

    def settled(self, available: Available) -> Self:
        if not available.emotions:
            raise InputError(f"{available.name} has no emotion column, which emotion accuracy needs.")
        return self.model_copy(update={"classifier": _chosen(available, Emotion.key, self.classifier).pk})

    def measure(self, scope: Scope) -> Measured:
        labeller, rows = _Labeller(scope, Emotion.key, self.classifier), scope.rows
        known = set(labeller.labels)
        others = Counter(case.emotion for case in scope.cases if case.emotion.casefold() not in known)
        unknown = listed(emotion or "(empty)" for emotion in others)
        if others.total() == len(scope.cases):
            raise InputError(
                f"Classifier {self.classifier} knows {listed(labeller.labels)}, but the items have "
                f"{unknown}. Choose another, or train one on these emotions."
            )
        found = labeller.label(("", text) for case in scope.cases for row in rows for text in case.texts(row))

        def counts(case: Case, row: str) -> tuple[float, int]:
            if (truth := case.emotion.casefold()) not in known:
                return 0, 0
            return fmean([found.get(("", text)) == truth for text in case.texts(row)]), 1

        note = (
            f"It leaves out {counted(others.total(), 'item')} whose emotion the classifier lacks: {unknown}."
        )
        column = Column(
            "emotion_accuracy", self.title, mean_at(0), digits=3, limits=(0, 1), classifier=labeller.about
        )
        method = {"classifier": labeller.name, "reads": "response", "truth": "item"}
        signature = self.signature(**method, transformers=version("transformers"))
        return Measured([column], scope.counts(counts), signature, [note] * bool(others))


class EpitomeLevels(Metric):
    key = "epitome"
    title = "EPITOME"
    summary = (
        "Interpretations, explorations and emotional reactions, 0 to 2. Closest to the references is best."
    )
    uses_model = True

    ip: int | None = _choice(epitome_task("ip"), "IP classifier")
    ex: int | None = _choice(epitome_task("ex"), "EX classifier")
    er: int | None = _choice(epitome_task("er"), "ER classifier")

    def settled(self, available: Available) -> Self:
        assert available.project
        if not available.contexts:
            raise InputError(f"{available.name} has no contexts, which EPITOME needs.")
        built = set(models_of(available.project).values_list("task", flat=True))
        wanted = [key for key in MECHANISMS if getattr(self, key) or epitome_task(key) in built]
        numbers = {
            key: _chosen(available, epitome_task(key), getattr(self, key)).pk for key in wanted or MECHANISMS
        }
        return self.model_copy(update=numbers)

    def reads_references(self) -> bool:
        return True

    def measure(self, scope: Scope) -> Measured:
        chosen = {key: number for key, number in self.model_dump().items() if number}
        labellers = {key: _Labeller(scope, epitome_task(key), number) for key, number in chosen.items()}
        posts = {
            case.key: case.context and turns(case.context, scope.kind)[-1]["text"] for case in scope.cases
        }
        rows = scope.rows
        questions = [
            (posts[case.key], text) for case in scope.cases for row in rows for text in case.texts(row)
        ]
        found = [labeller.label(questions) for labeller in labellers.values()]

        def counts(case: Case, row: str) -> list[float]:
            levels = ([int(own.get((posts[case.key], text), 0)) for text in case.texts(row)] for own in found)
            return [number for own in levels for number in (fmean(own), 1)]

        columns = [
            Column(
                f"epitome_{key}", key.upper(), mean_at(2 * n), "closest", 3, (0, 2), classifier=labeller.about
            )
            for n, (key, labeller) in enumerate(labellers.items())
        ]
        notes = [
            f"{key.upper()} is missing: the project has no classifier for it."
            for key in MECHANISMS
            if key not in chosen
        ]
        notes += ["Without references, the systems are not ranked."] * (rows == scope.systems)
        names = {key: labeller.name for key, labeller in labellers.items()}
        signature = self.signature(
            **names, post="last-turn", scale="0-2", transformers=version("transformers")
        )
        return Measured(columns, scope.counts(counts), signature, notes)
