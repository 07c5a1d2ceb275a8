"""Answers a study's tasks at random, straight into the database of the site in the environment.

Usage: python -m benchmarks.filling STUDY. Each rater's last few tasks stay open.
"""

import os
import sys
from random import Random

import django

LEFT_OPEN = 3


def fill(name: str) -> None:
    from django.db import connection, transaction
    from django.db.models import F
    from django.utils import timezone

    from annotation.bulk import as_json, insert_rows
    from annotation.models import Assignment, Judgment, Study
    from annotation.protocols import get_protocol
    from annotation.protocols.base import Screen
    from benchmarks.answering import ANSWERERS

    study, random = Study.objects.get(name=name), Random(1)
    spec, protocol = study.spec, get_protocol(study.spec.protocol)
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    tasks = Assignment.objects.filter(
        rater__study=study, revision=0, number__lte=F("rater__tasks") - LEFT_OPEN
    )
    rows = []
    for pk, context, shown, detail in tasks.values_list(
        "pk", "unit__item__context", "shown", "unit__detail"
    ).iterator():
        screen = Screen(context, shown, detail)
        body = ANSWERERS[spec.protocol](protocol.show(screen, "posts"), random)
        rows.append((pk, 1, as_json(protocol.parse(spec, screen, body)), 30, now, 1, False))
    random.shuffle(rows)  # as raters' answers arrive, in no order of items
    with transaction.atomic():
        columns = ["assignment_id", "revision", "answer", "seconds", "created", "guidelines", "assisted"]
        insert_rows(Judgment, columns, rows)
        Assignment.objects.filter(pk__in=tasks.values("pk")).update(revision=1)
        study.raters.update(changes=F("changes") + 1)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "empathy_site.settings"
    django.setup()
    fill(sys.argv[1])
