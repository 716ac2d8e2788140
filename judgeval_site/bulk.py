"""Writes of many rows, at a fraction of the cost of `bulk_create` and `bulk_update`.

Values go to the driver as they are: pass JSON as text, and anything else unusual through `prepared`.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from django.core.exceptions import EmptyResultSet
from django.db import connection, transaction
from django.db.models import Model, QuerySet

from judgeval_site import jsontext

Item = TypeVar("Item")

LONGEST_REST_SECONDS = 0.025
WORTH_ANALYSING = 10_000


def chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def rows(values: QuerySet) -> list[tuple]:
    """The rows of a `values_list` as the driver gives them: JSON as text, and on SQLite a boolean as 0 or 1."""
    try:
        query, parameters = values.query.sql_with_params()
    except EmptyResultSet:
        return []
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return cursor.fetchall()


def walk(rows: QuerySet, key: str, size: int = 2000) -> Iterator[list[Any]]:
    """In order of the unique `key`, by a query for each chunk, so that no cursor stays open in between."""
    chunk = list(rows.order_by(key)[:size])
    while chunk:
        last = getattr(chunk[-1], key)
        yield chunk
        chunk = list(rows.filter(**{f"{key}__gt": last}).order_by(key)[:size]) if len(chunk) == size else []


def lock(record: Model) -> None:
    """Until the transaction ends. On SQLite, every transaction already excludes other writers."""
    if connection.vendor == "postgresql":
        list(type(record)._base_manager.select_for_update(no_key=True).filter(pk=record.pk).values_list("pk"))


@contextmanager
def turn() -> Iterator[None]:
    """One of a long series of transactions.

    On SQLite a rest follows it, or other processes would never get to write.
    """
    started = time.monotonic()
    with transaction.atomic():
        yield
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(min(time.monotonic() - started, LONGEST_REST_SECONDS))


def analyse(model: type[Model], new_rows: int) -> None:
    """After a large load. Until autovacuum comes round, PostgreSQL would plan as if the new rows were not there."""
    if connection.vendor == "postgresql" and new_rows > WORTH_ANALYSING:
        keys = (_column(model, each.name) for each in model._meta.fields if each.get_internal_type() != "TextField")
        connection.cursor().execute(f"ANALYZE (SKIP_LOCKED) {_table(model)} ({', '.join(keys)})")


def prepared(model: type[Model], name: str, value: Any) -> Any:
    return _field(model, name).get_db_prep_save(value, connection)


def insert(model: type[Model], names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    target = _target(model, names)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(names))})", list(rows))


def insert_from(model: type[Model], source: QuerySet, **expressions: Any) -> None:
    """Inserts a row for each row of `source` without bringing them into Python."""
    aliases = {f"new_{name}": expression for name, expression in expressions.items()}
    select, parameters = source.values(**aliases).query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {_target(model, list(expressions))} {select}", parameters)


def update(model: type[Model], names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Each row holds the new values and then its id, which no other row has."""
    if not (rows := list(rows)):
        return
    is_postgres = connection.vendor == "postgresql"
    *values, key = (_cell(model, *each) if is_postgres else "%s" for each in enumerate([*names, "id"]))
    assignments = ", ".join(f"{_column(model, name)} = {value}" for name, value in zip(names, values, strict=True))
    statement = f"UPDATE {_table(model)} SET {assignments}"
    with connection.cursor() as cursor:
        if is_postgres:  # which would parse and plan a statement for each row
            cursor.execute(f"{statement} FROM jsonb_array_elements(%s) cells WHERE id = {key}", [jsontext.dumps(rows)])
        else:
            cursor.executemany(f"{statement} WHERE id = {key}", rows)


def _cell(model: type[Model], place: int, name: str) -> str:
    # Without a length, since a cast would cut a longer text short where the column refuses it.
    column_type = _field(model, name).db_type(connection).partition("(")[0]
    return f"(cells.value ->> {place})::{column_type}"


def _field(model: type[Model], name: str) -> Any:
    return model._meta.get_field(name)


def _table(model: type[Model]) -> str:
    return connection.ops.quote_name(model._meta.db_table)


def _column(model: type[Model], name: str) -> str:
    return connection.ops.quote_name(_field(model, name).column)


def _target(model: type[Model], names: Sequence[str]) -> str:
    return f"{_table(model)} ({', '.join(_column(model, name) for name in names)})"
