"""The Celery app. The web process and the worker import it; commands run their jobs themselves."""

import sys
from json import JSONDecodeError

from celery import Celery
from django.conf import settings
from kombu.transport import filesystem

settings.BROKER_FOLDER.mkdir(exist_ok=True)
# A worker connects again, instead of ending, when the embedded broker's folder is gone or a message is torn.
filesystem.Transport.connection_errors += (FileNotFoundError, JSONDecodeError)

_path = list(sys.path)
app = Celery("empathy_site", include=["generation.jobs.tasks"])
sys.path[:] = _path  # Celery puts the current folder first, where a user may have an evaluation.py
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()  # for every thread, not only this one
