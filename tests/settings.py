"""The site's settings, kept away from any real site's folder."""

import atexit
import os
import shutil
import tempfile

os.environ["EMPATHY_HOME"] = home = tempfile.mkdtemp(prefix="empathy-test-")
atexit.register(shutil.rmtree, home, ignore_errors=True)
for name in ("DATABASE_URL", "REDIS_URL", "EMPATHY_URL"):
    os.environ.pop(name, None)
if url := os.environ.get("EMPATHY_TEST_DATABASE_URL"):
    os.environ["DATABASE_URL"] = url

from empathy_site.settings import *  # noqa: E402, F403

OFFLOAD = False  # a helper process cannot see a test's transaction
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
