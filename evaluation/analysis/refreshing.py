"""Keeps large studies' judgments in memory, and reads again only the items that may have changed."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Max

from annotation.bulk import as_json
from annotation.models import Assignment, Judgment, Study
from annotation.snapshot import snapshot
from annotation.studies.exporting import export_study
from evaluation.analysis.judgments import Judgments
from evaluation.analysis.loading import judgments_in
from evaluation.analysis.merging import with_items

KEPT_STUDIES = 4
LARGE = 5_000  # judgments; fewer are read again whole
MOST_ITEMS = 5_000  # to ask for by key


@dataclass(frozen=True)
class Kept:
    design: str  # all that the table says of the study itself
    raters: dict[int, tuple[str, int]]  # each one's name and count of changes
    last: int  # the id of the newest judgment of any study
    judgments: Judgments | None


_kept: dict[tuple[str, bool], Kept] = {}


def study_judgments(study: Study, with_excluded: bool = False) -> Judgments | None:
    """None before the first answer."""
    with snapshot():
        with_excluded = with_excluded and study.raters.exclude(exclusion="").exists()
        kept = _kept.pop(key := (study.crowd_token, with_excluded), None)
        design = as_json([study.settings, study.stopped_at])
        raters = {
            pk: (name, changes) for pk, name, changes in study.raters.values_list("pk", "name", "changes")
        }
        last = Judgment.objects.aggregate(last=Max("pk", default=0))["last"]
        judgments = _refreshed(study, with_excluded, kept, raters) if kept and kept.design == design else None
        if judgments is None:
            judgments = judgments_in(study.name, export_study(study, with_excluded=with_excluded))
    _kept[key] = Kept(design, raters, last, judgments)
    if len(_kept) > KEPT_STUDIES:
        del _kept[next(iter(_kept))]
    return judgments


def _refreshed(
    study: Study, with_excluded: bool, kept: Kept, raters: dict[int, tuple[str, int]]
) -> Judgments | None:
    """None where everything must be read again."""
    old = kept.judgments
    if old is None or raters == kept.raters:
        return old
    # Whether a table is simulated depends on all its rows.
    if len(old.rows) < LARGE or old.simulated or len(keys := _touched(study, kept, old, raters)) > MOST_ITEMS:
        return None
    export = export_study(study, items=list(keys), with_excluded=with_excluded)
    return with_items(old, judgments_in(study.name, export) if keys else None, keys)


def _touched(study: Study, kept: Kept, old: Judgments, raters: dict[int, tuple[str, int]]) -> set[str]:
    """A saved answer adds one judgment and one change. Any other change touches all a rater's items."""
    newer = Judgment.objects.filter(pk__gt=kept.last).values_list(
        "assignment__rater", "assignment__unit__item__key"
    )
    saves = [(rater, key) for rater, key in newer if rater in raters]
    keys, saved = {key for _, key in saves}, Counter(rater for rater, _ in saves)
    for rater in raters.keys() | kept.raters.keys():
        name, changes = kept.raters.get(rater) or (raters[rater][0], 0)
        if raters.get(rater) != (name, changes + saved[rater]):
            keys.update(Assignment.objects.filter(rater=rater).values_list("unit__item__key", flat=True))
            if name in old.raters:  # their assignments may be gone
                own = old.rows.item[old.rows.rater == old.raters.index(name)]
                keys.update(old.items[code] for code in set(own.tolist()))
    return {key for key in keys if key is not None}  # a check has no item
