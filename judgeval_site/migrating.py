import fcntl

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

ADVISORY_LOCK = 0x4A56_5349


def migrate() -> None:
    """Brings the database up to date, silently, and one process at a time."""
    with open(settings.DATA_DIR / "migrate.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            connection.ensure_connection()
        except OperationalError as error:
            raise CommandError(f"Cannot open the database: {error}") from None
        if connection.vendor == "postgresql":
            # Other machines do not see the file lock. Closing the connection releases this one.
            connection.cursor().execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False)
        connection.close()
