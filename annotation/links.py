"""Full addresses, for links that leave the site."""

from django.conf import settings
from django.urls import reverse

from annotation.models import Study


def absolute(path: str) -> str:
    return f"{settings.EMPATHY_URL}{path}"


def crowd_link(study: Study) -> str:
    return absolute(reverse("crowd_entry", args=[study.crowd_token]))
