"""JSON, JSON Lines and YAML as numbered rows."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from datasets.files.grids import open_text
from judgeval_site import jsontext, limits
from judgeval_site.errors import Malformed


def line_rows(path: Path) -> Iterator[tuple[int, Any]]:
    """A line that is not JSON gives its refusal in place of a row."""
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if not line.isspace():
                try:
                    row = jsontext.parse(line, "it")
                except Malformed as refusal:
                    row = Malformed(str(refusal).rstrip("."))
                if number == 1 and not isinstance(row, dict) and line.lstrip()[0] in "[{" and _is_one_document(path):
                    yield from document_rows(path, "json")
                    return
                yield number, row


def _is_one_document(path: Path) -> bool:
    try:
        jsontext.parse(path.read_text("utf-8-sig"))
    except Malformed:
        return False
    return True


def document_rows(path: Path, syntax: str) -> Iterator[tuple[int, Any]]:
    """The document's list: itself, or the one list of objects that it wraps. Any other object is one row."""
    text = path.read_text("utf-8-sig")
    if not text.strip():
        raise Malformed("The file is empty.")
    if syntax == "json" and re.match(r"\s*\{.*\}\s*[\r\n]\s*\{", text):
        return line_rows(path)
    document = parse_yaml(text) if syntax == "yaml" else jsontext.parse(text, "The file")
    if isinstance(document, dict) and document.keys().isdisjoint(("messages", "resourceSpans", "resource_spans")):
        lists = [key for key, value in document.items() if value and type(value) is list and type(value[0]) is dict]
        if len(lists) > 1:
            raise Malformed(f"The file holds several lists ({', '.join(lists)}). Keep only the one to import.")
        document = document[lists[0]] if lists else document
    return enumerate(document if isinstance(document, list) else [document], 1)


class _Loader(yaml.SafeLoader):
    """Reads plain values as JSON does. YAML 1.1 would turn 007 into 7, no into false and 1:30 into 90."""

    yaml_implicit_resolvers: dict = {}

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode) and key.value != "<<"]
        if len(set(keys)) < len(keys):
            raise Malformed(f"The mapping at line {node.start_mark.line + 1} has a key twice.")
        return {jsontext.as_text(key): value for key, value in super().construct_mapping(node, deep).items()}


for tag, pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9][0-9]{0,4000})",
    "float": r"-?(0|[1-9][0-9]{0,16})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?",
    "merge": "<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{pattern})$"), None)


def parse_yaml(text: str) -> Any:
    try:
        documents = [each for each in yaml.load_all(text, _Loader) if each is not None]
    except RecursionError:
        raise Malformed(f"The file is nested more than {limits.JSON_DEPTH} levels deep.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise Malformed(f"The file is not valid YAML: {' '.join(str(error).split())}") from None
    _check_expansion(documents, len(text))
    try:
        return jsontext.parse(jsontext.dumps(documents[0] if len(documents) == 1 else documents), "The file")
    except UnicodeError:
        raise Malformed("The file holds half of a surrogate pair.") from None


def _check_expansion(document: Any, length: int) -> None:
    """A few lines of aliases can stand for billions of values, or for themselves."""
    budget, level = limits.YAML_EXPANSION * length + 1000, [document]
    for _ in range(limits.JSON_DEPTH + 2):
        inner: list[Any] = []
        for value in level:
            budget -= 1 + (len(value) if isinstance(value, str | list | dict) else 0)
            if budget < 0:
                raise Malformed(f"The file's aliases make it more than {limits.YAML_EXPANSION} times larger.")
            inner += value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
        if not (level := inner):
            return
    raise Malformed(f"The file is nested more than {limits.JSON_DEPTH} levels deep.")
