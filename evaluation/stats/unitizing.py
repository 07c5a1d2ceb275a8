"""Krippendorff's alpha for unitizing: do annotators draw the same spans, not just choose the same sentences?

The formulas are those of Krippendorff, Content Analysis, 2nd edition (2004), for one category.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from evaluation.stats.basics import Codes

Spans = Sequence[Sequence[int]]  # sorted, not overlapping, end exclusive


@dataclass(frozen=True)
class Unitizing:
    alpha: float | None = None
    observed: float | None = None
    expected: float | None = None
    reason: str | None = None


def unitizing_alpha(annotators: Sequence[Spans], length: int) -> Unitizing:
    """Each annotator's spans on one continuum from 0 to `length`."""
    if len(annotators) < 2:
        return Unitizing(reason="nothing was judged by two raters")
    marks = [np.array(spans, dtype=np.int64).reshape(-1, 2) for spans in annotators]
    sizes = np.diff(np.concatenate(marks))[:, 0].astype(float)
    if not len(sizes):
        return Unitizing(reason="nothing was marked")
    m = len(annotators)
    observed = sum(_distance(x, y) for x, y in permutations(marks, 2)) / (m * (m - 1) * length**2)

    gaps = np.sort(np.concatenate([np.diff(own.ravel(), prepend=0, append=length)[::2] for own in marks]))
    # For each span, the number of places where it fits wholly into a gap.
    too_short = np.searchsorted(gaps, sizes)
    room = np.append(gaps[::-1].cumsum()[::-1], 0)[too_short] - (len(gaps) - too_short) * (sizes - 1)
    terms = (len(sizes) - 1) / 3 * (2 * sizes**3 - 3 * sizes**2 + sizes) + sizes**2 * room
    positions = m * length * (m * length - 1) - np.sum(sizes * (sizes - 1))
    if not terms.any():
        return Unitizing(reason="no variation")
    expected = float(2 / length * terms.sum() / positions)
    return Unitizing(1 - observed / expected, observed, expected)


def _distance(own: Codes, other: Codes) -> float:
    """Squared gaps between the ends of overlapping spans; a span that meets none counts for both sides."""
    first = np.searchsorted(other[:, 1], own[:, 0], "right")
    met = np.searchsorted(other[:, 0], own[:, 1]) - first
    partners = np.arange(met.sum()) + np.repeat(first - met.cumsum() + met, met)
    apart = np.repeat(own, met, axis=0) - other[partners]
    return float(np.sum(apart**2.0) + 2 * np.sum(np.diff(own[met == 0]) ** 2.0))
