"""Krippendorff's alpha with its bootstrap interval, beside a loop over the krippendorff package."""

import krippendorff
import numpy as np

from benchmarks.timing import timed
from evaluation.stats.alpha import krippendorff_alpha
from evaluation.stats.basics import Codes, Values
from evaluation.stats.resampling import RESAMPLES

RATINGS, PER_ITEM = 100_000, 4
SCALE = np.arange(1, 6)


def simulated_ratings(count: int = RATINGS) -> Values:
    """Items x ratings, from 1 to 5."""
    random = np.random.default_rng(1)
    quality = random.normal(3, 1, size=(count // PER_ITEM, 1))
    return np.clip(np.round(quality + random.normal(0, 0.9, size=(len(quality), PER_ITEM))), 1, 5)


def ours(ratings: Values) -> list[float]:
    item = np.repeat(np.arange(len(ratings)), ratings.shape[1])
    # With as many lots as items, it resamples single items.
    found = krippendorff_alpha(ratings.ravel(), item, item, "ordinal", most_lots=len(ratings))
    assert found.alpha is not None and found.ci
    return [found.alpha, *found.ci]


def loop(ratings: Values) -> list[float]:
    """At its fastest: values are counted once, outside the loop. It draws the same resamples as we do."""
    counts, random = (ratings[:, :, None] == SCALE).sum(axis=1), np.random.default_rng(0)

    def alpha(rows: Codes) -> float:
        return float(
            krippendorff.alpha(value_counts=rows, value_domain=SCALE, level_of_measurement="ordinal")
        )

    draws = [alpha(counts[random.integers(len(counts), size=len(counts))]) for _ in range(RESAMPLES)]
    return [alpha(counts), *np.quantile(draws, [0.025, 0.975])]


def time_both(ratings: Values) -> tuple[float, float]:
    """Seconds for ours and for the loop, whose alpha and interval must be the same."""
    our_seconds, our_values = timed(lambda: ours(ratings), 1)
    loop_seconds, loop_values = timed(lambda: loop(ratings), 1)
    np.testing.assert_allclose(our_values, loop_values, rtol=0, atol=1e-12)
    return our_seconds, loop_seconds
