"""The shortcuts that large studies take give the results of the long way."""

from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.causes import consensus, rounds
from annotation.causes.pairs import load_pairs
from annotation.corpus.selecting import select_items
from annotation.models import Study
from annotation.raters import seats
from annotation.raters.erasing import erase
from annotation.raters.leaving import withdraw
from annotation.studies import lifecycle, preview
from annotation.studies.exporting import export_study
from evaluation.analysis import refreshing
from evaluation.analysis.keeping import Keeper
from evaluation.analysis.loading import judgments_in
from evaluation.analysis.result import analyse
from evaluation.causes import summaries
from evaluation.quality import habits
from evaluation.stats.alpha import krippendorff_alpha
from evaluation.stats.basics import combine, distinct
from tests.crowds import CROWD, arrive
from tests.factories import answer_for, corpus_rows, make_dataset, make_study, raters_of

NUMBERS = st.one_of(st.integers(-40, 40), st.integers(-(2**60), 2**60))


@given(st.lists(NUMBERS) | st.lists(st.integers(-9, 9).map(float)) | st.lists(st.floats(allow_nan=False)))
def test_distinct_is_numpys_unique(numbers):
    for ours, theirs in zip(
        distinct(np.array(numbers)), np.unique(numbers, return_inverse=True), strict=True
    ):
        assert np.array_equal(ours, theirs)


@given(st.lists(st.tuples(*[st.integers(0, 3) | st.integers(0, 10**9)] * 3), min_size=1))
def test_combined_codes_number_the_sorted_combinations(rows):
    assert combine(*np.array(rows).T).tolist() == [sorted(set(rows)).index(row) for row in rows]


def test_lots_give_the_alpha_and_the_interval_of_single_items():
    random, unit = np.random.default_rng(1), np.repeat(np.arange(9000), 3)
    scores = np.clip(np.round(3 + random.normal(size=9000)[unit] + random.normal(size=len(unit))), 1, 5)
    lots, items = (krippendorff_alpha(scores, unit, unit, "ordinal", most_lots=n) for n in (3000, 9000))
    assert (lots.alpha, lots.items) == (pytest.approx(items.alpha), 9000)
    assert lots.ci == pytest.approx(items.ci, abs=0.05 * (items.ci[1] - items.ci[0]))


@pytest.mark.parametrize("protocol", ["rating", "cause"])
def test_a_large_study_is_previewed_on_the_start_of_its_draw(project, monkeypatch, protocol):
    study = make_study(make_dataset(project, corpus_rows(14)), protocol, launched=False, items=12)
    monkeypatch.setattr(preview, "PREVIEW_ITEMS", 3)
    shown = str(preview.preview_tasks(study))
    drawn = [study.dataset.items.get(pk=pk).context for pk in select_items(study.dataset, study.spec)]
    assert [text.splitlines()[0] in shown for text in drawn] == [True] * 3 + [False] * 9


def changes_to(study, random):
    """Takes a step of each kind that can alter results, and yields after each."""
    a, b, c = raters_of(study)
    for rater in (a, b, c):
        rater.answer(8)
        yield
    first = a.get("?number=1").json()["task"]
    assert (
        a.put(first, answer_for(a.protocol, first, random.randrange(99)) | {"revision": 1}).status_code == 200
    )
    yield
    if a.protocol == "cause":
        assert b.put(b.task(), {"split": 4}, "sentences/").status_code == 200
        yield
    b.put(b.task(), {"skip": "broken"})
    yield
    (stranger := arrive(study, "p1")).answer(3)
    yield
    seats.exclude(c.rater, "Careless")
    yield
    seats.reinstate(c.rater)
    yield
    withdraw(stranger.rater.pk, delete=True)
    yield
    for step in (lifecycle.pause, lifecycle.resume):
        step(study)
        yield
    erase(b.rater)
    a.answer()
    yield
    lifecycle.close(Study.objects.get(pk=study.pk))
    yield


def assert_as_if_read_anew(monkeypatch, module, read, study):
    kept = read(study)
    with monkeypatch.context() as patch:
        patch.setattr(module, "_keeper", Keeper())
        assert kept == read(study) != {}


def test_kept_marks_follow_decisions(project, monkeypatch):
    study = make_study(make_dataset(project, corpus_rows(3)), "cause", rounds=[{"kind": "shared"}])
    for rater in raters_of(study):
        rater.answer()
    rounds.close_round(study, 1)
    for seen, outcome in enumerate(["causes", "no_cause", "dropped"]):
        summaries.pair_summaries(study)
        pair = load_pairs(study.units.all())[0]
        consensus.decide(study.rounds.get(), pair, outcome, pair.sentences[:1], "lead", seen)
        assert any(summaries.pair_summaries(study)[pair.unit].gold) == (outcome == "causes")
        assert_as_if_read_anew(monkeypatch, summaries, summaries.pair_summaries, study)


@pytest.mark.parametrize("with_excluded", [False, True])
@pytest.mark.parametrize("protocol", ["ab", "rating", "cause"])
def test_kept_judgments_follow_every_kind_of_change(project, monkeypatch, protocol, with_excluded):
    dataset = make_dataset(project, corpus_rows(14))
    study = make_study(dataset, protocol, raters=["r9", "r10", "b"], raters_per_item=4, crowd=CROWD)
    whole = []

    def export(study, items=None, **options):
        whole.append(items is None)
        return export_study(study, items=items, **options)

    monkeypatch.setattr(refreshing, "LARGE", 0)
    monkeypatch.setattr(refreshing, "export_study", export)
    for _ in changes_to(study, Random(1)):
        anew = judgments_in("", export_study(study, with_excluded=with_excluded))
        assert analyse(refreshing.study_judgments(study, with_excluded)) == analyse(anew)
        assert_as_if_read_anew(monkeypatch, habits, habits.raters_habits, study)
        if protocol == "cause":
            assert_as_if_read_anew(monkeypatch, summaries, summaries.pair_summaries, study)
    assert whole.count(True) == 1 + with_excluded and len(whole) > 8


def test_pausing_and_closing_read_no_answer_again(project):
    study = make_study(make_dataset(project, corpus_rows(3)), "rating")
    raters_of(study)[0].answer()
    kept = refreshing.study_judgments(study)
    for step in (lifecycle.pause, lifecycle.resume, lifecycle.close):
        step(study)
        assert refreshing.study_judgments(study) is kept is not None
