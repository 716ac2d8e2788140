from typing import Any

from django.core.management.base import CommandParser

from judgeval_site.commands import OperationCommand
from judgeval_site.projects.keys import issue_key
from judgeval_site.projects.membership import automation_member


class Command(OperationCommand):
    help = "Prints a new admin key limited to one project, making the project if needed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", required=True, help="the project's name")
        parser.add_argument("--name", default="Made by createkey", help="what will use the key")
        parser.add_argument("--read-only", action="store_true")

    def perform(self, **options: Any) -> None:
        member = automation_member(options["project"])
        self.stdout.write(issue_key(member.user, options["name"], member.project, options["read_only"])[1])
