import re
from collections.abc import Iterable, Sequence

from datasets.schemas import TRACE_ID_PATTERN
from datasets.traces.models import Tag
from judgeval_site import limits
from judgeval_site.errors import Refusal
from judgeval_site.fields import storable
from judgeval_site.projects.models import Project


def tag_trace(project: Project, trace_id: str, names: Sequence[str]) -> None:
    if not re.fullmatch(TRACE_ID_PATTERN, trace_id):
        raise Refusal("A trace id is 32 hexadecimal digits.")
    if len(names) > limits.TAGS_PER_REQUEST or any(len(name) > limits.NAME_LENGTH for name in names):
        raise Refusal(f"Send up to {limits.TAGS_PER_REQUEST} tags of up to {limits.NAME_LENGTH} characters.")
    store_tags(project, ((trace_id.lower(), name) for name in names))


def store_tags(project: Project, tags: Iterable[tuple[str, str]]) -> None:
    # A longer one is still there to read among its span's attributes.
    fitting = {(trace_id, storable(name.strip())) for trace_id, name in tags if len(name) <= limits.NAME_LENGTH}
    new = [Tag(project=project, trace_id=trace_id, name=name) for trace_id, name in fitting if name]
    Tag.objects.bulk_create(new, ignore_conflicts=True)


def tags_of(project: Project, trace_ids: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for trace_id, name in Tag.objects.within(project).filter(trace_id__in=trace_ids).values_list("trace_id", "name"):
        found.setdefault(trace_id, []).append(name)
    return found
