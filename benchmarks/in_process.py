"""Importing this sets Django up on an empty, temporary site."""

import os

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()
