import json

import pytest
from django.core.management import CommandError

from annotation.raters import seats
from annotation.studies import lifecycle
from tests.evaluation.judgments import CHOICES, RATINGS, near, scores
from tests.factories import corpus_rows, finish, make_dataset, make_study, raters_of


def test_the_worked_comparison(analyze):
    result = analyze([RATINGS, *scores(A="545354 444253 534343", B="323343 343242 433441")])
    (found,) = result["comparisons"]
    assert [found[key] for key in ("difference", "t", "df", "p", "p_adjusted")] == near(
        [0.8333, 2.4398, 3.0841, 0.0902, 0.0902]
    )
    assert [*found["ci"], found["paired_t"]["t"], found["paired_t"]["p"]] == near(
        [-0.2371, 1.9038, 3.1009, 0.0268]
    )
    assert [found["d_z"], found["d_av"], found["d_pooled"], found["wilcoxon"]["p"]] == near(
        [1.2659, 1.1460, 1.1391, 0.0434]
    )
    assert (found["a"], found["verdict"], result["preferences"], result["most_supportive"]) == (
        "A",
        "none",
        [],
        None,
    )
    assert [(mean["mean"], mean["n"]) for mean in result["means"]] == [
        (near(70 / 18), 18),
        (near(55 / 18), 18),
    ]


def test_the_worked_comparison_with_a_gap(analyze):
    (found,) = analyze([RATINGS, *scores(A="545354 444253 53434.", B="323343 343242 433441")])["comparisons"]
    assert [found[key] for key in ("difference", "t", "df", "p")] == near([0.7778, 1.9637, 2.8055, 0.1507])


@pytest.mark.parametrize(("level", "alpha"), [("nominal", 0.0893), ("ordinal", 0.5911), ("interval", 0.5887)])
def test_the_worked_agreement(analyze, level, alpha):
    (found,) = analyze([RATINGS, *scores(A="545354 444253 534343")], "--level", level)["agreement"]
    assert (found["level"], found["pairs"][0]["raters"]) == (level, ["r0", "r1"])
    assert [found["alpha"], found["fleiss"]["kappa"], found["pairs"][0]["kappa"]] == near(
        [alpha, 0.0357, 0.0769]
    )


def test_the_worked_win_loss_tie_split_with_either_system_written_first(analyze):
    winners = ["A"] * 76 + ["B"] * 54 + ["tie"] * 20
    rows = [[n, f"r{n}", *("BA" if n % 2 else "AB"), "empathy", winner] for n, winner in enumerate(winners)]
    (found,) = analyze([CHOICES, *rows])["preferences"]
    assert [found[key] for key in ("a", "wins", "losses", "ties")] == ["A", 76, 54, 20]
    assert [found["difference"], found["sign_p"], *found["wilson_ci"]] == near(
        [0.1467, 0.0651, 0.4987, 0.6657]
    )


def test_no_majority_is_not_a_tie(analyze):
    votes = [["A", "A", "B"], ["tie", "tie", "A"], ["A", "B", "tie"], ["B", "B", "B"]]
    rows = [[i, r, "A", "B", "empathy", vote] for i, item in enumerate(votes) for r, vote in enumerate(item)]
    result = analyze([CHOICES, *rows])
    majority = result["preferences"][0]["majority"]
    assert [majority[key] for key in ("wins", "ties", "no_majority", "losses")] == [1, 1, 1, 1]
    assert result["agreement"][0]["disputed"][0] == {"item_id": "2", "disagreement": 1}


def test_the_interval_of_a_mean_stays_on_a_stated_scale(analyze):
    rows = [[*row, 1, 5] for row in scores(A="5554 3323")]
    assert analyze([[*RATINGS, "scale_min", "scale_max"], *rows])["means"][0]["ci"] == [1, 5]


def test_labels_take_their_order_from_the_scale(analyze):
    given = {"a": "low,mid,high,high,low,mid", "b": "low,high,high,mid,mid,mid"}
    rows = [
        RATINGS,
        *(
            [n, r, "S", "c", label]
            for r, labels in given.items()
            for n, label in enumerate(labels.split(","))
        ),
    ]
    with pytest.raises(CommandError, match=r"row 2: score “low” is not a number.*--scale"):
        analyze(rows)
    (found,) = analyze(rows, "--scale", "low,mid,high")["agreement"]
    assert [found["alpha"], found["pairs"][0]["weighted_kappa"]] == near([0.5890, 0.4])


