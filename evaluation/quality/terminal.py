from typing import Any

from annotation.raters.checks import ATTENTION, KNOWN_ANSWER
from evaluation.figures import MISSING, decimal, percent
from evaluation.terminal import text_table

HEADINGS = [
    "rater",
    "answered",
    "seconds",
    "attention",
    "known answers",
    "repeats",
    "identical",
    "position",
    "offset",
    "alpha without",
    "flags",
]


def quality_text(quality: dict[str, Any]) -> str:
    rows = (
        [
            row["rater"] + " (excluded)" * bool(row["exclusion"]),
            *(row["answered"], decimal(row["median_seconds"], 1)),
            *(
                f"{row[kind]['passed']}/{row[kind]['of']}" if row[kind]["of"] else MISSING
                for kind in (ATTENTION, KNOWN_ANSWER)
            ),
            *(percent(row["repeat_consistency"]), percent(row["identical"])),
            f"{percent(row['position']['share'])} {row['position']['name']}" if row["position"] else MISSING,
            *(
                decimal(row["offset"]),
                decimal(row["alpha_without"], 3),
                ", ".join(row["flags"]).replace(KNOWN_ANSWER, "known answers"),
            ),
        ]
        for row in quality["raters"]
    )
    title = f"Rater quality. Alpha on {quality['criterion']} is {decimal(quality['alpha'], 3)} with everyone."
    return "".join(f"\n\n{table}" for table in text_table(title, HEADINGS, rows))
