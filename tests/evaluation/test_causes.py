import krippendorff
import numpy as np
import pytest
from django.core.management import CommandError
from sklearn import metrics

from annotation.causes import consensus, rounds
from annotation.causes.pairs import load_pairs
from annotation.models import Judgment
from evaluation.causes import training
from evaluation.causes.examples import from_study
from evaluation.causes.jobs import create_training_job
from evaluation.stats.detection import Guesses, measure
from evaluation.stats.resampling import unit_weights
from evaluation.stats.unitizing import unitizing_alpha
from generation.causes.tagging import create_tagging_job, export_predictions
from tests.factories import (
    SENTENCES,
    make_dataset,
    make_study,
    mark_all,
    raters_of,
    run_job,
    team_study,
    write_csv,
)
from tests.feelings import mark_the_feelings, posts_with_one_cause


def test_unitizing_alpha_gives_the_example_of_krippendorff_2004():
    # Content Analysis, 2nd edition, p. 254: a continuum from 150 to 450, here moved to start at 0.
    c = unitizing_alpha([[[75, 145], [220, 250]], [[70, 150], [205, 225], [250, 270]]], 300)
    k = unitizing_alpha([[[30, 90], [150, 200]]] * 2, 300)
    assert (c.observed, c.expected, c.alpha) == pytest.approx((0.0144, 0.0532, 0.7286), abs=1e-4)
    assert (k.observed, k.expected, k.alpha) == pytest.approx((0, 0.0490, 1), abs=1e-4)


def test_unitizing_alpha_is_undefined_without_marks_and_allows_a_silent_annotator():
    assert unitizing_alpha([[], []], 10).reason == "nothing was marked"
    assert unitizing_alpha([[[0, 4]], []], 10).alpha < 0.1


@pytest.mark.parametrize("decimals", [0, 1, 6])
def test_detection_measures_match_scikit_learn_in_the_sample_and_its_resamples(decimals):
    random = np.random.default_rng(0)
    post, truth = random.integers(20, size=200), random.random(200) < 0.3
    score = (truth + random.normal(size=200)).round(decimals)
    for row, weights in zip(
        measure(Guesses(post, truth, score > 0.4, score), 20, 3), unit_weights(20, 3), strict=True
    ):
        expected = metrics.precision_recall_fscore_support(
            truth, score > 0.4, average="binary", sample_weight=weights[post]
        )
        assert row == pytest.approx(
            [*expected[:3], metrics.average_precision_score(truth, score, sample_weight=weights[post])]
        )


def test_each_round_has_its_own_agreement_before_consensus(project, researcher, as_json, command):
    study = team_study(
        project, posts=4, rounds=[{"kind": "shared", "posts": 2, "min_alpha": 0.9}, {"kind": "shared"}]
    )
    for rater, sentences in zip(raters_of(study), [(0,), (0, 1), (0,)], strict=True):
        mark_all(rater, *sentences)
    lead = f"/studies/{study.pk}/lead"
    researcher.post(f"{lead}/close/", {"round": 1})
    assert "requires an alpha of 0.9" in researcher.post(f"{lead}/open/", {"round": 2}, follow=True).text
    researcher.post(f"{lead}/open/", {"round": 2, "waiver": "we talked"})
    for rater in raters_of(study):
        mark_all(rater, 2)
    first = study.rounds.first()
    for pair in load_pairs(first.units.all()):
        consensus.decide(first, pair, "causes", [SENTENCES[0]], "lead", 0)

    one, two = as_json("analyze", "--study", study.name, "--rounds")["rounds"]
    grid = [[1, 0, 0] * 2, [1, 1, 0] * 2, [1, 0, 0] * 2]
    assert one["sentences"]["alpha"] == pytest.approx(
        krippendorff.alpha(grid, level_of_measurement="nominal")
    )
    assert one["sentences"]["pairs"][0]["kappa"] == pytest.approx(metrics.cohen_kappa_score(*grid[:2]))
    assert [(own["rater"], own["precision"], own["recall"]) for own in one["against_gold"]] == [
        ("a", 1, 1),
        ("b", 0.5, 1),
        ("c", 1, 1),
    ]
    assert one["spans"]["alpha"] < two["spans"]["alpha"] == two["sentences"]["alpha"] == 1
    assert "Against the gold" in command("analyze", "--study", study.name, "--rounds")
    page = researcher.get(study.get_absolute_url()).text
    assert "Round 2: 1.00" in page
    assert "by owner: we talked" in page


