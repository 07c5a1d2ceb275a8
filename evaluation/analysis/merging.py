"""Puts newer judgments of some items in the place of older ones."""

from bisect import insort
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace

import numpy as np

from evaluation.analysis.cells import natural_key
from evaluation.analysis.judgments import Judgments, Rows
from evaluation.stats.basics import Codes


def _places(names: Sequence[Hashable], among: Sequence[Hashable]) -> Codes:
    """Raises KeyError for a name that is not there."""
    place = {name: code for code, name in enumerate(among)}
    return np.fromiter(map(place.__getitem__, names), np.int64, len(names))


def _joined(old: list[str], new: list[str]) -> list[str]:
    joined = old.copy()
    for name in set(new).difference(old):
        insort(joined, name, key=natural_key)
    return joined


def with_items(old: Judgments, new: Judgments | None, keys: Collection[str]) -> Judgments | None:
    """`new` has all the judgments of the items with these keys. None if it has a new question or system."""
    old = old.where(np.array([key not in keys for key in old.items])[old.rows.item])
    if new is None:
        return old if len(old.rows) else None
    try:
        criterion = _places(new.criteria, old.criteria)[new.rows.criterion]
        # A sentence's code means something within its item only, and so stays.
        subjects = _places(new.pairs or new.systems, old.pairs or old.systems)
    except KeyError:
        return None
    items, raters = _joined(old.items, new.items), _joined(old.raters, new.raters)
    before, after = (
        replace(
            one.rows,
            item=_places(one.items, items)[one.rows.item],
            rater=_places(one.raters, raters)[one.rows.rater],
        )
        for one in (old, new)
    )
    after = replace(
        after, criterion=criterion, subject=subjects[after.subject] if len(subjects) else after.subject
    )
    after = after.where(np.lexsort((after.subject, after.criterion, after.rater, after.item)))
    at = np.searchsorted(before.item, after.item)
    rows = Rows(
        **{name: np.insert(column, at, getattr(after, name)) for name, column in vars(before).items()}
    )
    return replace(old, rows=rows, items=items, raters=raters, simulated=old.simulated or new.simulated)
