"""The Python and TypeScript SDKs describe a judge differently. Both become one `JudgeChange` here."""

from typing import Annotated, Any, Literal
from uuid import uuid5

from msgspec import Meta, Struct

from judges.models import Judge
from judgeval_site.errors import Refusal
from judgeval_site.shapes import shaped

EFFORTS = {"lite": "low", "normal": "", "high": "high"}
Count = Annotated[int, Meta(ge=0, lt=10**9)]


class JudgeChange(Struct, kw_only=True):
    name: str = ""
    description: str | None = None
    spec: dict[str, Any] = {}
    note: str | None = None
    source: str = "latest"
    number: tuple[int, int] | None = None
    promote: bool = True


class _Flat(Struct):
    name: str = ""
    prompt: str | None = None
    model: str | None = None
    score_type: str | None = None
    description: str | None = None
    judge_description: str | None = None
    categories: list[dict[str, Any]] | None = None
    min_score: int | float | None = None
    max_score: int | float | None = None
    source_major_version: Count | None = None
    source_minor_version: Count | None = None
    target_major_version: Count | None = None
    target_minor_version: Count | None = None


class _Camel(Struct, rename="camel"):
    pass


class _Config(_Camel):
    prompt: str = ""
    description: str | None = None
    reasoning_level: Literal["lite", "normal", "high"] | None = None
    min_score: int | float | None = None
    max_score: int | float | None = None


class _Output(_Camel):
    behavior_id: str = ""
    name: str = ""
    description: str | None = None


class _Scale(_Camel):
    score_type: str
    outputs: list[_Output] = []


class VersionNumber(Struct):
    major: Count
    minor: Count


class _NewJudge(_Camel):
    name: str
    initial_version: _Scale
    config: _Config
    judge_type: Literal["prompt"] = "prompt"
    judge_description: str | None = None


class _NewVersion(_Scale, kw_only=True):
    config: _Config
    target_version: VersionNumber
    judge_type: Literal["prompt"] = "prompt"
    promote_to_production: bool = False


class _Update(_Camel):
    judge_description: str | None = None
    new_version: _NewVersion | None = None


def behavior_id(judge: Judge, name: str, description: str) -> str:
    """The Python SDK refers to a category that it keeps by an id, which is derived and not stored."""
    return str(uuid5(judge.pk, f"{name}\n{description}"))


def read_creation(body: Any) -> JudgeChange:
    if isinstance(body, dict) and "judge" in body:
        new = shaped(body["judge"], _NewJudge)
        spec = _nested_spec(new.initial_version, new.config, {})
        return JudgeChange(name=new.name, description=new.judge_description, spec=spec, note=new.config.description)
    return _read_flat(shaped(body, _Flat))


def read_update(body: Any, judge: Judge) -> JudgeChange:
    if not isinstance(body, dict) or "update" not in body:
        return _read_flat_update(shaped(body, _Flat), judge)
    update = shaped(body["update"], _Update)
    change = JudgeChange(description=update.judge_description)
    if new := update.new_version:
        categories = {category for version in judge.versions.all() for category in version.spec.categories}
        kept = {behavior_id(judge, each.name, each.description): each for each in categories}
        change.spec, change.note = _nested_spec(new, new.config, kept), new.config.description
        change.number = (new.target_version.major, new.target_version.minor)
        change.promote = new.promote_to_production
    return change


def _nested_spec(scale: _Scale, config: _Config, kept: dict[str, Any]) -> dict[str, Any]:
    if unknown := [each.behavior_id for each in scale.outputs if each.behavior_id not in ("", *kept)]:
        raise Refusal(f"This judge has no category with the id {unknown[0]!r}.")
    outputs = [kept.get(output.behavior_id, output) for output in scale.outputs]
    spec: dict[str, Any] = {
        "prompt": config.prompt,
        "score_type": scale.score_type,
        "categories": [{"name": each.name, "description": each.description or ""} for each in outputs],
    }
    if config.reasoning_level:
        spec["effort"] = EFFORTS[config.reasoning_level]
    if scale.score_type == "numeric":
        spec |= {"min": config.min_score, "max": config.max_score}
    return spec


def _read_flat(flat: _Flat) -> JudgeChange:
    given = {
        "prompt": flat.prompt,
        "model": flat.model,
        "score_type": flat.score_type,
        "categories": flat.categories,
        "min": flat.min_score,
        "max": flat.max_score,
    }
    spec = {key: value for key, value in given.items() if value is not None}
    return JudgeChange(name=flat.name, description=flat.judge_description, spec=spec, note=flat.description)


def _read_flat_update(flat: _Flat, judge: Judge) -> JudgeChange:
    change, latest = _read_flat(flat), judge.latest_version()
    if flat.source_major_version is not None or flat.source_minor_version is not None:
        major = latest.major if flat.source_major_version is None else flat.source_major_version
        change.source = f"{major}" if flat.source_minor_version is None else f"{major}.{flat.source_minor_version}"
    if flat.target_major_version is not None or flat.target_minor_version is not None:
        major = latest.major if flat.target_major_version is None else flat.target_major_version
        last = judge.versions.filter(major=major).order_by("minor").last()
        next_minor = last.minor + 1 if last else 0
        change.number = (major, next_minor if flat.target_minor_version is None else flat.target_minor_version)
    return change