def test_undefined_values_are_null_with_a_reason(analyze, command, tmp_path):
    result = analyze([RATINGS, *scores(A="4444 4444", B="4444 4444")])
    assert (result["agreement"][0]["alpha"], result["agreement"][0]["raw_agreement"]) == (None, 1)
    assert [result["comparisons"][0][key] for key in ("p", "d_z", "reason")] == [None, None, "no variation"]
    assert "undefined: no variation" in command("analyze", tmp_path / "judgments.csv")


def test_most_supportive_and_what_sets_winners_apart(analyze):
    # A wins items 0 and 1, B wins item 2, item 3 has no majority, and item 4 lacks a rater.
    picks = scores("most_supportive", A="11011 11001 1010.", B="00100 00110 0000.", C="00000 00000 0101.")
    empathy = scores(A="54333 54333 5433.", B="53533 53533 5353.", C="25333 25333 2533.")
    fluency = scores("fluency", A="44444 44444 4444.", B="34444 34444 3444.", C="44444 44444 4444.")
    found = analyze([RATINGS, *picks, *empathy, *fluency])["most_supportive"]
    assert (found["items"], found["with_majority"], found["incomplete"]) == (4, 3, 1)
    assert found["counts"] == {"A": 2, "B": 1, "C": 0}
    gap = found["winner_vs_others"][0]
    assert (gap["winner"], gap["others"]) == near(((5 + 4 + 5) / 3, (3.5 + 4 + 3) / 3))
    assert found["passed_over"] == {"top_score": 5, "responses": 2, "lower": {"fluency": 0.5}}
    assert found["comparisons"][0]["difference"] == near((1 + 2 / 3 - 1 / 3 + 0 + 1) / 5)


@pytest.mark.parametrize(
    ("a", "verdict", "words"),
    [
        (
            ["45" * 12, "54" * 12, "55" * 11 + "44", "44" * 11 + "55", "4455" * 6, "5544" * 6],
            "a",
            "A beats B on empathy",
        ),
        (
            ["55" * 11 + "44", "34" * 12, "3333" * 5 + "3443"],
            "these_raters",
            "These three raters prefer A to B",
        ),
        (["24" * 12, "2244" * 6, "42" * 11 + "44"], "inconclusive", "Inconclusive on empathy"),
        (["45" * 12], "none", "one rater cannot show"),
        (["45" * 9, "55" * 9], "none", "below 20 items; on 18 items"),
    ],
)
def test_the_sentence_claims_no_more_than_the_design_allows(analyze, a, verdict, words):
    rows = scores(A=" ".join(a), B=" ".join("3" * len(group) for group in a))
    (found,) = analyze([RATINGS, *rows])["comparisons"]
    assert found["verdict"] == verdict
    assert words in found["conclusion"]


def test_a_position_habit_is_found(analyze):
    rows = [
        [i, r, "A", "B", "c", "tie" if (i + r) % 7 == 0 else "AB"[i % 2], i % 2]
        for i in range(30)
        for r in range(4)
    ]
    result = analyze([[*CHOICES, "position"], *rows])
    assert result["position_bias"][0]["p"] < 0.001
    assert result["preferences"][0]["p"] > 0.5


def test_typing_habits_and_row_order_change_nothing(analyze):
    rows = scores(A="545354 444253 534343", B="323343 343242 433441")
    typed = [
        [f" {i}", r.upper() if i % 2 else r, s.lower() if i else s, c, f"{v},0"] for i, r, s, c, v in rows
    ]
    shuffled = [typed[0], typed[6], typed[12], typed[18], *typed[::-1]]
    assert analyze([["Item ID", "Annotator", "Model", "CRITERION", "Score"], *shuffled]) == analyze(
        [RATINGS, *rows]
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["item_id", "rater"], [1, "r"]], "no column for score"),
        ([RATINGS, [1, "", "A", "c", 3]], "row 2: rater is empty"),
        ([RATINGS, [1, "r", "A", "c", "1,234"]], "row 2: score “1,234” could have"),
        ([RATINGS, [1, "r", "A", "c", "inf"]], "row 2: score “inf” is beyond"),
        ([RATINGS, [1, "r", "A", "c", ""]], "has no judgments"),
        ([RATINGS, [1, "r", "A", "c", 3], [1, "r", "A", "c", 4]], "row 3: .*differently in row 2"),
        ([RATINGS, *scores("most_supportive", A="1", B="1")], "row 3: .*more than one most_supportive"),
        ([RATINGS, *scores("Most Supportive", A="2")], "row 2: most_supportive must be 1"),
        ([CHOICES, [1, "r", "X", "Y", "c", "Z"]], "row 2: winner “Z” is not one of"),
        ([CHOICES, [1, "r", "X", "X", "c", "X"]], "row 2: winner needs two different systems"),
        ([["item_id", "rater", "sentence", "cause"], [1, "r", 0, 2]], "row 2: cause “2” is neither 0 nor 1"),
    ],
)
def test_a_bad_table_names_its_file_row_and_cause(analyze, rows, message):
    with pytest.raises(CommandError, match=f"judgments.csv.*{message}"):
        analyze(rows)


