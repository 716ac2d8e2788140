from typing import Any

from django.db import transaction
from django.urls import path
from msgspec import Struct
from rest_framework.request import Request
from rest_framework.response import Response

from judges import sdk_dialects, versioning
from judges.lookup import find_judge, find_judge_version
from judges.models import Judge, JudgeVersion
from judges.specs import parse_spec
from judgeval_site.projects.doors import SdkEndpoint
from judgeval_site.shapes import shaped

REASONING_LEVELS = {effort: level for level, effort in sdk_dialects.EFFORTS.items()}
JUDGE_TYPES = {"prompt": "prompt", "rule": "deterministic", "code": "custom", "external": "custom"}
# Settings of hosted monitoring, which the Python SDK needs in a lookup only to send them back.
ECHOED_KEYS = [
    "online_environment_names",
    "online_evaluation_mode",
    "online_sampling_rate",
    "online_span_triggers",
    "online_session_scoring",
    "session_evaluation_count_enabled",
    "session_evaluation_idle_enabled",
    "session_evaluation_min_candidate_traces",
    "session_evaluation_max_wait_minutes",
]
# What the SDKs take a numeric judge's bounds to be when none are given.
DEFAULT_BOUNDS = {"min": 0, "max": 1}


class Lookup(Struct):
    version: str | sdk_dialects.VersionNumber = "latest"


def judge_entry(judge: Judge, version: JudgeVersion) -> dict[str, Any]:
    """Holds the keys of both SDKs."""
    spec = version.spec
    definition = {
        "prompt": spec.prompt,
        "model": spec.model,
        "reasoning_level": REASONING_LEVELS.get(spec.effort),
        "description": version.note or None,
        "min_score": spec.min,
        "max_score": spec.max,
    }
    outputs = [
        {
            "behavior_id": sdk_dialects.behavior_id(judge, category.name, category.description),
            "name": category.name,
            "description": category.description,
        }
        for category in spec.categories
    ]
    return {
        **dict.fromkeys(ECHOED_KEYS),
        **definition,
        "id": judge.pk,
        "name": judge.name,
        "judge_type": JUDGE_TYPES[spec.kind],
        "judge_description": judge.description or None,
        "score_type": spec.score_type,
        "categories": spec.categories or None,
        "major_version": version.major,
        "minor_version": version.minor,
        "judge_major_version": version.major,
        "judge_minor_version": version.minor,
        "outputs": outputs,
        "definition": definition,
    }


class Judges(SdkEndpoint):
    def post(self, request: Request, project: str) -> Response:
        new = sdk_dialects.read_creation(request.data)
        spec = parse_spec(DEFAULT_BOUNDS | new.spec if new.spec.get("score_type") == "numeric" else new.spec)
        judge = versioning.create_judge(
            self.project, self.access.user, new.name, spec, new.description or "", new.note or ""
        )
        return Response({"judge_id": judge.pk})


class JudgeDetail(SdkEndpoint):
    @transaction.atomic
    def patch(self, request: Request, project: str, judge: str) -> Response:
        found = find_judge(self.project, judge)
        change = sdk_dialects.read_update(request.data, found)
        found.describe(description=change.description)
        version = find_judge_version(found, change.source)
        if change.spec or change.number or change.note is not None:
            version = versioning.save_version(
                found,
                self.access.user,
                versioning.revised(version, change.spec),
                note=version.note if change.note is None else change.note,
                number=change.number,
                promote=change.promote,
                base=version,
            )
        return Response({"judge": judge_entry(found, version)})


class JudgeLookup(SdkEndpoint):
    only_reads = True

    def post(self, request: Request, project: str, judge: str) -> Response:
        found, wanted = find_judge(self.project, judge), shaped(request.data, Lookup).version
        reference = wanted if isinstance(wanted, str) else f"{wanted.major}.{wanted.minor}"
        return Response({"judge": judge_entry(found, find_judge_version(found, reference))})


urlpatterns = [
    path("judges", Judges.as_view()),
    path("judges/<str:judge>", JudgeDetail.as_view()),
    path("judges/<str:judge>/lookup", JudgeLookup.as_view()),
]
