import csv
from collections import defaultdict
from functools import partial
from statistics import fmean, stdev

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from evaluation.metrics.tokens import tokenize
from evaluation.scoring.datasets import create_scoring_job
from evaluation.scoring.seeds import group_by_method
from evaluation.scoring.spec import ScoringSpec
from evaluation.stats.correlation import spearman
from evaluation.stats.ngrams import bleu_counts, corpus_bleu
from evaluation.stats.ranking import Entry, difference, swap_p
from evaluation.stats.resampling import half_sums, resampled_sums
from tests.factories import AB, corpus_rows, exported, finish, make_dataset, make_study, run_job


def mean_draws(columns, resamples=300):
    return (resampled_sums(columns, resamples) / len(columns)).T


def of_lengths(project, lengths):
    """Systems whose responses have the given numbers of words."""
    rows = [
        [n, "Hi", *("so " * size for size in sizes)]
        for n, sizes in enumerate(zip(*lengths.values(), strict=True))
    ]
    return make_dataset(project, [["id", "context", *lengths], *rows])


def test_intervals_and_tests_of_means_are_scipys(project, as_json):
    random = np.random.default_rng(1)
    shared = random.integers(20, size=120)
    lengths = {
        name: shared + random.integers(top, size=120) for name, top in zip("ABC", (6, 7, 10), strict=True)
    }
    of_lengths(project, lengths)
    found = as_json("score", "--dataset", "data", "--metrics", "length")
    expected = stats.bootstrap([lengths["A"]], np.mean, method="percentile", rng=0).confidence_interval
    assert found["intervals"]["A"]["length"] == pytest.approx(expected, abs=0.15)
    for test in found["comparisons"]:
        paired = stats.ttest_rel(lengths[test["a"]], lengths[test["b"]])
        assert test["ci"] == pytest.approx(paired.confidence_interval(), abs=0.05)
        assert test["p"] == pytest.approx(paired.pvalue, rel=0.25, abs=0.002)
    adjusted = multipletests([test["p"] for test in found["comparisons"]], method="holm")[1]
    assert [test["p_adjusted"] for test in found["comparisons"]] == pytest.approx(adjusted)


def test_equal_systems_rarely_differ_and_few_items_get_no_test():
    random = np.random.default_rng(0)

    def p_value(items):
        a, b = mean_draws(random.exponential(size=(items, 1)) + random.exponential(size=(items, 2)))
        return difference(Entry(a), Entry(b), items).p

    assert 0.035 < fmean(p_value(25) < 0.05 for _ in range(1500)) < 0.065
    assert p_value(19) is None


def test_equal_systems_rarely_differ_in_a_bleu_that_rests_on_few_matches(public_data):
    rows = list(csv.DictReader((public_data / "ed_outputs_fu/responses_wide.csv").open(encoding="utf-8")))
    outputs = [[tokenize(row[name], "normalized") for name in ("DialoGPT", "StyEmp")] for row in rows]
    counts = bleu_counts(outputs, [[tokenize(row["reference"], "normalized")] for row in rows])
    random, bleu4, found = np.random.default_rng(0), partial(corpus_bleu, order=4), []
    for _ in range(600):
        mixed = np.array([random.permutation(pair) for pair in random.choice(counts, 50, replace=False)])
        a, b = map(Entry, bleu4(resampled_sums(mixed, 200)).T)
        guard = swap_p(bleu4, *half_sums(mixed, 200).swapaxes(0, 1))
        found.append([(difference(a, b, 50, least).p or 1) < 0.05 for least in (0, guard)])
    alone, guarded = np.mean(found, axis=0)
    assert guarded < 0.05 < 0.08 < alone


def test_the_swap_test_is_scipys_permutation_test():
    x, y = np.random.default_rng(0).exponential(size=(2, 12))
    expected = stats.permutation_test((x, y), lambda x, y: np.mean(x - y), permutation_type="samples").pvalue
    assert swap_p(lambda sums: sums, *half_sums(np.stack([x, y], 1), 20_000).T) == pytest.approx(
        expected, abs=0.01
    )


def test_methods_are_tested_over_seeds_as_well_as_items():
    random, grouped, single = np.random.default_rng(0), [], []
    for _ in range(500):
        runs = mean_draws(random.normal(size=(100, 6)) + random.normal(scale=0.4, size=6), 100)
        grouped.append(difference(Entry.of_runs(runs[:3]), Entry.of_runs(runs[3:]), 100).p < 0.05)
        single.append(difference(Entry(runs[0]), Entry(runs[3]), 100).p < 0.05)
    assert fmean(grouped) < 0.06
    assert fmean(single) > 0.5


def test_runs_are_grouped_only_if_nothing_but_the_seed_differs():
    run = {"method": "zero-shot", "model": "m", "temperature": 1, "seed": 1, "device": "cpu"}
    runs = {
        "hot-1": run,
        "hot-2": run | {"seed": 2, "device": "cuda"},
        "again": run,
        "cold": run | {"temperature": 0},
    }
    imported = ["ours_seed1", "ours (seed 2)", "ours", "gpt-3", "gpt-4", "linseed1", "linseed2"]
    groups = group_by_method([*runs, *imported], runs)
    assert {name: own for name, own in groups.items() if len(own) > 1} == {
        "hot (2 seeds)": ["hot-1", "hot-2"],
        "ours (2 seeds)": ["ours_seed1", "ours (seed 2)"],
    }
    assert len(groups) == 9


