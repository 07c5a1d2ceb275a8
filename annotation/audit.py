"""The audit log."""

from collections.abc import Sequence

from annotation.models import Event, Project, Rater, Study

COMMAND_LINE = "the command line"


def record(actor: str, action: str, about: Project | Study | Rater, detail: str = "") -> None:
    rater = about if isinstance(about, Rater) else None
    study = rater.study if rater else about if isinstance(about, Study) else None
    project = study.project_id if study else about.pk
    Event.objects.create(
        project_id=project, study=study, rater=rater, actor=actor, action=action, detail=detail
    )


def record_export(actor: str, project: Project, name: str, columns: Sequence[str] = ()) -> None:
    record(actor, "exported", project, name + ", with platform ids" * ("platform_id" in columns))
