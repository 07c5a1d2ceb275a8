"""Writing a rater's list of tasks."""

from annotation.bulk import as_json, insert_rows
from annotation.models import Assignment, Rater


def assign(rater: Rater, seats: list[tuple[int, int, list[int]]]) -> None:
    """Add (unit id, seat, display order) to the end of the rater's list."""
    insert_rows(
        Assignment,
        ["rater_id", "number", "unit_id", "seat", "shown", "revision", "draft"],
        (
            (rater.pk, number, unit, seat, as_json(shown), 0, "")
            for number, (unit, seat, shown) in enumerate(seats, rater.tasks + 1)
        ),
    )
    rater.tasks += len(seats)
    rater.save(update_fields=["tasks"])
