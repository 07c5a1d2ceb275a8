"""The tables that a study can be exported as."""

from collections.abc import Sequence
from typing import Literal

from annotation.causes.gold import export_gold, export_tagged
from annotation.files.writing import Export
from annotation.models import Study
from annotation.raters.roster import export_raters
from annotation.studies.exporting import export_study
from annotation.studies.preferences import export_pairs

TableName = Literal["judgments", "raters", "pairs", "gold", "tagged"]


def study_table(
    study: Study,
    table: TableName = "judgments",
    everything: bool = False,
    platform_ids: bool = False,
    criterion: str = "",
    columns: Sequence[str] = (),
) -> Export:
    """Each table takes the options that concern it."""
    match table:
        case "judgments":
            return export_study(study, everything, platform_ids, columns=columns)
        case "raters":
            return export_raters(study, platform_ids)
        case "pairs":
            return export_pairs(study, criterion)
        case "gold":
            return export_gold(study)
        case "tagged":
            return export_tagged(study)


def file_stem(study: Study, table: TableName) -> str:
    return study.name if table == "judgments" else f"{study.name}-{table}"
