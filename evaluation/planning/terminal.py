from typing import Any

from evaluation.figures import percent
from evaluation.terminal import text_table

CURVE_STEP = 3  # of its points, in a terminal


def plan_text(plan: dict[str, Any]) -> str:
    asked, pilot = plan["question"], plan.get("pilot")
    variances = ", ".join(f"{name} {asked[name]:.3g}" for name in ("item", "rater", "noise"))
    source = f", from a pilot of {pilot['items']:,} items and {pilot['raters']:,} raters" if pilot else ""
    parts = [
        " ".join(plan["advice"]),
        f"For a difference of {asked['difference']:g}, at {asked['cost']:.2f} an answer. Variances: "
        f"{variances}{source}.",
    ]
    options = plan["designs"] + (
        [plan["current"] | {"name": f"Yours: {plan['current']['name']}"}] if plan["current"] else []
    )
    parts += text_table(
        "Designs. Expected figures hold if the difference is that large",
        ["design", "items", "raters", "answers", "expected", "cost", "expected", "power"],
        (
            [
                one["name"],
                *(f"{one[name]:,}" for name in ("items", "raters", "answers", "expected_answers")),
                *(f"{one[name]:,.2f}" for name in ("cost", "expected_cost")),
                percent(one["power"]),
            ]
            for one in options
        ),
    )
    parts += text_table(
        "Power by items",
        [],
        (
            [
                curve["name"],
                *(f"{p['items']:,}: {percent(p['power'])}" for p in curve["points"][::-CURVE_STEP][::-1]),
            ]
            for curve in plan["curves"]
        ),
    )
    return "\n\n".join(parts)
