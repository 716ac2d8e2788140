from typing import Any

from rest_framework import serializers

from datasets.drafts import Draft
from judgeval_site.projects.api import NamedSerializer


class DatasetSerializer(NamedSerializer):
    version = serializers.IntegerField(source="current.number")
    example_count = serializers.IntegerField(source="current.example_count")
    schema = serializers.JSONField(source="current.schema")


class ChangedDatasetSerializer(DatasetSerializer):
    added = serializers.IntegerField(required=False)
    changed = serializers.IntegerField(required=False)
    removed = serializers.IntegerField(required=False)
    skipped = serializers.IntegerField(required=False, help_text="Invalid rows, left out on request.")
    problems = serializers.ListField(required=False, child=serializers.DictField())
    notes = serializers.ListField(required=False, child=serializers.CharField(), help_text="On how a file was read.")


def changed(draft: Draft, **more: Any) -> dict[str, Any]:
    counts = {name: getattr(draft, name) for name in ("added", "changed", "removed", "skipped", "problems")}
    return DatasetSerializer(draft.dataset).data | counts | more
