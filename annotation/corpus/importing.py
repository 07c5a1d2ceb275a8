"""Stores a parsed file, all or nothing."""

from dataclasses import dataclass

from django.db import IntegrityError, transaction
from django.utils import timezone

from annotation.corpus.extending import extend
from annotation.corpus.parsing import ParsedFile
from annotation.corpus.storing import ABANDONED_AFTER, BATCH, insert_new, keep_columns, remove
from annotation.errors import counted, quoted
from annotation.models import Dataset, Project
from annotation.names import required_name
from annotation.pacing import in_turns


@dataclass(frozen=True)
class Imported:
    dataset: Dataset
    items: int
    responses: int

    @property
    def summary(self) -> str:
        name = quoted(self.dataset.name)
        if not self.items and not self.responses:
            return f"Nothing was added: {name} already has everything in this file."
        added = f"Added {counted(self.items, 'item')} and {counted(self.responses, 'response')} to {name}."
        return (
            added if self.dataset.has_contexts else f"{added} It has no contexts, so it is for scoring only."
        )


def import_corpus(project: Project, name: str, parsed: ParsedFile, kind: str = "") -> Imported:
    """Create the dataset, or add what it lacks. What is already stored is never changed."""
    name = required_name(name, "Dataset")
    if existing := project.datasets.filter(name=name, ready=True).first():
        return Imported(existing, *extend(existing, parsed))
    hidden = project.datasets.filter(ready=False, studies=None)
    for abandoned in hidden.filter(created__lt=timezone.now() - ABANDONED_AFTER):
        remove(abandoned)
    dataset = Dataset.objects.create(project=project, name=name, kind=kind or parsed.likely_kind)
    try:
        systems = {
            one: dataset.systems.create(name=one, provenance=parsed.provenance).pk
            for one in parsed.all_systems
        }
        keep_columns(dataset, parsed)
        responses = 0
        for batch in in_turns(parsed.items, BATCH):
            parsed.require_contexts(batch, parsed.outputs_only)
            with transaction.atomic():
                responses += insert_new(dataset, batch, systems)
        dataset.ready = True
        with transaction.atomic():
            dataset.save(update_fields=["ready"])
    except BaseException as error:
        remove(dataset)
        if isinstance(error, IntegrityError) and project.datasets.filter(name=name, ready=True).exists():
            return import_corpus(project, name, parsed)  # another import took the name meanwhile
        raise
    return Imported(dataset, len(parsed.items), responses)
