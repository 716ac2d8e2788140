"""What a push says: datasets, judges and configs, as JSON or as the text of a YAML file."""

from typing import Any

from django.core.files.base import ContentFile
from msgspec import Struct

from datasets.examples import Example, from_objects
from datasets.files.columns import survey
from datasets.files.documents import parse_yaml
from datasets.files.importing import Plan as ImportPlan
from datasets.files.importing import Reading
from datasets.files.uploads import table_in
from datasets.schemas import infer_schema
from judgeval_site.errors import Refusal
from judgeval_site.shapes import shaped


class DatasetFile(Struct, forbid_unknown_fields=True):
    name: str
    examples: list[dict[str, Any]] = []
    schema: Any = None
    # Or a file of any format that can be imported, with its name and how to read it.
    file: str = ""
    content: bytes | None = None
    id_column: str = ""
    metadata: list[str] = []
    types: dict[str, str] = {}

    def read(self) -> tuple[Any, list[Example]]:
        if self.content is None:
            examples = from_objects(self.examples)
            return self.schema or infer_schema(example.fields for example in examples), examples
        with table_in(ContentFile(self.content, self.file or self.name)) as table:
            reading = Reading(survey(table), ImportPlan(self.types, self.metadata, id_column=self.id_column), {})
            return self.schema or reading.schema(), list(reading.examples(table))


class ConfigFile(Struct, forbid_unknown_fields=True):
    name: str
    dataset: str
    judges: list[str]
    gate: dict[str, Any] = {}
    pass_condition: dict[str, Any] = {}
    baseline_branch: str | None = None


class Definitions(Struct, forbid_unknown_fields=True):
    datasets: list[DatasetFile] = []
    judges: list[dict[str, Any]] = []
    configs: list[ConfigFile] = []


class Files(Definitions):
    from_branch: bool = False
    force: bool = False  # from the main branch, overwrite edits that were made in the pages
    main_branch: str = ""  # the baseline branch of each config that names none
    # More definitions, and by name the content of each dataset file that they mention.
    yaml: str = ""
    contents: dict[str, bytes] = {}

    def definitions(self) -> Definitions:
        more = shaped(parse_yaml(self.yaml), Definitions) if self.yaml else Definitions()
        for dataset in more.datasets:
            if dataset.file and dataset.file not in self.contents:
                raise Refusal(f"The content of the file {dataset.file!r} was not sent.")
            dataset.content = self.contents.get(dataset.file, dataset.content)
        for config in (configs := self.configs + more.configs):
            config.baseline_branch = self.main_branch if config.baseline_branch is None else config.baseline_branch
        return Definitions(self.datasets + more.datasets, self.judges + more.judges, configs)
