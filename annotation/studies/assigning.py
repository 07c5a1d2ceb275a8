"""Writing a rater's list of tasks."""

from collections.abc import Sequence

from django.db.models import Max

from annotation.bulk import as_json, insert_rows
from annotation.models import Assignment, Rater
from annotation.raters.checks import Entry, with_checks
from annotation.studies.spec import StudySpec

Seats = Sequence[tuple[int, int, list[int]]]  # unit id, seat, display order


def assign(rater: Rater, seats: Seats) -> None:
    """Adds them to the end of the rater's list."""
    _append(rater, [Entry(*seat) for seat in seats])


def begin(rater: Rater, spec: StudySpec, seats: Seats) -> None:
    """Gives a rater their whole list, with its checks, and puts them at the first step."""
    rater.step = spec.first_step
    _append(rater, with_checks(rater, spec, [Entry(*seat) for seat in seats]))


def recount_tasks(rater: Rater) -> None:
    """After tasks were removed from the end of their list."""
    rater.tasks = rater.assignments.aggregate(last=Max("number", default=0))["last"]
    rater.save(update_fields=["tasks"])


def _append(rater: Rater, entries: Sequence[Entry]) -> None:
    insert_rows(
        Assignment,
        ["rater_id", "number", "unit_id", "seat", "shown", "probe", "revision", "draft"],
        (
            (rater.pk, number, unit, seat, as_json(shown), probe, 0, "")
            for number, (unit, seat, shown, probe) in enumerate(entries, rater.tasks + 1)
        ),
    )
    rater.tasks += len(entries)
    rater.save(update_fields=["tasks", "step"])
