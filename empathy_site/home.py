"""The folder that holds a site's database, secret key and files."""

import os
import secrets
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit


def open_home() -> Path:
    home = Path(os.environ.get("EMPATHY_HOME") or "~/.empathy-site").expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SystemExit(f"EMPATHY_HOME: cannot use {home} as a folder: {error.strerror}.") from error
    return home


def secret_key(home: Path) -> str:
    path = home / "secret.key"
    if not path.exists():
        # Linking a finished file is atomic, so processes that start together agree on one whole key.
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text().strip()


def shared_storage(place: str) -> dict[str, Any]:
    """Django's settings for a folder, or for s3://bucket/prefix."""
    if "://" not in place:
        location = Path(place).expanduser().resolve()
        return {"BACKEND": "django.core.files.storage.FileSystemStorage", "OPTIONS": {"location": location}}
    if (url := urlsplit(place)).scheme != "s3" or not url.netloc or "@" in url.netloc:
        raise SystemExit("EMPATHY_STORAGE must be a folder or s3://bucket/prefix, with no key in it.")
    if find_spec("storages") is None:
        raise SystemExit('EMPATHY_STORAGE on S3 needs more. In the checkout, run: pip install ".[s3]"')
    options = {"bucket_name": url.netloc, "location": url.path.strip("/"), "max_memory_size": 2**24}
    return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
