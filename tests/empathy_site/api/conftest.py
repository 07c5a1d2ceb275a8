import json

import pytest

from annotation.causes import rounds
from annotation.corpus.filters import Selection
from annotation.corpus.selecting import save_sample
from annotation.projects import invite
from annotation.studies import lifecycle
from empathy_site.api import document
from evaluation.scoring.datasets import create_scoring_job
from evaluation.scoring.spec import ScoringSpec
from generation.models import Bundle, TrainedModel
from tests.crowds import CROWD, PERSON, arrive
from tests.empathy_site.api.client import Api
from tests.factories import finish, make_dataset, make_study, mark_all, raters_of, run_job


@pytest.fixture
def api(project):
    return Api()


@pytest.fixture(scope="session")
def openapi():
    return json.loads(document._generate())


@pytest.fixture
def objects(project, dataset, prolific):
    """One of each kind, by the first part of its address."""
    study = make_study(dataset, "rating", raters=["a", "b"], crowd=CROWD)
    arrive(study, PERSON)
    lifecycle.close(finish(study))
    posts = make_dataset(
        project, [["id", "post", "reference"], ["p", "I moved in May. Nobody calls.", "Oh"]], "posts"
    )
    team = make_study(posts, "cause", raters=["a", "b"], rounds=[{"kind": "shared"}])
    for rater in raters_of(team):
        mark_all(rater, 0)
    rounds.close_round(team, 1)
    scoring = run_job(create_scoring_job(dataset, ScoringSpec()))
    trained = project.jobs.create(kind="t5", spec={}, state="done")
    response = dataset.systems.last().responses.first()
    return {
        "projects": project,
        "members": project.memberships.first(),
        "invitations": invite(project, "researcher", "owner"),
        "events": project.events.first(),
        "datasets": dataset,
        "samples": save_sample(dataset, "all", Selection()),
        "items": response.item,
        "systems": response.system,
        "responses": response,
        "figure-tags": response.figure_tags.create(start=0, end=1, figure="idiom", detected=True),
        "studies": study,
        "raters": study.raters.first(),
        "rounds": team.rounds.get(),
        "pairs": team.units.get(),
        "pay": study,
        "jobs": scoring,
        "models": TrainedModel.objects.create(job=trained, task="t5", bundle=Bundle.objects.get(job=scoring)),
    }
