from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from judgeval_site.errors import Refusal
from judgeval_site.migrating import migrate
from judgeval_site.projects.keys import issue_key
from judgeval_site.projects.membership import automation_member


class Command(BaseCommand):
    help = "Prints a new admin key limited to one project, making the project if needed."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", required=True, help="the project's name")
        parser.add_argument("--name", default="Made by createkey", help="what will use the key")
        parser.add_argument("--read-only", action="store_true")

    def handle(self, *, project: str, name: str, read_only: bool, **options: Any) -> None:
        migrate()
        try:
            member = automation_member(project)
        except Refusal as refusal:
            raise CommandError(refusal) from None
        self.stdout.write(issue_key(member.user, name, member.project, read_only)[1])
