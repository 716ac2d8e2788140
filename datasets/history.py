"""What changed between two versions of a dataset."""

from typing import Any, NamedTuple

from django.db.models import Q

from datasets.models import DatasetVersion, Revision
from judgeval_site import jsontext


class Change(NamedTuple):
    example_id: str
    before: int | None  # the revisions' ids
    after: int | None

    @property
    def kind(self) -> str:
        return "added" if self.before is None else "removed" if self.after is None else "changed"


def changes_between(old: DatasetVersion, new: DatasetVersion) -> list[Change]:
    """Reads only the revisions that began or ended in between. One that was changed back is no change."""
    low, high = sorted([old.number, new.number])
    touched = Q(added_in__gt=low, added_in__lte=high) | Q(removed_in__gt=low, removed_in__lte=high)
    before, after = (dict(each.revisions().filter(touched).values_list("example_id", "pk")) for each in (old, new))
    changes = [Change(key, before.get(key), after.get(key)) for key in after | before]
    if high - low == 1:
        return changes
    compared = [pk for change in changes if change.kind == "changed" for pk in change[1:]]
    digests = content_digests(compared)
    return [each for each in changes if each.kind != "changed" or digests[each.before] != digests[each.after]]


def content_digests(revision_ids: list[Any]) -> dict[Any, str]:
    found = Revision.objects.only("fields", "metadata", "trace_id").in_bulk(revision_ids)
    return {pk: jsontext.digest([each.fields, each.metadata, each.trace_id]) for pk, each in found.items()}


def differing_values(change: Change, revisions: dict[int, Revision]) -> list[tuple[str, str, str]]:
    """The name, the text before and the text after, for each field that differs."""
    before, after = (_values(revisions[pk]) if pk else {} for pk in change[1:])
    return [
        (name, *(jsontext.pretty(side[name]) if name in side else "" for side in (before, after)))  # type: ignore[misc]
        for name in after | before
        if name not in before
        or name not in after
        or jsontext.canonical(before[name]) != jsontext.canonical(after[name])
    ]


def _values(revision: Revision) -> dict[str, Any]:
    return revision.fields | {f"{key} (metadata)": value for key, value in revision.metadata.items()}
