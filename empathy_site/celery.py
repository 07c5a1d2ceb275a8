"""The Celery app. The web process and the worker import it; commands run their jobs themselves."""

from celery import Celery
from django.conf import settings

settings.BROKER_FOLDER.mkdir(exist_ok=True)

app = Celery("empathy_site", include=["generation.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()  # for every thread, not only this one
