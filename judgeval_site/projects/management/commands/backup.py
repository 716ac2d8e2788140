from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from judgeval_site.backups import back_up
from judgeval_site.commands import OperationCommand


class Command(OperationCommand):
    help = "Writes everything stored to one file. The server can keep running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def perform(self, **options: Any) -> None:
        self.stdout.write(f"Wrote {back_up(options['file']):,} rows to {options['file']}")
