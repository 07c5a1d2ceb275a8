"""Where a site is: the folder with its database, secret key and files, and its address."""

import os
import re
import secrets
import stat
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from annotation.extras import install_command


def open_home() -> Path:
    home = Path(os.environ.get("EMPATHY_HOME") or "~/.empathy-site").expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SystemExit(f"EMPATHY_HOME: cannot use {home} as a folder: {error.strerror}.") from error
    return home


def public_url() -> str:
    """Without a closing slash, as a browser writes an origin."""
    given = os.environ.get("EMPATHY_URL", "").strip().rstrip("/").lower() or "http://127.0.0.1:8000"
    if not re.fullmatch(r"https?://([\w.\-]+|\[[0-9a-f:.]+\])(:\d{1,5})?", given):
        raise SystemExit("EMPATHY_URL must be an address with no path, such as https://study.example.org.")
    return given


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
        # Workers under other users can share a folder that was made for that. Its files get its own rights.
        mode = stat.S_IMODE(location.stat().st_mode) if os.path.isdir(location) else 0o700  # noqa: PTH112
        rights = {"directory_permissions_mode": mode, "file_permissions_mode": mode & 0o666}
        return {
            "BACKEND": "django.core.files.storage.FileSystemStorage",
            "OPTIONS": {"location": location, **rights},
        }
    if (url := urlsplit(place)).scheme != "s3" or not url.netloc or "@" in url.netloc:
        raise SystemExit("EMPATHY_STORAGE must be a folder or s3://bucket/prefix, with no key in it.")
    if find_spec("storages") is None:
        raise SystemExit(f"EMPATHY_STORAGE on S3 needs more. Run: {install_command('s3')}")
    options = {"bucket_name": url.netloc, "location": url.path.strip("/"), "max_memory_size": 2**24}
    return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
