from collections import Counter, defaultdict
from itertools import groupby, pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.errors import InputError
from annotation.models import Assignment, Response, Study
from annotation.studies import lifecycle
from annotation.studies.counterbalance import display_orders
from annotation.studies.drafting import save_draft
from tests.factories import STYLES, corpus_rows, make_dataset, make_study


def spread(counter, size):
    counts = [*counter.values(), *[0] * (size - len(counter))]
    return max(counts) - min(counts)


def shown(study):
    """(rater, item, systems as displayed), in each rater's order."""
    names = dict(Response.objects.values_list("pk", "system__name"))
    found = Assignment.objects.filter(unit__study=study).order_by("rater", "number")
    rows = found.values_list("rater__name", "unit__item__key", "shown")
    return [(rater, item, tuple(names[pk] for pk in order)) for rater, item, order in rows]


@given(st.integers(2, 6), st.integers(1, 7), st.integers(0, 5), st.integers(1, 50), st.randoms())
def test_positions_balance_within_each_rater_and_each_unit(size, seats, spare, units, random):
    holders = [random.sample(range(seats + spare), seats) for _ in range(units)]
    orders = display_orders(holders, size, Random(1))
    for system in range(size):
        by_rater = defaultdict(Counter)
        for raters, unit in zip(holders, orders, strict=True):
            assert spread(Counter(order.index(system) for order in unit), size) <= 1
            for rater, order in zip(raters, unit, strict=True):
                by_rater[rater][order.index(system)] += 1
        # An odd size uses two squares, each of which a rater may leave unfinished.
        assert all(spread(counts, size) <= 1 + (size % 2 and spare > 0) for counts in by_rater.values())


@pytest.mark.parametrize("size", [2, 3, 4, 5, 6])
def test_each_system_follows_each_other_equally_often(size):
    orders = display_orders([["rater"]] * (2 * size), size, Random(1))
    assert spread(Counter(pair for unit in orders for pair in pairwise(unit[0])), size * (size - 1)) == 0


def test_named_raters_get_equal_shares_and_varying_company(project):
    study = make_study(make_dataset(project, corpus_rows(40)), "rating", raters=list("abcdef"))
    teams = defaultdict(set)
    for rater, item, _ in shown(study):
        teams[item].add(rater)
    assert {len(team) for team in teams.values()} == {3}
    assert set(study.raters.values_list("tasks", flat=True)) == {20}
    assert len({frozenset(team) for team in teams.values()}) > 6


def test_ab_gives_all_pairs_each_balanced_within_each_rater(project):
    study = make_study(make_dataset(project, corpus_rows(10, 4)), systems=list(STYLES)[:4])
    counts = Counter((rater, order) for rater, _, order in shown(study))
    assert (len(counts), set(counts.values())) == (3 * 12, {5})


def test_a_baseline_meets_each_other_system_only(dataset):
    study = make_study(dataset, systems=["sysA", "sysB", "reference"], baseline="reference")
    assert {frozenset(order) - {"reference"} for *_, order in shown(study)} == {
        frozenset(["sysA"]),
        frozenset(["sysB"]),
    }


def test_the_replies_to_one_post_come_in_a_row(project):
    rows = [
        ["id", "post", "reference"],
        *([f"p{p}", "Text.", f"reply {r}"] for p in range(8) for r in range(3)),
    ]
    study = make_study(make_dataset(project, rows), "cause", raters=list("abcd"), raters_per_item=2)
    assert {len(list(run)) for _, run in groupby(shown(study), key=lambda task: task[:2])} == {3}


def test_the_seed_decides_the_whole_plan(dataset):
    first, second = (shown(make_study(dataset, name=name, items=4)) for name in "xy")
    assert first == second != shown(make_study(dataset, name="z", items=4, seed=2))


def test_defaults_fill_in_what_a_spec_leaves_out(dataset):
    criteria = ["fluency", {"key": "empathy", "high": 7}, {"key": "warmth"}]
    primary = {"a": "sysB", "b": "sysA", "criterion": "warmth"}
    spec = make_study(dataset, "rating", criteria=criteria, primary=primary, raters=["x", "y"]).spec
    assert [(c.name, c.high, bool(c.definition), len(c.examples)) for c in spec.criteria] == [
        ("Fluency", 5, True, 3),
        ("Empathy", 7, True, 0),
        ("Warmth", 5, False, 0),
    ]
    assert (spec.systems, spec.raters_per_item) == (["sysB", "sysA"], 2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"systems": ["sysA"]}, "at least two systems"),
        ({"systems": ["sysA", "nope"]}, "has no system “nope”"),
        ({"systems": ["sysA", "sysA"]}, "named twice"),
        ({"raters": ["r1"], "raters_per_item": 3}, "needs 3 different raters"),
        ({"items": 99}, "fewer than the 99"),
        ({"items": 0}, "items: Input should be greater"),
        ({"rater_per_item": 3}, "rater_per_item: unknown setting"),
        ({"protocol": "likert"}, "“likert” is not one of"),
        ({"protocol": "cause", "systems": ["sysA"]}, "a cause study has none"),
        ({"primary": {"a": "sysA", "b": "sysC", "criterion": "empathy"}}, "two of the study's systems"),
        ({"primary": {"a": "sysA", "b": "sysB", "criterion": "fluency"}}, "“fluency” is not one of"),
        ({"protocol": "rating", "criteria": [{"key": "x", "low": 5, "high": 1}]}, "2 to 11 points"),
    ],
)
def test_a_bad_spec_is_refused_with_its_cause(dataset, settings, message):
    with pytest.raises(InputError, match=message):
        make_study(dataset, **settings)
    assert not Study.objects.exists()


def test_a_launch_happens_once_and_freezes_the_design(dataset):
    study = make_study(dataset, launched=False)
    stale = Study.objects.get()
    lifecycle.launch(study)
    for attempt in (lifecycle.launch, lifecycle.delete_draft, lambda s: save_draft(dataset, s.spec, s)):
        with pytest.raises(InputError):
            attempt(stale)
    assert Assignment.objects.count() == study.seats == 18


def test_a_closed_study_stays_closed(dataset):
    lifecycle.close(study := make_study(dataset))
    with pytest.raises(InputError, match="is closed"):
        lifecycle.resume(study)
