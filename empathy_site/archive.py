"""The whole site in one zip file that either database can restore.

An archive names the migrations that it was written under. Restoring builds that schema, loads the rows and
migrates forward, so it opens in every later release.
"""

import io
import os
import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from typing import IO, Any

import orjson
from django.apps import apps
from django.apps.registry import Apps
from django.core.files import File
from django.core.management.color import no_style
from django.db import IntegrityError, connection, connections, models, transaction
from django.db.migrations.executor import MigrationExecutor

from annotation.bulk import batched, insert_rows
from annotation.errors import InputError
from annotation.files.writing import replacing
from annotation.management.schema import ensure_schema, is_behind
from annotation.snapshot import snapshot
from generation import storage
from generation.models import Bundle

MANIFEST = "manifest.json"
FILES = "files/"
AS_THEY_ARE = (
    models.IntegerField,
    models.ForeignKey,
    models.BooleanField,
    models.CharField,
    models.TextField,
)


def _stored_models(registry: Apps) -> list[type[models.Model]]:
    """Sessions, Django's bookkeeping, workers and uploads that await their import are not part of a site."""
    return [
        model
        for model in registry.get_models(include_auto_created=True)
        if model._meta.label == "auth.User"
        or (
            model._meta.app_label not in ("auth", "contenttypes", "sessions")
            and model.__name__ not in ("Upload", "Worker", "Knock")
        )
    ]


def _lasting_bundles() -> models.QuerySet[Bundle]:
    """A running job replaces its checkpoint at any moment. Restored without one, it trains from the start."""
    return Bundle.objects.exclude(job=None).exclude(role=Bundle.Role.CHECKPOINT)


def backup(path: Path) -> None:
    """Files are not part of the snapshot. If a job removes one meanwhile, the backup starts again."""
    while True:
        bundles: set[int] = set()
        try:
            with replacing(path) as target:
                _write(target, bundles)
                if stat.S_ISREG(os.fstat(target.fileno()).st_mode):
                    target.flush()
                    os.fsync(target.fileno())  # before it takes the place of an earlier backup
            return
        except InputError:
            if bundles <= set(_lasting_bundles().values_list("pk", flat=True)):
                raise


def _write(target: IO[bytes], bundles: set[int]) -> None:
    """Adds to `bundles` those whose files it turns to."""
    columns = {}
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive, snapshot():
        for model in _stored_models(apps):
            columns[model._meta.label] = names = [field.attname for field in model._meta.concrete_fields]
            with archive.open(f"{model._meta.label}.jsonl", "w", force_zip64=True) as part:
                rows = _lasting_bundles() if model is Bundle else model._base_manager.all()
                for row in rows.order_by("pk").values_list(*names).iterator():
                    part.write(orjson.dumps(row) + b"\n")
        for bundle in _lasting_bundles():
            bundles.add(bundle.pk)
            for name in bundle.files:  # weights hardly compress, so they are stored as they are
                entry = zipfile.ZipInfo(FILES + bundle.stored_name(name))
                with (
                    storage.open_file(bundle, name) as source,
                    archive.open(entry, "w", force_zip64=True) as part,
                ):
                    shutil.copyfileobj(source, part)
        migrations = MigrationExecutor(connection).loader.graph.leaf_nodes()
        archive.writestr(MANIFEST, orjson.dumps({"migrations": migrations, "columns": columns}))


def restore(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = orjson.loads(archive.read(MANIFEST))
            _load(archive, manifest, _empty_schema([tuple(node) for node in manifest["migrations"]]))
    except OSError as error:
        raise InputError(f"{path.name}: {error.strerror}.") from None
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, IntegrityError) as error:
        raise InputError(f"{path.name} is not a whole Empathy Site backup: {error}") from None
    ensure_schema(keep_copy=False)  # the archive is one


def _empty_schema(migrations: list[Any]) -> Apps:
    tables = connection.introspection.table_names()
    if any(model._meta.db_table in tables and model._base_manager.exists() for model in _stored_models(apps)):
        raise InputError("This site already holds data. Restore into an empty EMPATHY_HOME or database.")
    is_behind(executor := MigrationExecutor(connection))
    if not all(node in executor.loader.graph.nodes for node in migrations):
        raise InputError("This backup is from a newer release. Upgrade Empathy Site, then restore it.")
    executor.migrate(migrations)
    return executor.loader.project_state(migrations).apps


def _insert(model: type[models.Model], names: list[str], lines: Iterable[bytes]) -> None:
    """Numbers, flags and text go in as they are. Building a model for each row would triple the time."""
    known, database = {field.attname: field for field in model._meta.concrete_fields}, connections["default"]
    fields = [known[name] for name in names]
    prepared = [(place, field) for place, field in enumerate(fields) if not isinstance(field, AS_THEY_ARE)]
    for rows in batched(map(orjson.loads, lines)):
        if any(len(row) != len(fields) for row in rows):
            raise ValueError(f"a row of {model._meta.label} has the wrong length")
        for row, (place, field) in product(rows, prepared):
            row[place] = field.get_db_prep_save(row[place], database)
        insert_rows(model, [str(field.column) for field in fields], rows)


@transaction.atomic
def _load(archive: zipfile.ZipFile, manifest: dict[str, Any], registry: Apps) -> None:
    stored = _stored_models(registry)
    for model in stored:  # in any order: foreign keys are checked at the commit
        with archive.open(f"{model._meta.label}.jsonl") as part:
            _insert(model, manifest["columns"][model._meta.label], io.BufferedReader(part))  # type: ignore[type-var]
    for name in (name for name in archive.namelist() if name.startswith(FILES)):
        with archive.open(name) as part:
            storage.shared().delete(name.removeprefix(FILES))  # left by a restore that failed
            storage.shared().save(name.removeprefix(FILES), File(part))
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), stored):
            cursor.execute(statement)
