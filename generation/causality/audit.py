"""The inference audit (Fu et al., appendix A): a rating study in which people accept or reject inferences."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import QuerySet

from annotation.corpus.importing import import_corpus
from annotation.corpus.parsing import parse_corpus
from annotation.corpus.turns import turns
from annotation.errors import InputError, quoted, validated
from annotation.files.table import Table
from annotation.models import Dataset, Study, System
from annotation.studies.drafting import save_draft
from annotation.studies.spec import StudySpec
from generation.causality import prompts
from generation.causality.commonsense import INTENT, REACT
from generation.methods.few_shot import FewShotCausality

SOURCES = {
    "inferred": "The commonsense model's, for the examples' replies",
    "reasoned": "The chat model's own",
}
ITEMS = 100
YES_OR_NO = {"low": 0, "high": 1, "labels": {0: "No", 1: "Yes"}}
CRITERIA = [
    {"key": "fits", "definition": "Does it suit what sys said last, in this conversation?", **YES_OR_NO},
    {
        "key": "consistent",
        "definition": "Can all of its phrases hold together, without conflict?",
        **YES_OR_NO,
    },
]
GUIDELINES = (
    "Read the conversation between a user and a listener, who is called sys. A model guessed why sys said "
    "its last line, and how it felt. Judge each list of guesses as a whole, and by itself."
)


def auditable(dataset: Dataset) -> QuerySet[System]:
    return dataset.systems.filter(ready=True, provenance__method=FewShotCausality.key).order_by("pk")


def _rows(system: System, source: str) -> Iterator[list[str]]:
    for key, context, text, details in system.responses.values_list(
        "item__key", "item__context", "text", "details"
    ):
        if source == "inferred":
            for one in details["examples"]:
                if all(own := [one["inferred"][f"sys {relation}"] for relation in (INTENT, REACT)]):
                    yield [
                        one["key"],
                        prompts.transcript(one["turns"]),
                        one["reply"],
                        *map(prompts.listing, own),
                    ]
        elif "intent" in details:
            said = prompts.transcript(turns(context, system.dataset.kind))
            yield [key, said, text, details["intent"], details["reaction"]]


@transaction.atomic
def audit_of(dataset: Dataset, name: str, source: str) -> Study:
    if (system := auditable(dataset).filter(name=name).first()) is None or source not in SOURCES:
        raise InputError("Choose a run of few-shot-causality, and whose inferences to audit.")
    return draft_audit(system, source)


def draft_audit(system: System, source: str) -> Study:
    """The inferences become a dataset of their own, in which intents and reactions are the two systems."""
    name, project = f"{system.name[:150]} audit, {source}", system.dataset.project
    if project.datasets.filter(name=name).exists():
        raise InputError(f"This project already has a dataset called {quoted(name, 200)}, with that audit.")
    rows = {
        key: [
            key,
            f"{said}\nsys: {prompts.one_line(reply)}",
            *prompts.system_knowledge(intent, reaction).split("\n"),
        ]
        for key, said, reply, intent, reaction in _rows(system, source)
    }
    if not rows:
        raise InputError(f"{quoted(system.name)} has no inferences to audit.")
    table = Table(name, ["item_id", "context", "intents", "reactions"], list(enumerate(rows.values(), 2)))
    dataset = import_corpus(project, name, parse_corpus(table, {}), Dataset.Kind.DIALOGUES).dataset
    spec = {"name": name, "dataset": name, "protocol": "rating", "systems": ["intents", "reactions"]}
    asked = {
        "criteria": CRITERIA,
        "guidelines": GUIDELINES,
        "most_supportive": False,
        "items": min(ITEMS, len(rows)),
    }
    return save_draft(dataset, validated(StudySpec, spec | asked))
