"""What is wrong with this installation, and what to do. It changes no data, and asks no outside host."""

import os
import shlex
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from django.conf import settings
from django.core.files.base import ContentFile
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from annotation.errors import InputError, counted, listed
from annotation.extras import install_command
from annotation.links import links_are_local
from annotation.management.schema import is_behind
from annotation.models.projects import new_token
from generation import devices, storage
from generation.jobs.execution import MODELS_EXTRA
from generation.jobs.redaction import redacted
from generation.jobs.workers import live_workers, missing_worker, served_queues
from generation.models import Job, TrainedModel

GB = 10**9
FULL, LOW = GB // 10, 2 * GB


@dataclass(frozen=True)
class Finding:
    check: str  # what it is about
    level: Literal["ok", "note", "problem"]
    found: str
    advice: str = ""


def examine() -> list[Finding]:
    database = _database()
    finders: list[Callable[[], Iterator[Finding]]] = [_broker, _devices, _disk, _files, _libraries, _address]
    if database.level == "ok":
        finders += [_workers, _trained_models]
    order = ["database", "broker", "workers", "devices", "disk", "files", "models", "address"]
    findings = [database, *(finding for finder in finders for finding in finder())]
    return sorted(findings, key=lambda finding: order.index(finding.check))


def _cause(error: Exception) -> str:
    return redacted(str(error).strip().partition("\n")[0]).rstrip(".") + "."


def _database() -> Finding:
    embedded = connection.vendor == "sqlite"
    name = f"{connection.display_name}, {connection.settings_dict['NAME']}"
    if embedded and not connection.is_in_memory_db() and not Path(connection.settings_dict["NAME"]).exists():  # type: ignore[attr-defined]
        advice = "`empathy-site serve` makes one. If you expected a site here, check EMPATHY_HOME."
        return Finding("database", "note", f"There is none yet in {settings.EMPATHY_HOME}.", advice)
    restore = "Restore the last backup into an empty EMPATHY_HOME."
    try:
        behind = is_behind(MigrationExecutor(connection))
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA quick_check(1)" if embedded else "SHOW fsync")
            (state,) = cursor.fetchone()
    except InputError as error:
        found, _, advice = str(error).partition(" Nothing was changed. ")
        return Finding("database", "problem", found, advice)
    except DatabaseError as error:
        advice = f"If the disk has room, the file is damaged. {restore}"
        return Finding(
            "database",
            "problem",
            _cause(error),
            advice if embedded else "Start PostgreSQL, and check DATABASE_URL.",
        )
    if embedded and state != "ok":
        return Finding("database", "problem", f"{name} is damaged.", restore)
    if state == "off":
        found = "PostgreSQL runs without fsync, so a power cut can lose saved answers."
        return Finding("database", "problem", found, "Set fsync = on in postgresql.conf.")
    if behind:
        advice = "The next command that uses it brings it up to date."
        return Finding("database", "note", f"{name} is empty, or from an earlier release.", advice)
    return Finding("database", "ok", f"{name}.")


def _broker() -> Iterator[Finding]:
    import redis

    if (url := settings.CELERY_BROKER_URL).startswith("filesystem"):
        yield Finding("broker", "ok", f"The folder {settings.BROKER_FOLDER}.")
        return
    try:
        with redis.Redis.from_url(url, socket_connect_timeout=2, socket_timeout=2) as client:
            client.ping()
        yield Finding("broker", "ok", "Redis answers.")
    except (redis.RedisError, ValueError) as error:
        advice = "Start Redis, and check REDIS_URL. Until then raters can work, and jobs wait."
        yield Finding("broker", "problem", _cause(error), advice)


def _workers() -> Iterator[Finding]:
    served = served_queues()
    for worker in live_workers():
        yield Finding(
            "workers", "ok", f"{worker.name} on {worker.device} takes {' and '.join(worker.queues)}."
        )
    for queue in sorted(set(Job.Queue.values) - served):
        waiting = Job.objects.filter(state=Job.State.QUEUED, queue=queue, parent=None)
        if job := waiting.first():
            found = f"The {queue} queue has {counted(waiting.count(), 'job')} and no worker."
            yield Finding("workers", "problem", found, missing_worker(job, served))
        elif queue == Job.Queue.CPU:
            advice = (
                "Pages' jobs and planned looks need one. `empathy-site serve` or `empathy-site worker` "
                "starts it."
            )
            yield Finding("workers", "note", "None takes the cpu queue.", advice)


