"""The default test: a mean whose uncertainty counts both the items and the raters as samples."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evaluation.stats.basics import (
    NEGLIGIBLE,
    Codes,
    Interval,
    Values,
    combine,
    group_means,
    sample_variance,
    t_interval,
    t_p_value,
)

FEW_RATERS_DF = 4.5
ONE_RATER = "only one rater"


@dataclass(frozen=True)
class Crossed:
    estimate: float | None
    items: int
    raters: int
    judgments: int
    ci: Interval | None = None
    t: float | None = None
    df: float | None = None
    p: float | None = None
    rater_df: float | None = None
    rater_variance: float | None = None
    reason: str | None = None
    error: float | None = None
    within_item: float = 0.0  # the variance of one item's values; 0 if no item has two
    within_rater: float = 0.0

    def tested(self, variance: float, df: float, **parts: float) -> Crossed:
        """With the test that this variance of the estimate gives."""
        assert self.estimate is not None
        t = self.estimate / (error := variance**0.5)
        found = {"ci": t_interval(self.estimate, error, df), "t": t, "df": float(df), "p": t_p_value(t, df)}
        return replace(self, error=error, **found, **parts)  # type: ignore[arg-type]

    def interval(self, level: float) -> Interval | None:
        if self.estimate is None or self.error is None or self.df is None:
            return None
        return t_interval(self.estimate, self.error, self.df, level)

    @property
    def p_in_family(self) -> float | None:
        """The p to correct for multiple tests.

        With few raters the far tail of the usual df is too light: three raters gave up to 13% familywise
        error over 18 tests in simulation. There the raters' own df is used.
        """
        if self.t is None or self.df is None or self.rater_df is None:
            return self.p
        return t_p_value(self.t, capped_df(self.df, self.rater_df))


def capped_df(df: Any, rater_df: float) -> Any:
    return df if rater_df >= FEW_RATERS_DF else np.minimum(df, rater_df)


def cautious_df(variance: Any, by_items: Any, items: float, by_raters: Any, rater_df: float) -> Any:
    """Satterthwaite's, from the estimate's variance, and what the items and the raters alone make of it."""
    spread = by_items**2 / (items - 1) + by_raters**2 / rater_df
    return np.maximum(min(rater_df, items - 1), variance**2 / spread)


def crossed_test(values: Values, item: Codes, rater: Codes) -> Crossed:
    """Test the mean of item means against 0, given at most one value per item and rater.

    The rater variance is Henderson's moment estimate; the df is a cautious Satterthwaite form.
    """
    n = len(values)
    if n == 0:
        return Crossed(None, 0, 0, 0, reason="no judgments")
    item, rater = combine(item), combine(rater)
    per_item, per_rater = np.bincount(item), np.bincount(rater)
    items, raters = len(per_item), len(per_rater)
    item_means = group_means(item, values)
    estimate = float(item_means.mean())
    if items < 2 or raters < 2:
        return Crossed(estimate, items, raters, n, reason="only one item" if items < 2 else ONE_RATER)

    item_part = sample_variance(item_means) / items
    weights = 1 / (items * per_item[item])
    weight_by_judgment = float(np.sum(weights**2))
    weight_by_rater = float(np.sum(np.bincount(rater, weights) ** 2))
    rater_df = 1 / weight_by_rater - 1
    rater_variance = rater_part = within_rater = 0.0
    within_item = float(np.sum((values - item_means[item]) ** 2) / (n - items)) if n > items else 0.0
    if n > raters:
        total = np.sum((values - values.mean()) ** 2)
        within_rater = float(np.sum((values - group_means(rater, values)[rater]) ** 2) / (n - raters))
        a, b = np.sum(per_item**2), np.sum(per_rater**2)
        excess = n * total - within_rater * (n**2 - a) - within_item * (a - n)
        rater_variance = max(0.0, float(excess / (n**2 - a - b + n)))
        rater_part = rater_variance * items * (weight_by_rater - weight_by_judgment) / (items - 1)

    variance = item_part + rater_part
    if variance <= NEGLIGIBLE * float(np.mean(values**2)):
        return Crossed(estimate, items, raters, n, reason="no variation")
    df = float(items - 1)
    if n > raters:
        df = cautious_df(variance, item_part, items, rater_part + within_rater * weight_by_judgment, rater_df)
    parts = {"rater_variance": rater_variance, "within_item": within_item, "within_rater": within_rater}
    return Crossed(estimate, items, raters, n).tested(variance, df, rater_df=rater_df, **parts)
