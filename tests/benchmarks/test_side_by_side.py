"""The benchmark's own parts, with no peer installed."""

import sqlite3
from contextlib import closing

import pytest

from benchmarks import alpha
from benchmarks.rater_cycle import Team
from benchmarks.side_by_side import Work, installations, started, table
from benchmarks.tools.ours import Ours


def test_a_run_is_checked_against_the_export_and_a_changed_answer_fails_it():
    with installations() as new:
        team = Team(started(new(Ours, 64)), each=3)
        assert min(team.measure()) > 0
        assert len(team.acknowledged) == 32 * (1 + 3) * 4
        team.verify()
        with closing(sqlite3.connect(team.tool.folder / "home" / "site.sqlite3")) as database, database:
            database.execute("""UPDATE annotation_judgment SET answer = replace(answer, 'cy":3', 'cy":2')""")
        with pytest.raises(RuntimeError, match=r"acknowledged 512 ratings, lacks [1-9]"):
            team.verify()


def test_the_table_has_medians_and_judges_each_ratio_in_its_own_direction():
    figures = {"Ours": [1, 2, 90], "Peer": [6, 5, 7]}
    works = [
        Work("time", "Peer", 3),
        Work("rate", "Peer", 2, more_is_better=True),
        Work("alone", "Absent", 2),
    ]
    lines = table(dict.fromkeys(works, figures), ["Ours", "Peer"]).splitlines()[2:]
    assert [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines] == [
        ["time", "2.00", "6.00", "Peer", "3.00", "3", "yes"],
        ["rate", "2.00", "6.00", "Peer", "0.33", "2", "NO"],
        ["alone", "2.00", "6.00", "", "", "", ""],
    ]


def test_alpha_and_its_interval_equal_a_loop_over_the_krippendorff_package():
    ratings = alpha.simulated_ratings(2004)  # several chunks of resamples, and an odd number of items
    assert alpha.ours(ratings) == pytest.approx(alpha.loop(ratings), abs=1e-12)
