"""What a researcher does to a launched study. Each step is logged, and returns what to tell them."""

from annotation import audit
from annotation.errors import InputError
from annotation.models import Study
from annotation.models.projects import new_token
from annotation.offload import offload
from annotation.raters.steps import publish_consent
from annotation.studies import lifecycle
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
    done = progress_of([study])[study]
    audit.record(actor, f"{transition}d", study, f"at {done.answers:,} of {done.seats:,} answers")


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


def delete(study: Study, actor: str) -> None:
    """A draft, or an imported study, whose files hold all that it does."""
    if not study.imported:
        return lifecycle.delete_draft(study)
    project, name = study.project, study.name
    offload(lifecycle.delete_imported, study)
    return audit.record(actor, "deleted", project, f"the imported study {name}")
