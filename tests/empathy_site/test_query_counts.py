"""No page asks the database more often because there is more in it."""

import re

from django.contrib.auth.models import User
from django.core.cache import cache
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.projects import create_project, invite, site_owner
from annotation.studies import lifecycle
from evaluation.scoring.datasets import create_scoring_job
from evaluation.scoring.spec import ScoringSpec
from tests.crowds import CROWD, arrive
from tests.empathy_site.routes import routes
from tests.factories import corpus_rows, finish, make_dataset, make_study, run_job

MOST = 45
DRAWN = ("chart/", "charts/", "report/", "download/")  # left out, since they take seconds to draw


def filled(size):
    """A project with `size` times as many items, raters, members, studies and jobs."""
    project = create_project(f"Size {size}", site_owner())
    for n in range(size):
        dataset = make_dataset(project, corpus_rows(4 * size), f"data {n}")
        project.memberships.create(user=User.objects.create(username=f"{size}-{n}"), role="researcher")
        invite(project, "annotator", "owner")
        make_study(dataset, "cause", launched=False, name=f"draft {n}")
        job = run_job(create_scoring_job(dataset, ScoringSpec(metrics=["length"], selection={"seed": n})))
    studies = {}
    for protocol in ("ab", "rating", "cause"):
        study = make_study(dataset, protocol, raters=[f"r{n}" for n in range(2 * size)], crowd=CROWD)
        for n in range(size):
            arrive(study, f"p{n}")
        lifecycle.close(studies.setdefault(protocol, finish(study)))
    return {"projects": {"": project}, "datasets": {"": dataset}, "jobs": {"": job}, "studies": studies}


def queries(client, objects):
    counts = {}
    for route in (route for route in routes() if not route.endswith(DRAWN)):
        for kind, found in objects.get(route.split("/")[0], {}).items():
            rater = found.raters.first().pk if kind else 0
            path = re.sub(
                r"<[^>]+>",
                "1",
                route.replace("<int:pk>", str(found.pk)).replace("<int:rater_pk>", str(rater)),
            )
            cache.clear()
            with CaptureQueriesContext(connection) as made:
                status = client.get(f"/{path}").status_code
            counts |= {(route, kind): len(made)} if status == 200 else {}
    return counts


def test_no_page_makes_more_queries_for_more_data(researcher):
    small, large = queries(researcher, filled(1)), queries(researcher, filled(3))
    assert len(small) > 60 and large == small
    assert {page: count for page, count in large.items() if count > MOST} == {}
