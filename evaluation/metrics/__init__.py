"""Automatic metrics. A new one is a module and an entry here."""

from evaluation.metrics.base import Metric
from evaluation.metrics.bertscore import BertScore
from evaluation.metrics.bleu import Bleu, SentenceBleu
from evaluation.metrics.classified import EmotionAccuracy, EpitomeLevels
from evaluation.metrics.distinct import Distinct, ResponseDistinct
from evaluation.metrics.length import Length
from evaluation.metrics.perplexity import Perplexity
from evaluation.metrics.reasoning import Reasoning
from evaluation.metrics.words import WordCategories

METRICS: dict[str, type[Metric]] = {
    metric.key: metric
    for metric in (
        *(Bleu, SentenceBleu, Distinct, ResponseDistinct, Length, WordCategories),
        *(BertScore, EmotionAccuracy, EpitomeLevels, Perplexity, Reasoning),
    )
}
DEFAULT_METRICS = [Bleu.key, Distinct.key, Length.key]
