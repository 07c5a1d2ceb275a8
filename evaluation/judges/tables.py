from collections.abc import Iterator

from annotation.documents import Json
from evaluation.figures import decimal, percent
from evaluation.tables import Grid, Names, estimated, grid, named

LOW_ALPHA, HOLLOW = 0.2, "; but the raters hardly agree, so that says little"


def _alt_test(test: Json) -> str:
    if test["passed"] is None:
        return f"undefined: {test['reason']}"
    return (
        f"{'passes' if test['passed'] else 'fails'}: {percent(test['winning_rate'])} of raters, ε "
        f"{test['epsilon']:g}"
    )


def judge_tables(criteria: list[Json], names: Names) -> Iterator[Grid]:
    def alpha(found: Json) -> str:
        return estimated(found["alpha"], found["ci"], found["reason"])

    ab = any(one["first_position"] is not None for one in criteria)
    yield from grid(
        "judge",
        "The judge beside the raters",
        [
            "Criterion",
            "α with a rater",
            "α among raters",
            "Same in both orders",
            *["Picks the first"] * ab,
            "Alternative-annotator test",
        ],
        (
            [
                *(named(one, names), alpha(one["with_people"]), alpha(one["among_people"])),
                *(
                    percent(one["order_consistency"]),
                    *[percent(one["first_position"])] * ab,
                    _alt_test(one["alt_test"])
                    + HOLLOW
                    * bool(one["alt_test"]["passed"] and (one["among_people"]["alpha"] or 0) < LOW_ALPHA),
                ),
            ]
            for one in criteria
        ),
        note=(
            "It passes if it is as close to the other raters as at least half of them are, less the "
            "allowance ε."
        ),
    )
    yield from grid(
        "powered",
        "Prediction-powered means",
        ["Criterion", "Of", "Raters alone", "Judge alone", "Prediction-powered", "λ"],
        (
            [
                *(named(one, names), mean["name"], estimated(mean["people"], mean["people_ci"])),
                *(
                    decimal(mean["judge"]),
                    estimated(mean["estimate"], mean["ci"], mean["reason"]),
                    decimal(mean["weight"]),
                ),
            ]
            for one in criteria
            for mean in one["means"]
        ),
        labels=2,
        note=(
            "These raters only. The judge's further items can narrow the raters' interval as far as it "
            "agrees with them; λ = 0 ignores it. Its bias does not enter. A pair's figure is its net "
            "preference."
        ),
    )
