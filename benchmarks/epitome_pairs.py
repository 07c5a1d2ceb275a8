"""Writes the Reddit pairs of EPITOME (Sharma et al. 2020) that show any empathy, as posts and replies."""

import csv
from argparse import ArgumentParser
from pathlib import Path

MECHANISMS = ["emotional-reactions", "interpretations", "explorations"]
COLUMNS = ["sp_id", "rp_id", "seeker_post", "response_post"]


def write_pairs(folder: Path, target: Path) -> Path:
    pairs: dict[tuple[str, str], dict[str, str]] = {}
    for mechanism in MECHANISMS:
        with (folder / f"{mechanism}-reddit.csv").open(newline="", encoding="utf-8") as source:
            pairs |= {
                (row["sp_id"], row["rp_id"]): row for row in csv.DictReader(source) if row["level"] != "0"
            }
    with target.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, COLUMNS, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(pairs[key] for key in sorted(pairs))
    return target


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="With the corpus's three CSV files.")
    parser.add_argument("target", type=Path)
    write_pairs(**vars(parser.parse_args()))
