"""What a report hands over, with pseudonyms for raters."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from annotation.corpus.columns import item_column, item_columns
from annotation.files.writing import Export
from annotation.models import Study
from annotation.names import MAX_NAME
from annotation.studies.crowd_spec import CODES
from annotation.studies.exporting import export_study
from evaluation.analysis.breakdown import MAX_GROUPS
from evaluation.analysis.cells import in_natural_order
from evaluation.analysis.judgments import Judgments
from evaluation.analysis.refreshing import study_judgments

WITHHELD = ("answered_at", "comment")  # either could tell who a rater is


def rerun_name(study: Study) -> str:
    """Of the study and of its dataset. Under the old name, a site that has it would draw from all items."""
    return f"{study.name[: MAX_NAME - 20]} rerun {study.launched:%Y-%m-%d}"


@dataclass(frozen=True)
class Pseudonyms:
    """Numbered in the order of the names, which is the order in which seeded resamples take raters."""

    study: Study
    names: dict[str, str]

    @classmethod
    def of(cls, study: Study) -> Pseudonyms:
        own = list(study.raters.values_list("name", flat=True))
        ordered = in_natural_order(np.zeros(0, dtype=int), own)[1]
        return cls(study, {name: f"rater-{number}" for number, name in enumerate(ordered, 1)})

    def _name(self, rater: str) -> str:
        return self.names.get(rater, "rater-0")

    def judgments(self, with_excluded: bool = False) -> Judgments | None:
        found = study_judgments(self.study, with_excluded)
        return found and replace(found, raters=list(map(self._name, found.raters)))

    def export(self, with_excluded: bool = False) -> Export:
        """The same as a table. That of the answers that count also has the items' columns of few values."""
        dataset = self.study.dataset
        columns = [] if with_excluded else item_columns(dataset)
        few = [name for name in columns if len(set(item_column(dataset, name).values())) <= MAX_GROUPS]
        export = export_study(self.study, with_excluded=with_excluded, columns=few)
        kept = [index for index, name in enumerate(export.columns) if name not in WITHHELD][2:]
        rows = ((row[0], self._name(row[1]), *(row[n] for n in kept)) for row in export.rows)
        return Export([*export.columns[:2], *(export.columns[n] for n in kept)], rows)

    def spec(self) -> dict[str, Any]:
        """For a dataset that holds only the study's items. It has no name, code or address of this run."""
        spec = self.study.spec
        found = spec.model_dump(mode="json", exclude_none=True, exclude={"sample", "filter", "items"})
        found |= {"name": rerun_name(self.study), "dataset": rerun_name(self.study)}
        found["raters"] = [self.names[name] for name in spec.raters]
        found["quotas"] = {self.names[name]: share for name, share in spec.quotas.items()}
        if crowd := found.get("crowd"):
            for way, code in CODES.items():
                crowd |= {code: crowd[code] and f"YOUR-{way.upper()}-CODE", f"{way}_url": ""}
            crowd["keep_out"] = []
        return found
