"""Imports files of judgments as a study, all or nothing. Pages, the command and the API call this."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING

from django.db import IntegrityError

from annotation import audit
from annotation.corpus.filters import Settings
from annotation.errors import InputError, counted, listed, quoted
from annotation.judgments.layouts import File, named, read_judgments
from annotation.judgments.roles import Tidy
from annotation.models import Dataset, Project, Study
from annotation.names import MAX_NAME, Name, Text, required_name

if TYPE_CHECKING:
    from evaluation.importing.checking import Checked


class Options(Settings):
    dataset: Text = ""  # an existing one that holds the texts, or the name for a new one
    map: dict[Text, Text] = {}  # column: role
    scale: list[Name] = []  # labels from low to high; for A/B, those of the first, a tie and the second
    labels: list[Name] = []  # of the spans that count; all when empty


@dataclass(frozen=True)
class ImportedStudy:
    study: Study
    judgments: int = 0  # added: none if the study already held these files
    items: int = 0
    raters: int = 0
    notes: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        if not self.judgments:
            return f"Nothing was added: {quoted(self.study.name)} already has these judgments."
        return (
            f"Imported {counted(self.judgments, 'judgment')} by {counted(self.raters, 'rater')} on "
            f"{counted(self.items, 'item')} as {quoted(self.study.name)}."
        )


def checked_for(project: Project, table: Tidy, options: Options) -> tuple[Checked, Dataset | None]:
    """With the existing dataset that the options name, if they do."""
    from evaluation.importing.checking import check  # the web process must not load SciPy

    datasets = project.datasets.filter(ready=True)
    dataset = datasets.filter(name=options.dataset.strip()).first()
    checked = check(table, options.scale, dataset)
    if options.dataset.strip() and not dataset and not (checked.draft.contexts or checked.draft.texts):
        known = listed(datasets.values_list("name", flat=True))
        raise InputError(f"There is no dataset {quoted(options.dataset)}. Known: {known}.")
    return checked, dataset


def _new_dataset(project: Project, name: str, checked: Checked) -> Dataset:
    taken = set(project.datasets.filter(ready=True).values_list("name", flat=True))
    names = (f"{name[: MAX_NAME - 10]} ({number})" if number > 1 else name for number in count(1))
    texts = checked.draft.contexts.values()
    posts = checked.spec.protocol == "cause" or sum("\n\n" in text for text in texts) > len(texts) / 10
    kind = Dataset.Kind.POSTS if posts else Dataset.Kind.DIALOGUES
    return Dataset(project=project, name=next(one for one in names if one not in taken), kind=kind)


def _digest(files: Sequence[File], table: Tidy, options: Options) -> str:
    """Of the files, in any order, and of how they were read. Stored studies hold it, so it cannot change."""
    contents = []
    for _, path in map(named, files):
        with path.open("rb") as file:
            contents.append(hashlib.file_digest(file, "sha256").hexdigest())
    roles = sorted((column, role) for column, role, _ in table.sheet)
    return hashlib.sha256(repr([sorted(contents), roles, options.scale, options.labels]).encode()).hexdigest()


def import_judgments(
    project: Project,
    files: Sequence[File],
    name: str,
    options: Options | None = None,
    actor: str = audit.COMMAND_LINE,
) -> ImportedStudy:
    """A file is a path, or a name and a path. The same files under the same name add nothing."""
    from evaluation.importing.storing import store

    name, options = required_name(name, "Study"), options or Options()
    table = read_judgments(files, options.map, options.labels)
    digest = _digest(files, table, options)
    if known := project.studies.filter(name=name).first():
        if known.imported and known.imported["digest"] == digest:
            return ImportedStudy(known)
        raise InputError(f"This project already has another study called {quoted(name)}. Choose a new name.")
    checked, dataset = checked_for(project, table, options)
    dataset = dataset or _new_dataset(
        project, required_name(options.dataset.strip() or name, "Dataset"), checked
    )
    source = {"files": table.sources, "digest": digest, "dated": False}
    try:
        study = store(project, name, checked, dataset, source)
    except IntegrityError:
        raise InputError(f"The name {quoted(name)} or {quoted(dataset.name)} was taken meanwhile.") from None
    audit.record(
        actor, "imported", study, f"{counted(checked.count, 'judgment')} from {listed(table.sources)}"
    )
    return ImportedStudy(study, checked.count, checked.items, len(checked.raters), checked.notes)
