"""Long writes that leave room for raters. SQLite has one writer, and PostgreSQL one log to sync."""

import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import islice

from django.db import connection
from django.utils import timezone

from annotation.models import Rater

AT_WORK_FOR = timedelta(seconds=30)  # after their last answer
SMALLER, PAUSE = 50, 3  # beside raters: how many times smaller a batch is, and longer than it the pause after


def _raters_at_work() -> bool:
    alone = not connection.in_atomic_block  # a pause must hold no lock
    return alone and Rater.objects.filter(last_seen__gt=timezone.now() - AT_WORK_FOR).exists()


def in_turns[Thing](things: Iterable[Thing], size: int) -> Iterator[list[Thing]]:
    """Batches to write in one transaction each. Beside raters they are small, and far apart."""
    rest = iter(things)
    while batch := list(islice(rest, size // SMALLER if (beside := _raters_at_work()) else size)):
        start = time.monotonic()
        yield batch
        time.sleep(beside * PAUSE * (time.monotonic() - start))
