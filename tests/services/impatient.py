"""Settings for real workers that give up on each other sooner, and know the scripted generator."""

import os

from django.apps import AppConfig

from empathy_site.settings import *  # noqa: F403
from empathy_site.settings import INSTALLED_APPS

INSTALLED_APPS.append("tests.services.impatient.Impatient")


class Impatient(AppConfig):
    name = "tests.services"

    def ready(self):
        from datetime import timedelta

        from generation import devices
        from generation.jobs import states, tasks, workers
        from generation.methods.registry import METHODS
        from tests.generation.scripted import Scripted

        METHODS[Scripted.key] = Scripted
        states.STALE_AFTER = workers.STALE_AFTER = timedelta(seconds=5)
        tasks.SWEEP_SECONDS = 0.5
        devices.find_device = lambda: os.environ.get("CLAIMED_DEVICE", "cpu")
