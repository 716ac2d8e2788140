"""Everything stored, as one file that either database can take.

The file is gzipped JSON Lines: a header that names the migrations it was written under, then for each table its
columns and its rows, then a mark of the end.
"""

import gzip
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management.color import no_style
from django.db import IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from judgeval_site import bulk, jsontext
from judgeval_site.errors import Conflict, Malformed
from judgeval_site.fields import JSONTextField, TextOf

FORMAT = "judgeval-site backup 1"
APPS = ("projects", "datasets", "traces", "judges", "labeling", "runs", "alignment")
# What is passing, can be worked out again, or belongs to Django's unused permissions.
LEFT_OUT = {
    "worker",
    "heartbeat",
    "memo",
    "failedsignin",
    "upload",
    "uploadpart",
    "backgroundjob",
    "user_groups",
    "user_user_permissions",
}
CHUNK = 500


def _tables(registry: Any) -> list[Any]:
    models = (model for model in registry.get_models(include_auto_created=True) if not model._meta.proxy)
    return sorted(
        (each for each in models if each._meta.app_label in APPS and each._meta.model_name not in LEFT_OUT),
        key=lambda each: each._meta.label,
    )


@contextmanager
def _snapshot() -> Iterator[None]:
    """One view of the database, which keeps no writer waiting."""
    with connection.cursor() as cursor:
        cursor.execute(
            "BEGIN DEFERRED" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        )
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def back_up(path: Path) -> int:
    """Returns the number of rows. The file appears only once it is whole."""
    migrations, count = [node for node in MigrationExecutor(connection).loader.graph.leaf_nodes() if node[0] in APPS], 0
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        partial = Path(folder, "backup")
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as raw:
            with gzip.open(raw, "wb", compresslevel=1) as file, _snapshot():
                file.write(jsontext.lines([{"format": FORMAT, "migrations": migrations}]))
                for model in _tables(apps):
                    fields = model._meta.concrete_fields
                    file.write(
                        jsontext.lines([{"table": model._meta.label, "columns": [field.name for field in fields]}])
                    )
                    columns = [
                        TextOf(field.name) if isinstance(field, JSONTextField) else field.attname for field in fields
                    ]
                    for chunk in bulk.walk(model._base_manager.values_list("pk", *columns, named=True), "pk", CHUNK):
                        file.write(jsontext.lines([[row[1:] for row in chunk]]))
                        count += len(chunk)
                file.write(jsontext.lines([{"rows": count}]))
            raw.flush()
            os.fsync(raw.fileno())
        partial.replace(path)
    return count


def restore(path: Path) -> int:
    """Into an empty database, all or nothing. It is loaded as it was written, and then migrated."""
    if any(apps.get_model("projects", name).objects.exists() for name in ("User", "Project")):
        raise Conflict("This database is not empty. Restore into a new one.")
    try:
        with gzip.open(path) as file:
            lines = map(jsontext.loads, file)
            header = next(lines, None)
            if not isinstance(header, dict) or header.get("format") != FORMAT:
                raise Malformed(f"{path} is not a backup of Judgeval Site.")
            executor, targets = MigrationExecutor(connection), [tuple(each) for each in header["migrations"]]
            if any(target not in executor.loader.graph.nodes for target in targets):
                raise Conflict("This backup is from a later release. Upgrade first.")
            executor.migrate(targets)
            count = _load(executor.loader.project_state(targets).apps, lines)
    except (EOFError, gzip.BadGzipFile, zlib.error, ValueError, IntegrityError) as error:
        raise Malformed(f"{path} is damaged or cut short, so nothing was restored: {error}") from None
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())
    return count


@transaction.atomic
def _load(registry: Any, lines: Iterator[Any]) -> int:
    count, stated = 0, None
    for line in lines:
        if isinstance(line, dict) and "table" in line:
            model, names = registry.get_model(line["table"]), line["columns"]
            fields = [model._meta.get_field(name) for name in names]
            model._base_manager.all()._raw_delete(connection.alias)
        elif isinstance(line, list):
            bulk.insert(
                model,
                names,
                [[_stored(field, value) for field, value in zip(fields, row, strict=True)] for row in line],
            )
            count += len(line)
        else:
            stated = line["rows"]
    if stated != count:
        raise EOFError("its end is missing")
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), _tables(registry)):
            cursor.execute(statement)
    return count


def _stored(field: Any, value: Any) -> Any:
    if not isinstance(value, str) or field.get_internal_type() in ("TextField", "CharField", "SlugField"):
        return value
    return field.get_db_prep_save(field.to_python(value), connection)
