"""The link that lets anyone read a study's report."""

from django.urls import reverse

from annotation import audit
from annotation.links import absolute
from annotation.models import Study
from annotation.models.projects import new_token


def share(study: Study, on: bool, actor: str) -> str:
    Study.objects.filter(pk=study.pk).update(share_token=new_token() if on else None)
    audit.record(actor, "shared the report of" if on else "revoked the report link of", study)
    return "Anyone with the link can read the report." if on else "The link no longer works."


def report_link(study: Study) -> str | None:
    return absolute(reverse("shared_report", args=[study.share_token])) if study.share_token else None