@pytest.mark.parametrize("protocol", ["ab", "rating", "cause"])
def test_a_study_its_exports_and_its_dashboard_give_the_same_numbers(
    project, researcher, as_json, command, tmp_path, protocol
):
    design = {
        "systems": ["sysC", "sysA", "sysB"],
        "primary": {"a": "sysB", "b": "sysA", "criterion": "empathy"},
    }
    study = make_study(
        make_dataset(project, corpus_rows(9)),
        protocol,
        raters=["-r", "007", "x", "y"],
        **({} if protocol == "cause" else design),
    )
    seats.exclude(finish(study).raters.get(name="y"), "test")
    lifecycle.close(study)
    expected = as_json("analyze", "--study", study.name)
    assert expected["raters"] == ["-r", "007", "x"]
    primary = [(c["a"], c["b"]) for c in expected["comparisons"] + expected["preferences"] if c["primary"]]
    assert primary == [("sysB", "sysA")] * (protocol != "cause")
    assert researcher.get(f"/studies/{study.pk}/results.json").json() == expected
    for name, options in [("a.csv", []), ("a.jsonl", ["--all"]), ("a.xlsx", [])]:
        command("export", study.name, "--output", tmp_path / name, *options)
        assert as_json("analyze", tmp_path / name) == expected


def test_a_running_study_gives_estimates_but_no_verdict(project, as_json):
    study = make_study(make_dataset(project, corpus_rows(30)), raters=list("abcdef"), raters_per_item=6)
    assert as_json("analyze", "--study", study.name)["agreement"] == []
    for rater in raters_of(study):
        rater.answer(29)
    running = as_json("analyze", "--study", study.name)["preferences"][0]
    assert (running["verdict"], running["difference"] > 0.5) == ("none", True)
    assert as_json("analyze", "--study", finish(study).name)["preferences"][0]["verdict"] == "a"


def test_published_alpha_of_reprohum(as_json, public_data):
    (found,) = as_json("analyze", public_data / "reprohum_fluency_likert/results.csv")["agreement"]
    assert (found["level"], found["alpha"], found["pairs"][0]["alpha"]) == (
        "ordinal",
        near(0.5489),
        near(0.5187),
    )


def test_published_kappas_of_pandalm(analyze, public_data):
    rows = [
        [record["idx"], n, *pair, "quality", ["tie", *pair][record[f"annotator{n}"]]]
        for record in json.loads((public_data / "pandalm_ab_ties/testset-v1.json").read_text())
        for pair in [record["cmp_key"].split("_")]
        for n in (1, 2, 3)
    ]
    result = analyze([CHOICES, *rows])
    (found,) = result["agreement"]
    assert [found["alpha"], *(pair["kappa"] for pair in found["pairs"])] == near(
        [0.8642, 0.8520, 0.8789, 0.8617]
    )
    totals = [
        sum(pair["majority"][key] for pair in result["preferences"]) for key in ("ties", "wins", "losses")
    ]
    assert totals == [105, 422, 472]


def test_alpha_of_covidet(as_json, public_data):
    (found,) = as_json("analyze", public_data / "covidet_ext/sentence_labels.csv", "--map", "rater=slot")[
        "agreement"
    ]
    assert [found["alpha"], found["pairs"][0]["kappa"]] == near([0.2681, 0.2712])
    assert found["positive_agreement"] == near(2 * 449 / (2 * 449 + 944))
