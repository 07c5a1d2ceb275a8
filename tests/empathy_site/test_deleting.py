from datetime import timedelta

import pytest
from django.apps import apps
from django.utils import timezone

from annotation.causes.consensus import accept
from annotation.causes.rounds import close_round
from annotation.models import Assignment, Event, Judgment, Rater, Study
from annotation.raters.managing import exclude
from annotation.studies import deleting, lifecycle
from generation.models import Job
from tests.crowds import CROWD, arrive, work
from tests.empathy_site.api.client import Api
from tests.factories import exported, finish, make_study, mark_all, raters_of, team_study


def rows():
    return {model: model._base_manager.count() for model in apps.get_models() if model is not Event}


def closed(study):
    lifecycle.close(study)
    return study


def test_an_owner_deletes_a_closed_crowd_study_by_its_name_and_nothing_else_goes(researcher, dataset):
    kept = finish(make_study(dataset, name="kept"))
    answers, before = exported(kept), rows()
    study = make_study(dataset, name="Pilot é", crowd=CROWD, checks={"attention": 0.2})
    work(rater := arrive(study, "p1"))
    exclude(rater.rater, "a private reason", "", "owner")
    Job.objects.create(project=study.project, kind="judge", spec={"study": study.pk}, state="done")

    def delete(typed):
        return researcher.post(f"/studies/{study.pk}/do/delete/", {"confirm": typed}, follow=True).text

    assert "Delete this study" not in researcher.get(study.get_absolute_url()).text
    assert "Close the study before" in delete(study.name)
    researcher.post(f"/studies/{study.pk}/do/pause/")
    later = make_study(
        dataset, launched=False, name="later", crowd=CROWD | {"keep_out": [closed(study).name]}
    )
    assert "kept out of “later”" in delete(study.name)
    later.delete()
    assert all("its judgments, type Pilot é" in delete(typed) for typed in ("", "kept", "pilot é"))
    assert "Deleted “Pilot é”" in delete(" Pilot e\u0301 ")
    assert (rows(), exported(kept), rater.get().status_code) == (before, answers, 401)
    log = researcher.get(f"/projects/{dataset.project_id}/log/").text
    assert ("the study Pilot é" in log, "a private reason" in log) == (True, False)
    assert "Pilot é, since deleted\nat " in log


def test_the_api_needs_an_owner_and_the_name(project):
    study = team_study(project, name="team")
    for rater in raters_of(study):
        mark_all(rater, 1)
    close_round(study, 1)
    assert accept(study.rounds.get(number=1), "unanimous", "owner") == 2
    path, owner = f"studies/{closed(study).pk}/", Api()
    assert Api(role="researcher").refusal("delete", f"{path}?confirm=team").startswith("403")
    assert owner.refusal("delete", path).endswith("type team.")
    owner("delete", f"{path}?confirm=team")
    assert [model._base_manager.count() for model in (Study, Rater, Assignment, Judgment)] == [0] * 4
    assert owner.refusal("delete", f"datasets/{study.dataset_id}/").endswith("type data.")


def test_a_deletion_that_was_cut_off_stays_hidden_and_is_finished_later(dataset, monkeypatch):
    rater, *_ = raters_of(study := closed(finish(make_study(dataset))))
    with monkeypatch.context() as cut, pytest.raises(ZeroDivisionError):
        cut.setattr(deleting, "in_turns", lambda *_: 1 / 0)
        deleting.remove(study)
    deleting.remove_abandoned_studies()
    assert (Study.objects.count(), Study._base_manager.count(), rater.get().status_code) == (0, 1, 401)
    Study._base_manager.update(created=timezone.now() - timedelta(days=2))
    deleting.remove_abandoned_studies()
    assert not Study._base_manager.exists()
