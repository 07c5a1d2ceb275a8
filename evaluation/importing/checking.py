"""Everything that can be wrong with a file of judgments is found here, before anything is written."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from annotation.corpus.parsing import ParsedItem
from annotation.errors import InputError, counted, listed, validated
from annotation.files.table import header_key
from annotation.judgments.roles import ALIASES, PLATFORM_IDS, Tidy
from annotation.models import Dataset
from annotation.names import clean_system_name, pseudonym
from annotation.studies.spec import MOST_SUPPORTIVE, ImportedSpec
from evaluation.analysis.cells import Columns
from evaluation.analysis.judgments import Judgments
from evaluation.analysis.loading import check_judgments
from evaluation.importing import items
from evaluation.importing.causes import draft_causes
from evaluation.importing.drafts import Draft, check_names, flags
from evaluation.importing.scores import criteria_of, draft_scores
from evaluation.stats.basics import Codes

MAX_SYSTEMS = MAX_CRITERIA = 100


@dataclass(frozen=True)
class Checked:
    columns: Columns
    judgments: Judgments
    count: int  # of the judgments that count
    raters: list[int]  # those who gave any
    draft: Draft
    spec: ImportedSpec
    names: Mapping[str, str]  # the systems', in the dataset
    item_ids: Mapping[int, int]  # in an existing dataset
    described: Mapping[str, int]
    notes: list[str]
    from_crowd: bool

    @property
    def items(self) -> int:
        return len(self.new_order())

    def identity(self, rater: int) -> dict[str, str]:
        """As in a study of our own, a platform's ids are for owners, and others see pseudonyms."""
        given = self.judgments.raters[rater]
        return {"name": pseudonym(rater + 1), "platform_id": given} if self.from_crowd else {"name": given}

    def new_order(self) -> Codes:
        """The judged items, as the file first has them."""
        found = np.unique(np.fromiter((screen.item for screen in self.draft.screens), int))
        return found[np.argsort(items.first_rows(self.judgments)[found])]

    def new_items(self) -> Iterator[ParsedItem]:
        return items.new_items(
            self.columns, self.judgments, self.draft, self.new_order(), self.described, self.names
        )


def check(table: Tidy, scale: Sequence[str], dataset: Dataset | None) -> Checked:
    columns = Columns(table, table.roles(ALIASES, {}))
    judgments, kept = check_judgments(columns, scale)
    rows, causes = judgments.rows, judgments.kind == "cause"
    check_names(columns, ["item_id", "rater", "criterion", "reply_id"])
    check_names(
        columns,
        {"rating": ["system"], "ab": ["system_a", "system_b"]}.get(judgments.kind, []),
        clean_system_name,
    )
    if len(judgments.systems) > MAX_SYSTEMS or len(judgments.criteria) > MAX_CRITERIA:
        found = f"{counted(len(judgments.systems), 'system')} and {len(judgments.criteria):,} criteria"
        raise InputError(
            f"{table.name} has {found}; the limit is {MAX_SYSTEMS} of each. Check the columns' roles."
        )
    stored = items.find_items(dataset, columns, judgments) if dataset else {}
    names, ids = (
        items.system_names(dataset, judgments.systems),
        {item: row[0] for item, row in stored.items()},
    )
    if causes:
        draft = draft_causes(columns, judgments, {item: row[2] for item, row in stored.items()})
    else:
        draft = draft_scores(columns, judgments, kept, names)
    if dataset:
        items.check_responses(dataset, columns, judgments, draft, ids, names)
    subjects = [] if causes else np.unique(rows.subject[kept]).tolist()
    judged = {
        name for n in subjects for name in (judgments.pairs[n] if judgments.pairs else [judgments.systems[n]])
    }
    asked = {judgments.criteria[code] for code in np.unique(rows.criterion[kept])}
    settings: dict[str, object] = {
        "name": "imported",
        "dataset": "imported",
        "protocol": judgments.kind,
        "systems": [names[system] for system in judgments.systems if system in judged],
        "criteria": criteria_of(judgments, kept, list(scale)),
        "most_supportive": judgments.kind == "rating" and MOST_SUPPORTIVE in asked,
        "raters_per_item": judgments.raters_per_item or 0,
        "stopping": "looks" if judgments.ended_at else "fixed",
    }
    if (primary := judgments.primary) and primary[2] in asked:
        settings["primary"] = {"a": names[primary[0]], "b": names[primary[1]], "criterion": primary[2]}
    described, left = ({}, []) if dataset else items.item_columns(table, columns, judgments)
    notes = [*table.notes, *[f"Kept with the items: {listed(described)}."] * bool(described)]
    notes += [f"Columns left out: {listed(left)}."] * bool(left)
    if skipped := int(np.sum((flags(columns, "counted") == 0) | (flags(columns, "model_labelled") == 1))):
        notes.append(f"Left out: {counted(skipped, 'judgment')} rejected, not counted or model-labelled.")
    if not dataset and not causes and not (draft.contexts or draft.texts):
        notes.append("It holds no texts, so items are shown by their ids. Name a dataset to see them.")
    raters = sorted(
        {answer.rater for answer in draft.answers()} if causes else np.unique(rows.rater[kept]).tolist()
    )
    if crowd := any(role == "rater" and header_key(name) in PLATFORM_IDS for name, role, _ in table.sheet):
        notes.append("Raters got pseudonyms. Owners can export their platform ids.")
    spec = validated(ImportedSpec, settings)
    return Checked(columns, judgments, len(kept), raters, draft, spec, names, ids, described, notes, crowd)
