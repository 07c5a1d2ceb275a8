"""The folder that holds a site's database, secret key and files."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path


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
