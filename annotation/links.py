"""Full addresses, for links that leave the site."""

from urllib.parse import urlsplit

from django.conf import settings
from django.urls import reverse

from annotation.models import Study


def absolute(path: str) -> str:
    return f"{settings.EMPATHY_URL}{path}"


def links_are_local() -> bool:
    return urlsplit(settings.EMPATHY_URL).hostname in ("127.0.0.1", "localhost", "::1")


def crowd_link(study: Study) -> str:
    return absolute(reverse("crowd_entry", args=[study.crowd_token]))


def platform_link(study: Study) -> str:
    """With the place for a person's id. Prolific fills in its own placeholder."""
    crowd = study.spec.crowd
    if crowd is None or crowd.platform == "anonymous":
        return crowd_link(study)
    placeholder = "{{%PROLIFIC_PID%}}" if crowd.platform == "prolific" else "ID"
    return f"{crowd_link(study)}?{crowd.id_parameter}={placeholder}"