def _devices() -> Iterator[Finding]:
    device = devices.find_device()
    if device == "cpu" and shutil.which("nvidia-smi") and find_spec("torch"):
        advice = "If it has a GPU, check the driver with nvidia-smi, and install a CUDA build of torch."
        yield Finding("devices", "note", "This machine has NVIDIA's tools, but torch finds no GPU.", advice)
    else:
        yield Finding(
            "devices",
            "ok",
            f"Models run on {device.upper()} here. It has {counted(os.cpu_count() or 1, 'core')}.",
        )


def _disk() -> Iterator[Finding]:
    places = [settings.EMPATHY_HOME, Path(tempfile.gettempdir()), _hub_folder()]
    seen = set()
    for place in (next(part for part in [one, *one.parents] if part.exists()) for one in places):
        if (disk := place.stat().st_dev) in seen:
            continue
        seen.add(disk)
        free = shutil.disk_usage(place).free
        advice = "Free some. On a full disk answers wait on raters' devices, and jobs fail." * (free < LOW)
        level: Literal["ok", "note", "problem"] = "problem" if free < FULL else "note" if advice else "ok"
        yield Finding("disk", level, f"{free / GB:,.1f} GB free for {place}.", advice)


def _files() -> Iterator[Finding]:
    home = settings.EMPATHY_HOME
    if home.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        advice = f"Run: chmod -R go= {shlex.quote(str(home))}"
        yield Finding("files", "problem", f"Other users of this machine can look into {home}.", advice)
    try:
        storage.shared().delete(storage.shared().save(f"doctor-{new_token()}", ContentFile(b"test")))
        yield Finding("files", "ok", "The storage for trained models can be written.")
    except Exception as error:  # each kind of storage has errors of its own
        yield Finding(
            "files", "problem", _cause(error), "Check EMPATHY_STORAGE, its rights and its free space."
        )


def _hub_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    home = Path(os.environ.get("HF_HOME") or cache / "huggingface")
    return Path(os.environ.get("HF_HUB_CACHE") or home / "hub").expanduser().absolute()


def _libraries() -> Iterator[Finding]:
    if missing := sorted(name for name in MODELS_EXTRA if find_spec(name) is None):
        found = f"The libraries for running models are not installed here: {', '.join(missing)}."
        yield Finding(
            "models",
            "note",
            found,
            f"Studies, statistics and BLEU need none. For the rest: {install_command('models')}",
        )
    else:
        downloaded = counted(len(list(_hub_folder().glob("models--*"))), "model")
        yield Finding(
            "models", "ok", f"The libraries are installed. {_hub_folder()} has {downloaded} from the hub."
        )


def _trained_models() -> Iterator[Finding]:
    try:
        lost = [
            str(model.pk)
            for model in TrainedModel.objects.select_related("bundle").order_by("pk")
            if not all(storage.shared().exists(model.bundle.stored_name(name)) for name in model.bundle.files)
        ]
    except Exception:  # `_files` says why the storage does not answer
        return
    if lost:
        advice = "Give the site and all its workers the same EMPATHY_STORAGE, or train them again."
        yield Finding(
            "models", "problem", f"The files of the trained models {listed(lost)} are missing.", advice
        )


def _address() -> Iterator[Finding]:
    url = settings.EMPATHY_URL
    if links_are_local():
        yield Finding("address", "ok", f"Links lead to {url}, which only this machine can open.")
    elif settings.BEHIND_PROXY:
        yield Finding("address", "ok", f"Links lead to {url}.")
    else:
        advice = "Put an HTTPS proxy in front, and start EMPATHY_URL with https://."
        yield Finding("address", "note", f"Links and passwords travel to {url} unencrypted.", advice)
