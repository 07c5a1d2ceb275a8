"""Keeps what was worked out from a study's answers, and tells what has changed since."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import orjson
from django.db.models import Max

from annotation.models import Assignment, Judgment, Study
from annotation.snapshot import snapshot

KEPT_STUDIES = 4
MOST_AGAIN = 5_000  # items or judgments to ask for by id; beyond that, all are read


class Save(NamedTuple):
    judgment: int
    revision: int
    rater: int
    item: str | None  # a check has none


@dataclass(frozen=True)
class Changes:
    saves: list[Save]
    upset: dict[int, str]  # raters who changed in another way too, such as by exclusion, with their old names

    def items(self, earlier: Callable[[str], Iterable[str]]) -> set[str]:
        """Those whose answers may differ. `earlier` gives a rater's kept items: their tasks may be gone."""
        assigned = Assignment.objects.filter(rater__in=self.upset).values_list("unit__item__key", flat=True)
        keys = {*(save.item for save in self.saves), *assigned}.union(*map(earlier, self.upset.values()))
        return {key for key in keys if key is not None}


@dataclass(frozen=True)
class _Moment:
    design: bytes  # all that an export says of the study itself
    raters: dict[int, tuple[str, int]]  # each one's name and count of changes
    last: int  # the id of the newest judgment of any study

    @classmethod
    def of(cls, study: Study) -> _Moment:
        raters = study.raters.values_list("pk", "name", "changes")
        return cls(
            orjson.dumps([study.settings, study.stopped_at], option=orjson.OPT_SORT_KEYS),
            {pk: (name, changes) for pk, name, changes in raters},
            Judgment.objects.aggregate(last=Max("pk", default=0))["last"],
        )

    def since(self, then: _Moment) -> Changes:
        """A saved answer adds one judgment and one change, so any other count shows another kind."""
        if self.raters == then.raters:
            return Changes([], {})
        fields = ("pk", "revision", "assignment__rater", "assignment__unit__item__key")
        newer = map(Save._make, Judgment.objects.filter(pk__gt=then.last).values_list(*fields))
        saves = [save for save in newer if save.rater in self.raters]
        saved, upset = Counter(save.rater for save in saves), {}
        for rater in self.raters.keys() | then.raters.keys():
            name, changes = then.raters.get(rater) or (self.raters[rater][0], 0)
            if self.raters.get(rater) != (name, changes + saved[rater]):
                upset[rater] = name
        return Changes(saves, upset)


class Keeper[Kept]:
    """In this process's memory, for the studies that were last asked about."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[_Moment, Kept]] = {}

    def current(
        self,
        study: Study,
        read: Callable[[], Kept],
        refresh: Callable[[Kept, Changes], Kept | None],
        variant: Hashable = None,
    ) -> Kept:
        """`refresh` may alter what it is given. Where it returns None, `read` starts anew."""
        with snapshot():
            now, found = _Moment.of(study), None
            then, old = self._kept.pop(key := (study.crowd_token, variant), (None, None))
            if then and old is not None and then.design == now.design:
                found = refresh(old, now.since(then))
            found = read() if found is None else found
        self._kept[key] = now, found
        if len(self._kept) > KEPT_STUDIES:
            del self._kept[next(iter(self._kept))]
        return found
