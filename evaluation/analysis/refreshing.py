"""A study's judgments. Those of a large one are kept, and only its changed items are read again."""

from functools import partial

from annotation.models import Study
from annotation.studies.exporting import export_study
from evaluation.analysis.judgments import Judgments
from evaluation.analysis.keeping import MOST_AGAIN, Changes, Keeper
from evaluation.analysis.loading import judgments_in
from evaluation.analysis.merging import with_items

LARGE = 5_000  # judgments; fewer are read again whole

_keeper = Keeper[Judgments | None]()


def study_judgments(study: Study, with_excluded: bool = False) -> Judgments | None:
    """None before the first answer."""
    with_excluded = with_excluded and study.raters.exclude(exclusion="").exists()

    def read(items: list[str] | None = None) -> Judgments | None:
        return judgments_in(study.name, export_study(study, items=items, with_excluded=with_excluded))

    def refresh(old: Judgments | None, changes: Changes) -> Judgments | None:
        if old is None or not (changes.saves or changes.upset):
            return old
        if len(old.rows) < LARGE or old.simulated:  # whether a table is simulated depends on all its rows
            return None
        if len(keys := changes.items(partial(_items_of, old))) > MOST_AGAIN:
            return None
        return with_items(old, read(list(keys)) if keys else None, keys)

    return _keeper.current(study, read, refresh, with_excluded)


def _items_of(judgments: Judgments, rater: str) -> set[str]:
    if rater not in judgments.raters:
        return set()
    own = judgments.rows.item[judgments.rows.rater == judgments.raters.index(rater)]
    return {judgments.items[code] for code in set(own.tolist())}
