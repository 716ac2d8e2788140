"""Judges as YAML, so that they can live in git."""

from collections.abc import Iterable
from typing import Any

import yaml
from django.db import transaction

from datasets.files.documents import parse_yaml
from judges import versioning
from judges.lookup import judges_of
from judges.models import Judge
from judges.specs import Spec, parse_spec
from judgeval_site.errors import Refusal
from judgeval_site.projects import names
from judgeval_site.projects.models import Project, User


class _Dumper(yaml.SafeDumper):
    pass


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    # Quoted if it starts like a number, since readers differ on what 1e3 is.
    style = "|" if "\n" in text else "'" if text[:1] in "-0123456789" else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style='"' if "\x85" in text else style)


_Dumper.add_representer(str, _text)


def as_yaml(judges: Iterable[Judge]) -> str:
    entries = [
        {"name": each.name, "description": each.description, **versioning.portable(each.current).as_dict()}
        for each in judges
    ]
    return yaml.dump({"judges": entries}, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


def read_entry(entry: Any) -> tuple[str, str, Spec]:
    """The name, the description and the spec."""
    if not isinstance(entry, dict) or not isinstance(entry.get("name"), str):
        raise Refusal("Each judge is a mapping with a name.")
    names.check_name(entry["name"])
    try:
        spec = parse_spec({key: value for key, value in entry.items() if key not in ("name", "description")})
    except Refusal as refusal:
        raise Refusal(f"The judge {entry['name']!r}: {refusal}") from None
    return entry["name"], str(entry.get("description") or ""), spec


@transaction.atomic
def import_yaml(project: Project, user: User | None, text: str) -> list[Judge]:
    """A judge that exists gets a new version, unless nothing of it changes."""
    document = parse_yaml(text)
    entries = document.get("judges", [document]) if isinstance(document, dict) else document
    if not entries or not isinstance(entries, list):
        raise Refusal("The file lists no judges.")
    return [put_judge(project, user, *read_entry(entry)) for entry in entries]


def put_judge(project: Project, user: User | None, name: str, description: str, spec: Spec) -> Judge:
    judge = judges_of(project).filter(name=name).first()
    if judge is None:
        return versioning.create_judge(project, user, name, spec, description)
    judge.describe(description=description)
    versioning.save_version(judge, user, spec)
    return judge
