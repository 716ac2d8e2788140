from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from datasets.files.as_traces import Mapping, import_traces, usual_mapping
from datasets.files.columns import survey
from datasets.files.importing import Plan, import_message, import_table
from datasets.files.tables import Table
from datasets.lookup import dataset_or_name
from judgeval_site.commands import OperationCommand
from judgeval_site.projects.membership import automation_member


class Command(OperationCommand):
    help = "Imports a CSV, TSV, JSON, JSONL, YAML or xlsx file into a dataset, or as traces."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--project", required=True)
        parser.add_argument("--dataset", help="made if there is none of this name (the file's name)")
        parser.add_argument("--as-traces", action="store_true", help="store traces, from the columns with usual names")
        parser.add_argument("--sheet", default="")
        parser.add_argument("--id-column", default="", help="rows with a known id are updated")
        parser.add_argument("--metadata", action="append", default=[], metavar="COLUMN")
        parser.add_argument("--ignore", action="append", default=[], metavar="COLUMN")
        parser.add_argument("--type", action="append", default=[], metavar="COLUMN=TYPE", dest="types")
        parser.add_argument("--skip-invalid", action="store_true", help="import only the valid rows")

    def perform(self, **options: Any) -> None:
        file = options["file"]
        table = Table(file, file.name, options["sheet"])
        found, member = survey(table), automation_member(options["project"])
        if options["as_traces"]:
            count = import_traces(member.project, table, found, Mapping(**usual_mapping(found)), file.stem)
            self.stdout.write(f"{count:,} traces.")
            return
        options["types"] = dict(each.rpartition("=")[::2] for each in options["types"])
        plan = Plan(**{name: options[name] for name in Plan.__struct_fields__})
        target = dataset_or_name(member.project, options["dataset"] or file.stem)
        draft = import_table(member.project, member.user, target, table, found, plan)
        for line in [*found.notes, *map(str, draft.problems), import_message(draft)]:
            self.stdout.write(line)