def test_doubled_posts_show_drift_and_assisted_answers_stay_out(project, as_json):
    study = team_study(project, posts=18, raters=["a", "b"], rounds=[{"kind": "split", "overlap": 1}])
    a, b = raters_of(study)
    mark_all(a, 0)
    mark_all(b, 0, count=10)
    mark_all(b, 1, count=5)
    mark_all(b, 2, assisted=True)
    result = as_json("analyze", "--study", study.name, "--rounds")
    (found,) = result["rounds"]
    assert [stretch["alpha"] == 1 for stretch in found["drift"]] == [True, True, False]
    assert (found["assisted"], found["sentences"]["items"], result["agreement"][0]["items"]) == (3, 15, 15)


def test_a_detector_learns_from_the_gold_set_and_tags_the_other_posts(project, researcher):
    rows = [
        [key, " ".join(sentences), "hugs", "test" if n % 8 == 0 else "train"]
        for n, (key, sentences, _) in enumerate(posts_with_one_cause(40))
    ]
    dataset = make_dataset(project, [["id", "post", "reference", "split"], *rows])
    study = make_study(
        dataset,
        "cause",
        raters=["a", "b"],
        rounds=[{"kind": "shared", "posts": 30}, {"kind": "split", "overlap": 0}],
    )
    mark_the_feelings(study)
    rounds.close_round(study, 1)
    consensus.accept(study.rounds.first(), "unanimous", "lead")
    trained_on = {post.key for post in from_study(study)}
    assert 20 < len(trained_on) < 30
    assert not dataset.items.filter(split="test", key__in=trained_on)

    job = run_job(create_training_job(study))
    f1 = {name: row["f1"]["value"] for name, row in job.result["held_out"].items()}
    assert (f1["detector"], f1["every_sentence"], f1["annotator"]) == (1, pytest.approx(0.4), 1)
    assert "One annotator against another" in researcher.get(job.get_absolute_url()).text

    run_job(create_tagging_job(dataset))
    tagged = list(export_predictions(dataset).rows)
    assert len(tagged) == 10
    assert all(
        row[3].count("<cause>") == row[3].count("<cause>I feel") == 1 and "model-labelled" in row[4]
        for row in tagged
    )
    researcher.post(f"/studies/{study.pk}/lead/open/", {"round": 2})
    researcher.post(f"/studies/{study.pk}/lead/suggest/", {"round": 2, "on": ""})
    rater = raters_of(study)[0]
    rater.put(task := rater.task(), {"spans": task["suggested"]})
    assert Judgment.objects.latest("pk").assisted
    rounds.close_round(study, 2)
    consensus.accept(study.rounds.last(), "single", "lead")
    assert len(list(export_predictions(dataset).rows)) == 9


def labelled_file(path, count):
    rows = [
        [key, "r", n, int(n == cause), text]
        for key, sentences, cause in posts_with_one_cause(count)
        for n, text in enumerate(sentences)
    ]
    return write_csv(path, [["item_id", "rater", "sentence", "cause", "text"], *rows])


def test_no_held_out_post_is_trained_on(project, as_json, tmp_path, monkeypatch):
    seen, train, split = [], training.train, training.folds

    def watched_folds(examples, count):
        for rest, held in split(examples, count):
            assert not {id(examples[n]) for n in held} & set(map(id, rest))
            seen.extend(held)
            yield rest, held

    monkeypatch.setattr(training, "folds", watched_folds)
    monkeypatch.setattr(training, "train", lambda examples: sizes.append(len(examples)) or train(examples))
    sizes = []
    as_json("train", "--method", "cause-detector", labelled_file(tmp_path / "a.csv", 20))
    assert (sorted(seen), sizes) == (list(range(20)), [16] * 5 + [20])
    assert project.detectors.get().classifier


def test_too_few_posts_are_refused(project, command, tmp_path):
    with pytest.raises(CommandError, match=r"needs 10 posts .* There are 9"):
        command("train", "--method", "cause-detector", labelled_file(tmp_path / "a.csv", 9))


def test_the_detector_beats_both_baselines_on_covidet(project, as_json, public_data):
    quality = as_json("train", "--method", "cause-detector", public_data / "covidet_ext/sentence_labels.csv")
    assert [
        round(quality["held_out"][name]["f1"]["value"], 2) for name in ("every_sentence", "annotator")
    ] == [0.46, 0.49]
    assert all(
        gain[name]["ci"][0] > 0
        for gain in quality["gain_over"].values()
        for name in ("f1", "average_precision")
    )
