"""Creating judges, and giving them new versions."""

from typing import Any

from django.db import transaction
from msgspec import structs

from judges.models import Judge, JudgeVersion
from judges.providers.choosing import choose_model
from judges.specs import Spec, revise_spec
from judgeval_site.errors import Conflict
from judgeval_site.fields import storable
from judgeval_site.projects.models import Project, User

# The TypeScript SDK takes this for granted.
FIRST_NUMBER = (0, 0)


def create_judge(
    project: Project, user: User | None, name: str, spec: Spec, description: str = "", note: str = ""
) -> Judge:
    judge = Judge(project=project, name=name, description=description, created_by=user)
    with transaction.atomic():
        with judge.claiming_name():
            judge.save()
        save_version(judge, user, spec, note=note)
    return judge


def revised(version: JudgeVersion, changes: dict[str, Any]) -> Spec:
    """The spec of `version` with `changes`, staying with its provider unless they name another model."""
    return revise_spec(structs.replace(version.spec, model=version.model), changes)


@transaction.atomic
def save_version(
    judge: Judge,
    user: User | None,
    spec: Spec,
    *,
    note: str = "",
    number: tuple[int, int] | None = None,
    promote: bool = True,
    meaning_changed: bool = False,
) -> JudgeVersion:
    """Adds a version, unless no number is asked for and the latest already says the same.

    A new meaning or a new scale starts a new major number. Labels given under another are counted apart.
    """
    provider = None
    if spec.kind == "prompt":
        provider, model = choose_model(spec.model)
        spec = structs.replace(spec, model=model)
    list(Judge.objects.select_for_update(no_key=True).filter(pk=judge.pk).values_list("pk"))
    version = judge.versions.order_by("major", "minor").last()
    wanted = (spec, provider, note or (version and version.note))
    if number or meaning_changed or version is None or (version.spec, version.provider, version.note) != wanted:
        major, minor = number or _next_number(version, spec, meaning_changed)
        if judge.versions.filter(major=major, minor=minor).exists():
            raise Conflict(f"{judge} already has a version {major}.{minor}, and versions never change.")
        version = judge.versions.create(
            major=major,
            minor=minor,
            kind=spec.kind,
            definition=spec.as_dict(),
            provider=provider,
            note=storable(note),
            created_by=user,
        )
    if promote:
        promote_version(judge, version)
    return version


def _next_number(latest: JudgeVersion | None, spec: Spec, meaning_changed: bool) -> tuple[int, int]:
    if latest is None:
        return FIRST_NUMBER
    if meaning_changed or latest.spec.scale_key != spec.scale_key:
        return latest.major + 1, 0
    return latest.major, latest.minor + 1


def promote_version(judge: Judge, version: JudgeVersion) -> None:
    judge.prod = version
    judge.save(update_fields=["prod"])
