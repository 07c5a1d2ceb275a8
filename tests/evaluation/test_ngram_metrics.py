import math
from statistics import fmean

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.bleu_score import SmoothingFunction, corpus_bleu, sentence_bleu

from evaluation.metrics.bleu import Bleu, SentenceBleu
from evaluation.metrics.distinct import Distinct, ResponseDistinct
from evaluation.metrics.length import Length
from evaluation.metrics.tokens import tokenize
from evaluation.stats.ngrams import distinct_counts
from evaluation.stats.resampling import estimate, resampled_sums
from tests.evaluation.measuring import cases_of, each, measure, values


def texts(shortest):
    return st.lists(st.sampled_from("abc"), min_size=shortest, max_size=9).map(" ".join)


def corpora(shortest=0):
    return st.lists(
        st.tuples(texts(shortest), st.lists(texts(1), min_size=1, max_size=3)), min_size=1, max_size=6
    )


def score(metric, outputs, references=None):
    return values(measure(metric, cases_of(outputs, references)))


@given(corpora())
def test_corpus_bleu_is_sacrebleu(corpus):
    outputs, references = zip(*corpus, strict=True)
    streams = [[own[n] if n < len(own) else None for own in references] for n in range(3)]
    for order in (2, 3, 4):
        peer = sacrebleu.BLEU(tokenize="none", smooth_method="none", max_ngram_order=order)
        expected = peer.corpus_score(outputs, streams).score
        assert score(Bleu(), outputs, references)[f"bleu{order}"] == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(corpora(shortest=4))  # NLTK counts an n-gram for an output too short to have one
def test_corpus_bleu_is_nltk(corpus):
    outputs, references = zip(*corpus, strict=True)
    split = [[text.split() for text in own] for own in references], [text.split() for text in outputs]
    expected = [100 * corpus_bleu(*split, weights=[1 / n] * n) for n in (2, 3, 4)]
    assert list(score(Bleu(), outputs, references).values()) == pytest.approx(expected, abs=1e-9)


@given(corpora(), st.integers(1, 4), st.integers(1, 4))
def test_sentence_bleu_is_nltk_in_both_forms(corpus, order, smoothing):
    def nltk(output, references):
        method = getattr(SmoothingFunction(), f"method{smoothing}")
        return 100 * sentence_bleu(
            [r.split() for r in references], output.split(), [1 / order] * order, method
        )

    measured = measure(SentenceBleu(order=order, smoothing=smoothing), cases_of(*zip(*corpus, strict=True)))
    averaged = [fmean(nltk(output, [one]) for one in references) for output, references in corpus]
    assert each(measured)["sentence_bleu"] == pytest.approx(averaged)
    assert each(measured)["sentence_bleu_all"] == pytest.approx([nltk(*pair) for pair in corpus])
    assert values(measured)["sentence_bleu"] == pytest.approx(fmean(averaged))


def test_an_empty_output_stays_in_the_corpus():
    references = [["i am so sorry to hear about that"], ["that sounds hard"]]
    measured = measure(Bleu(), cases_of(["i am so sorry to hear that", ""], references))
    assert values(measured)["bleu4"] == pytest.approx(47.4869, abs=5e-5)
    assert "like:sacrebleu" in measured.signature


def test_short_replies_have_no_four_grams():
    measured = measure(Bleu(), cases_of(["so sorry"], [["so sorry"]]))
    assert values(measured) == pytest.approx({"bleu2": 100, "bleu3": 0, "bleu4": 0})
    assert {"tokenize:normalized", "smooth:none", "scale:0-100"} <= set(measured.signature.split("|"))


def test_distinct_in_each_form():
    replies = ["i am sorry", "i am here", "i am sorry"]
    assert score(Distinct(), replies) == pytest.approx({"distinct1": 400 / 9, "distinct2": 50})
    assert score(Distinct(over="tokens"), replies)["distinct2"] == pytest.approx(100 / 3)
    assert list(score(ResponseDistinct(), replies).values()) == [100, 100]
    assert list(score(ResponseDistinct(over="tokens"), replies).values()) == pytest.approx([100, 200 / 3])
    assert math.isnan(score(Distinct(), ["hi"])["distinct2"])
    assert list(score(ResponseDistinct(), ["no no no", "", "hi"]).values()) == pytest.approx([400 / 9, 25])


@given(st.lists(texts(2), min_size=1, max_size=8))
def test_pooled_distinct_is_a_set_over_a_list(outputs):
    grams = [tuple(text.split()[n : n + 2]) for text in outputs for n in range(len(text.split()) - 1)]
    assert score(Distinct(), outputs)["distinct2"] == pytest.approx(100 * len(set(grams)) / len(grams))


def test_the_interval_of_pooled_distinct_covers_its_value_over_new_items():
    random, found = np.random.default_rng(0), []
    for _ in range(200):
        outputs = [[random.zipf(1.5, 10).astype(str).tolist()] for _ in range(80)]
        found.append(estimate(resampled_sums(distinct_counts(outputs, 1)[1][:, 0, 0], 300)))
    truth = fmean(one.value for one in found)
    assert 0.94 <= fmean(one.ci[0] <= truth <= one.ci[1] for one in found) < 1


def test_length_counts_tokens_and_averages_an_items_references():
    measured = measure(Length(), cases_of(["I'm here.", ""], [["a", "a b c"], ["a b c d"]]))
    assert (values(measured), values(measured, row=1)) == ({"length": 2}, {"length": 3})


@pytest.mark.parametrize(
    "spellings",
    [
        ["I'm sorry!", "i am sorry !", "i ' m sorry !", "I’m sorry!", "i 'm sorry!"],
        ["Don't, it's OK", "do n't , it 's ok", "don ' t , it ' s ok", "do not, it is ok"],
        ["I can't and won't", "i cannot and will not", "i ca n't and wo n't"],
        ["Mum's dog", "mum ' s dog"],
        ["Caf\u00e9", "cafe\u0301"],
    ],
)
def test_the_default_tokeniser_ignores_surface_form(spellings):
    assert len({tokenize(text, "normalized") for text in spellings}) == 1
