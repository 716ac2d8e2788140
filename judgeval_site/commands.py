from typing import Any

from django.core.management.base import BaseCommand, CommandError

from judgeval_site.errors import Refusal
from judgeval_site.migrating import migrate


class OperationCommand(BaseCommand):
    """Migrates first, and ends with the message of a refusal or of a file that cannot be used."""

    requires_system_checks: Any = []

    def perform(self, **options: Any) -> None:
        raise NotImplementedError

    def handle(self, **options: Any) -> None:
        migrate()
        try:
            self.perform(**options)
        except (Refusal, OSError) as error:
            raise CommandError(error) from None
