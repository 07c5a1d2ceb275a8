"""What a researcher does to a launched study. Each step is logged, and returns what to tell them."""

from collections.abc import Collection

from annotation import audit
from annotation.access import OWNERS, WRITERS
from annotation.errors import InputError, counted, quoted
from annotation.models import Study
from annotation.models.projects import new_token
from annotation.names import require_typed
from annotation.offload import offload
from annotation.raters.steps import publish_consent
from annotation.studies import deleting, lifecycle
from annotation.studies.progress import progress_of

TRANSITIONS = {"pause": lifecycle.pause, "resume": lifecycle.resume, "close": lifecycle.close}


def launch(study: Study, actor: str) -> str:
    offload(lifecycle.launch, study)
    audit.record(actor, "launched", study)
    return (
        f"The study is open. {'Post its crowd link.' if study.spec.crowd else 'Send each rater their link.'}"
    )


def move(study: Study, transition: str, actor: str) -> None:
    TRANSITIONS[transition](study)
    audit.record(actor, f"{transition}d", study, str(progress_of([study])[study]))


def revoke_crowd_link(study: Study, actor: str) -> str:
    Study.objects.filter(pk=study.pk).update(crowd_token=new_token())
    audit.record(actor, "revoked the crowd link of", study)
    return "The old crowd link no longer works. People at work keep their own links."


def change_consent(study: Study, text: str, warning: str, actor: str) -> str:
    if not study.consent_forms.exists():
        raise InputError("Only a study that was launched with a consent form can get a new version of it.")
    version = publish_consent(study, text, warning).version
    audit.record(actor, "changed the consent form of", study, f"version {version}")
    return f"Version {version} is shown to everyone who has not agreed yet."


def may_delete(study: Study) -> Collection[str]:
    """The roles. An imported study's files still hold all that it does."""
    return WRITERS if study.imported or study.state == Study.State.DRAFT else OWNERS


def delete(study: Study, typed: str, actor: str) -> str:
    """A draft holds no judgment, so its name need not be typed."""
    project, name = study.project, study.name
    if study.state == Study.State.DRAFT:
        lifecycle.delete_draft(study)
        return f"Deleted the draft {quoted(name)}."
    deleting.require_deletable(study)
    require_typed(name, typed, "delete this study and its judgments")
    answers = counted(progress_of([study])[study].answers, "answer")
    offload(deleting.remove, study)
    audit.record(actor, "deleted", project, f"the study {name}, with {answers}")
    return f"Deleted {quoted(name)}, with {answers}. Backups and exports made earlier still hold them."
