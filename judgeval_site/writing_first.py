"""On SQLite, lets a request write before the workers do.

A connection that finds the database locked sleeps for longer and longer, up to 100 ms, and so keeps missing the
short gaps between the workers' transactions. Requests ask every millisecond or two instead.
"""

import sqlite3
import threading
import time
from collections.abc import Callable
from typing import Any

from django.core.exceptions import MiddlewareNotUsed
from django.db import OperationalError, connection
from django.http import HttpRequest, HttpResponseBase

from judgeval_site.middleware import Handler

BRIEF_MILLISECONDS = 3
# More threads asking would only take time from the one that writes.
_asking = threading.Lock()


def middleware(get_response: Handler) -> Handler:
    if connection.vendor != "sqlite":
        raise MiddlewareNotUsed

    def respond(request: HttpRequest) -> HttpResponseBase:
        with connection.execute_wrapper(_begin_eagerly):
            return get_response(request)

    return respond


def _begin_eagerly(execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
    if not sql.startswith("BEGIN"):
        return execute(sql, *arguments)
    database = connection.connection
    (patience,) = database.execute("PRAGMA busy_timeout").fetchone()
    deadline = time.monotonic() + patience / 1000
    database.execute(f"PRAGMA busy_timeout={BRIEF_MILLISECONDS}")
    try:
        with _asking:
            while True:
                try:
                    return execute(sql, *arguments)
                except OperationalError as error:
                    is_busy = getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
                    if not is_busy or time.monotonic() > deadline:
                        raise
    finally:
        database.execute(f"PRAGMA busy_timeout={patience}")
