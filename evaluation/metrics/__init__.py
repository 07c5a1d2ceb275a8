"""Automatic metrics. A new one is a module and an entry here."""

from evaluation.metrics.base import Metric
from evaluation.metrics.bleu import Bleu
from evaluation.metrics.distinct import Distinct

METRICS: dict[str, type[Metric]] = {metric.key: metric for metric in (Bleu, Distinct)}