def test_the_page_groups_seeds_with_their_spread(researcher, project):
    lengths = {f"ours-seed{n}": [size + item % 3 for item in range(30)] for n, size in enumerate([3, 4, 8])}
    dataset = of_lengths(project, lengths | {"<b>base</b>": [0, 1, 2] * 10})
    methods = run_job(create_scoring_job(dataset, ScoringSpec(metrics=["length"]))).result["methods"]
    assert methods["systems"]["ours (3 seeds)"]["length"] == pytest.approx(6)
    assert methods["spread"]["ours (3 seeds)"]["length"] == pytest.approx(stdev([3, 4, 8]))
    assert methods["intervals"]["ours (3 seeds)"]["length"] == pytest.approx([0, 6 + 6.58], abs=0.02)
    assert methods["systems"]["<b>base</b>"]["empty"] == 10
    url = f"/datasets/{dataset.pk}/leaderboard/"
    assert "Group seeds" in researcher.get(url).text
    page = researcher.get(f"{url}?grouped").text
    assert ("±2.6" in page, "&lt;b&gt;base" in page, "<b>base" in page) == (True, True, False)


def test_an_unfinished_scoring_is_never_shown(researcher, dataset):
    job, url = create_scoring_job(dataset, ScoringSpec()), f"/datasets/{dataset.pk}/leaderboard/"
    assert all(words in researcher.get(url).text for words in ("No scores yet", "under way"))
    assert researcher.get(f"/jobs/{job.pk}/leaderboard/export/").status_code == 404
    run_job(job)
    dataset.systems.create(name="newcomer")
    assert "Not in this scoring: newcomer" in researcher.get(url).text


def test_a_value_leads_to_its_responses_in_order(researcher, project):
    job = run_job(
        create_scoring_job(
            of_lengths(project, {"A": range(25), "B": [1] * 25}), ScoringSpec(metrics=["length"])
        )
    )
    url = f"/jobs/{job.pk}/leaderboard/"

    def keys(query):
        return [item["key"] for item in researcher.get(f"{url}responses/?system=A&{query}").context["items"]]

    assert (keys("page=1")[:2], keys("order=lowest&page=3")) == (["24", "23"], ["20", "21", "22", "23", "24"])
    rows = csv.DictReader(researcher.get(f"{url}export/").getvalue().decode().splitlines())
    assert sorted(float(row["length"]) for row in rows if row["system"] == "A") == list(range(25))
    document = researcher.get(f"{url}export/?format=json").json()
    assert ("numpy" in document["provenance"]["libraries"], list(document["signatures"])) == (
        True,
        ["length"],
    )


def test_spearman_is_scipys_and_its_interval_covers():
    random, covered = np.random.default_rng(0), []
    truth = 6 / np.pi * np.arcsin(2 / 3 / 2)  # for a normal pair whose correlation is 2/3
    for _ in range(150):
        item = np.repeat(np.arange(60), 3)
        x, y = random.normal(size=60)[item] + random.normal(size=180) + random.normal(size=(2, 180))
        (found,) = spearman(item, [x], y)
        covered.append(found.ci[0] < truth < found.ci[1])
    assert fmean(covered) > 0.9
    tied, constant = spearman(item, [x.round(), x * 0], y)
    assert tied.value == pytest.approx(stats.spearmanr(x.round(), y).statistic)
    assert constant.value is None


@pytest.mark.parametrize("protocol", ["rating", "ab"])
def test_metrics_are_correlated_with_a_studys_judgments(researcher, project, as_json, protocol):
    def padding(item, system):
        return item % 5 + 2 * (system == "sysA")

    header, *rows = corpus_rows(30)
    rows = [
        [*row[:3], *(text + " so" * padding(n, name) for name, text in zip(header[3:], row[3:], strict=True))]
        for n, row in enumerate(rows)
    ]
    dataset = make_dataset(project, [header, *rows])
    study = finish(make_study(dataset, protocol, systems=["sysA", "sysB", "sysC"]))
    judged = defaultdict(list)
    for row in (row for row in exported(study) if row["criterion"] == "empathy"):
        item = int(row["item_id"][1:])
        if protocol == "rating":
            judged[item, row["system"], padding(item, row["system"])].append(row["score"])
            continue
        for a, b in [(row["system_a"], row["system_b"]), (row["system_b"], row["system_a"])]:
            judged[item, a, b, padding(item, a) - padding(item, b)].append(
                {a: 1, b: -1}.get(row["winner"], 0)
            )
    expected = stats.spearmanr([key[-1] for key in judged], list(map(fmean, judged.values()))).statistic

    (found,) = as_json("score", "--dataset", "data")["human"]
    empathy = found["criteria"][0]
    assert (empathy["criterion"], empathy["items"], empathy["n"]) == ("empathy", 30, 90)
    assert empathy["metrics"]["length"]["value"] == pytest.approx(expected)
    # Raters prefer sysA, whose longer replies have the lowest BLEU; the other two tie on it.
    assert (empathy["metrics"]["bleu2"]["pairs_ordered_alike"], empathy["metrics"]["bleu2"]["pairs"]) == (
        0,
        2,
    )
    assert f"{expected:.2f}" in researcher.get(f"/jobs/{dataset.jobs.get().pk}/leaderboard/human/").text


def test_too_few_items_are_named_once_and_not_in_every_cell(researcher, dataset, as_json):
    finish(make_study(dataset, systems=["sysA", "sysB", "sysC"]))
    as_json("score", "--dataset", "data")
    board = f"/jobs/{dataset.jobs.get().pk}/leaderboard/"
    assert researcher.get(board).text.count("fewer than 20 items") == 1
    assert researcher.get(f"{board}human/").text.count("fewer than 20 items") == len(AB)
