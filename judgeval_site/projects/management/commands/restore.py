from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from judgeval_site.backups import restore
from judgeval_site.commands import OperationCommand


class Command(OperationCommand):
    help = "Loads a backup into an empty SQLite or PostgreSQL database."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def perform(self, **options: Any) -> None:
        self.stdout.write(f"Restored {restore(options['file']):,} rows.")
