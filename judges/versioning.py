"""Creating judges, and giving them new versions."""

from typing import Any

from django.db import transaction
from django.utils import timezone
from msgspec import structs

from judges.models import Judge, JudgeVersion, Provider
from judges.providers.choosing import choose_model
from judges.specs import Spec, revise_spec
from judgeval_site import bulk
from judgeval_site.errors import Conflict
from judgeval_site.fields import storable
from judgeval_site.projects.audit import audit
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


@transaction.atomic
def trial_version(project: Project, user: User | None, name: str, spec: Spec) -> JudgeVersion:
    """A version of a hidden judge, so that workers can score a draft that leaves no mark on the real one."""
    judge = Judge.objects.create(project=project, name=storable(name), created_by=user, archived_at=timezone.now())
    return save_version(judge, user, spec)


def portable(version: JudgeVersion) -> Spec:
    """Its spec, naming the provider too, so that saving it again chooses the same one."""
    return structs.replace(version.spec, model=version.model)


def revised(version: JudgeVersion, changes: dict[str, Any]) -> Spec:
    return revise_spec(portable(version), changes)


def as_stored(spec: Spec) -> tuple[Spec, Provider | None]:
    if spec.kind != "prompt":
        return spec, None
    provider, model = choose_model(spec.model)
    return structs.replace(spec, model=model), provider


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
    base: JudgeVersion | None = None,
) -> JudgeVersion:
    """Adds a version, unless no number is asked for and `base` or the latest already says the same.

    `base` is the version that was edited, `prod` by default. A new meaning or a new scale starts a new major
    number, and labels given before are counted apart.
    """
    spec, provider = as_stored(spec)
    bulk.lock(judge)
    versions, base = judge.versions.order_by("major", "minor"), base or judge.prod
    latest = versions.last()
    candidates = [] if number or meaning_changed else [each for each in (base, latest) if each and base]
    same = (each for each in candidates if (each.spec, each.provider) == (spec, provider) and note in ("", each.note))
    version = next(same, None)
    if version is None:
        meaning, next_number = 0, FIRST_NUMBER
        if base and latest and (meaning_changed or base.spec.scale_key != spec.scale_key):
            meaning, next_number = max(versions.values_list("meaning", flat=True)) + 1, (latest.major + 1, 0)
        elif base:
            last_minor = versions.filter(major=base.major).latest("minor").minor
            meaning, next_number = base.meaning, (base.major, last_minor + 1)
        major, minor = number or next_number
        if versions.filter(major=major, minor=minor).exists():
            raise Conflict(f"{judge} already has a version {major}.{minor}, and versions never change.")
        version = judge.versions.create(
            major=major,
            minor=minor,
            meaning=meaning,
            kind=spec.kind,
            definition=spec.as_dict(),
            provider=provider,
            note=storable(note),
            created_by=user,
        )
        _note(user, judge, f"saved v{version.number}")
    if promote:
        promote_version(judge, version, user)
    return version


def promote_version(judge: Judge, version: JudgeVersion, user: User | None) -> None:
    if judge.prod_id and judge.prod_id != version.pk:
        _note(user, judge, f"{'rolled back to' if version.pk < judge.prod_id else 'promoted'} v{version.number}")
    judge.prod = version
    judge.save(update_fields=["prod"])


def clone_judge(judge: Judge, user: User | None) -> Judge:
    taken = set(Judge.objects.within(judge.project).values_list("name", flat=True))
    names = (f"{judge.name[:180]} (copy{f' {n}' if n > 1 else ''})" for n in range(1, len(taken) + 2))
    name = next(each for each in names if each not in taken)
    return create_judge(
        judge.project, user, name, portable(judge.current), judge.description, f"Cloned from {judge.current}."
    )


def _note(user: User | None, judge: Judge, action: str) -> None:
    if not judge.archived_at:
        audit(user, judge, action)
