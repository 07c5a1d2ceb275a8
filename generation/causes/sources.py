"""Where a generator's cause tags come from: the gold set, an imported file, or the cause detector."""

import random
from collections import defaultdict
from collections.abc import Mapping
from itertools import compress
from typing import Any, Literal, Self

from pydantic import Field

from annotation.causes.gold import gold_pairs
from annotation.causes.marks import Span, labels, merged
from annotation.corpus.filters import Settings
from annotation.corpus.sentences import split_sentences
from annotation.errors import InputError, quoted
from annotation.models import Dataset, Study
from annotation.studies.caveats import GOLD_CAUSES
from generation.causes.tagging import gold_decisions, latest_detector, predict
from generation.models import Detector, ImportedCauses

Source = Literal["auto", "gold", "imported", "predicted"]
Marked = dict[str, dict[str, list[Span]]]  # by item and reply_id; the empty reply_id stands for every reply

LACKING = {
    "gold": "has no gold causes. Finish a cause study on it",
    "imported": "has no imported causes. Import them on its Details tab, or with `import_causes`",
    "predicted": "is in a project without a cause detector. Train one with `train --method cause-detector`",
    "auto": "has no gold or imported causes, and its project has no cause detector. Finish a cause study, "
    "import causes on its Details tab, or train a detector with `train --method cause-detector`",
}


def marked_causes(dataset: Dataset, source: str) -> Marked:
    """Gold or imported. Where several studies decided on a pair, the latest decision holds."""
    found: Marked = defaultdict(dict)
    if source == "imported":
        own = ImportedCauses.objects.filter(item__dataset=dataset)
        rows = list(own.values_list("item__key", "reply_id", "spans"))
    else:
        studies = Study.objects.filter(dataset=dataset, settings__protocol="cause")
        decided = [(pair.decision, pair) for study in studies for pair in gold_pairs(study) if pair.decision]
        decided.sort(key=lambda one: one[0].created)
        rows = [(pair.item_key, pair.reply_id, decision.spans) for decision, pair in decided]
    for key, reply, spans in rows:
        found[key][reply] = spans
    return dict(found)


def available_sources(dataset: Dataset) -> list[str]:
    found: dict[str, Any] = {
        "gold": gold_decisions(dataset),
        "imported": ImportedCauses.objects.filter(item__dataset=dataset),
        "predicted": dataset.project.detectors,
    }
    return [source for source, rows in found.items() if rows.exists()]


class CauseChoice(Settings):
    causes: Source = Field("auto", description="auto takes the first of these that the dataset has.")
    cause_detector: int | None = Field(None, description="For predicted: its number; by default the newest.")

    def with_causes(self, dataset: Dataset) -> Self:
        """Raises InputError if the dataset has none from the chosen source."""
        if not (sources := [one for one in available_sources(dataset) if self.causes in ("auto", one)]):
            raise InputError(f"{quoted(dataset.name)} {LACKING[self.causes]}.")
        number = self.detector(dataset).pk if sources[0] == "predicted" else None
        return self.model_copy(update={"causes": sources[0], "cause_detector": number})

    def detector(self, dataset: Dataset) -> Detector:
        project, number = dataset.project, self.cause_detector
        if (
            found := project.detectors.filter(pk=number).first()
            if number
            else latest_detector(project, dataset)
        ):
            return found
        raise InputError(f"{quoted(project.name)} has no cause detector number {number}.")


class CauseSource(CauseChoice):
    random_causes: bool = Field(False, title="A control: move the cause tags to random sentences")

    def causes_of(self, dataset: Dataset, posts: Mapping[str, str], seed: int) -> Marked:
        """For these texts, by their items' ids. A post that the source lacks is absent."""
        if self.causes == "predicted":
            spans = predict(self.detector(dataset), posts)
            found: Marked = {key: {"": list(own)} for key, own in spans.items()}
        else:
            found = {key: own for key, own in marked_causes(dataset, self.causes).items() if key in posts}
        if self.random_causes:
            return {key: _shuffled(posts[key], own, f"{seed}:{key}") for key, own in found.items()}
        return found

    def cause_caveats(self, dataset: Dataset, keys: set[str]) -> list[str]:
        """For a run on these items. Marked causes were chosen by someone who saw the reference."""
        if self.random_causes:
            return ["cause tags at random"]
        if self.causes != "predicted":
            return ["imported " * (self.causes != "gold") + GOLD_CAUSES]
        learned = Study.objects.filter(detectors=self.cause_detector, dataset=dataset)
        if seen := keys & {pair.item_key for study in learned for pair in gold_pairs(study)}:
            return [f"its cause detector learned from the gold causes of {len(seen):,} of these items"]
        return []


def union(by_reply: Mapping[str, list[Span]]) -> list[Span]:
    """At test time a post carries the causes of all its replies."""
    return list(merged(span for spans in by_reply.values() for span in spans))


def _shuffled(text: str, by_reply: Mapping[str, list[Span]], seed: str) -> dict[str, list[Span]]:
    """One permutation of the sentences for all replies, so that each and their union keep their size."""
    sentences = split_sentences(text)
    moved = random.Random(seed).sample(sentences, len(sentences))
    return {reply: [*sorted(compress(moved, labels(sentences, spans)))] for reply, spans in by_reply.items()}
