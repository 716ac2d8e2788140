from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from judges import versioning
from judges.admin_forms import NUMBERS, JudgeForm
from judges.models import Judge, JudgeVersion
from judgeval_site.projects.admin_bases import NamedAdmin, ProjectFilter, ReadOnlyAdmin, json_display


def shown_when(field: str, value: str, fields: list[str]) -> tuple[None, dict[str, Any]]:
    """A group of fields that admin.js hides unless `field` has `value`."""
    return None, {"fields": fields, "classes": [f"when-{field}-{value}"]}


@admin.register(Judge)
class JudgeAdmin(NamedAdmin):
    form = JudgeForm
    list_display = ["name", "project", "kind", "scale", "prod_version", "created_at"]
    list_select_related = ["project", "prod"]
    list_filter = [ProjectFilter, "prod__kind"]
    readonly_fields = ["versions"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        return [
            (None, {"fields": ["project", "name", "description"]}),
            ("How it judges", {"fields": ["kind"]}),
            shown_when("kind", "prompt", ["prompt", "model", "effort"]),
            shown_when("kind", "rule", ["rule_text", "rule_type", "rule_expected", "rule_ignore_case"]),
            ("What it answers", {"fields": ["score_type"]}),
            shown_when("score_type", "binary", ["passes_on"]),
            shown_when("score_type", "numeric", NUMBERS),
            shown_when("score_type", "categorical", ["categories", "ordered", "passing_categories"]),
            *(
                [("Saving a change makes a version", {"fields": ["versions", "note", "meaning_changed", "promote"]})]
                if obj
                else []
            ),
        ]

    def kind(self, judge: Judge) -> str:
        return judge.current.kind

    def scale(self, judge: Judge) -> str:
        return judge.current.spec.scale_in_words

    def prod_version(self, judge: Judge) -> str:
        return judge.current.number

    def versions(self, judge: Judge) -> str:
        return format_html(
            'This form shows {}, the latest. The prod version is {}. <a href="{}?judge={}">All versions</a>',
            judge.latest_version().number,
            judge.current.number,
            reverse("admin:judges_judgeversion_changelist"),
            judge.pk,
        )


@admin.register(JudgeVersion)
class JudgeVersionAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "is_prod", "kind", "model_name", "note", "created_by", "created_at"]
    list_select_related = ["judge", "provider", "created_by"]
    list_filter = [ProjectFilter, "kind"]
    fields = ["judge", "number", *list_display[1:], "shown_definition"]
    search_fields = ["judge__name", "note"]
    ordering = ["-created_at"]
    actions = ["promote"]

    def view_on_site(self, obj: JudgeVersion) -> str:
        return obj.get_absolute_url()

    @admin.display(description="Prod", boolean=True)
    def is_prod(self, version: JudgeVersion) -> bool:
        return version.judge.prod_id == version.pk

    @admin.display(description="Model")
    def model_name(self, version: JudgeVersion) -> str:
        return version.model

    @admin.display(description="Definition")
    def shown_definition(self, version: JudgeVersion) -> str:
        return json_display(version.definition)

    @admin.action(description="Make prod")
    def promote(self, request: HttpRequest, versions: QuerySet[JudgeVersion]) -> None:
        for version in {each.judge_id: each for each in versions.order_by("major", "minor")}.values():
            versioning.promote_version(version.judge, version)
            self.message_user(request, f"{version} is now prod.")
