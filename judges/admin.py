from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.urls import path, reverse
from django.utils.html import format_html
from django.views.decorators.http import require_POST

import judges.providers.admin  # noqa: F401 - registers the providers
from judges import files, versioning
from judges.admin_forms import NUMBERS, RULES, JudgeForm, form_values
from judges.lookup import find_judge_version
from judges.models import Judge, JudgeVersion
from judges.specs import parse_spec
from judges.starters import STARTERS
from judgeval_site import jsontext
from judgeval_site.errors import NotFound
from judgeval_site.projects import names
from judgeval_site.projects.admin_bases import NamedAdmin, ProjectFilter, ReadOnlyAdmin, json_display
from judgeval_site.projects.doors import user_of
from judgeval_site.projects.forms import refusals_as_messages
from judgeval_site.projects.models import AuditEvent

VERSIONS_SHOWN = 50
# In the editor's address, it has saving lead back to the judge's own page.
FROM_SITE = "from_site"


def shown_when(fields: list[str], **values: Iterable[str]) -> tuple[None, dict[str, Any]]:
    """A group of fields that admin.js hides unless each named field has one of its values."""
    return None, {"fields": fields, "classes": [f"when-{field}-{'-'.join(each)}" for field, each in values.items()]}


def rule_options() -> list[tuple[None, dict[str, Any]]]:
    names = ["text", "path", "expected", "ignore_case", "tolerance", "at_least", "at_most", "key", "match"]
    checks = {name: [check for check, (_, options) in RULES.items() if name in options.split()] for name in names}
    return [shown_when([f"rule_{name}"], kind=["rule"], rule_type=checks[name]) for name in names]


@admin.register(Judge)
class JudgeAdmin(NamedAdmin):
    form = JudgeForm
    list_display = ["name", "project", "kind", "scale", "prod_version", "created_at"]
    list_select_related = ["project", "prod"]
    list_filter = [ProjectFilter, "prod__kind"]
    readonly_fields = ["versions"]
    actions = ["clone", "export", "archive"]
    change_form_template = "admin/judge_form.html"
    change_list_template = "admin/judge_list.html"

    def get_urls(self) -> list[Any]:
        return [
            path("import/", self.admin_site.admin_view(require_POST(self.import_view)), name="import-judges"),
            *super().get_urls(),
        ]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        saving = ("Saving a change makes a version", {"fields": ["versions", "note", "meaning_changed", "promote"]})
        return [
            (None, {"fields": ["project", "name", "description"]}),
            ("How it judges", {"fields": ["kind"]}),
            shown_when(["prompt", "model", "effort", "few_shots", "pairwise"], kind=["prompt"]),
            shown_when(["code"], kind=["code"]),
            shown_when(["rule_type"], kind=["rule"]),
            *rule_options(),
            shown_when(["focus"], kind=["prompt", "rule", "code"]),
            ("What it answers", {"fields": ["score_type"]}),
            shown_when(["passes_on"], score_type=["binary"]),
            shown_when(NUMBERS, score_type=["numeric"]),
            shown_when(["categories", "ordered", "passing_categories"], score_type=["categorical"]),
            *([saving] if obj else []),
        ]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        if obj:
            try:
                form.base = obj.editing = find_judge_version(obj, request.GET.get("version"))
            except NotFound:
                form.base = obj.editing = obj.current
        return form

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        initial = super().get_changeform_initial_data(request)
        if starter := dict(STARTERS.get(name := request.GET.get("starter", ""), {})):
            initial |= {"name": name, "description": starter.pop("description"), **form_values(parse_spec(starter))}
        return initial

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        return super().render_change_form(request, context | {"starters": list(STARTERS)}, *args, **kwargs)

    def response_post_save_add(self, request: HttpRequest, obj: Any) -> HttpResponseRedirect:
        if FROM_SITE in request.GET:
            return HttpResponseRedirect(obj.get_absolute_url())
        return super().response_post_save_add(request, obj)

    def response_post_save_change(self, request: HttpRequest, obj: Any) -> HttpResponseRedirect:
        if FROM_SITE in request.GET:
            return HttpResponseRedirect(obj.latest_version().get_absolute_url())
        return super().response_post_save_change(request, obj)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"projects": self.projects(request)})

    def kind(self, judge: Judge) -> str:
        return judge.current.kind

    def scale(self, judge: Judge) -> str:
        return judge.current.spec.scale_in_words

    def prod_version(self, judge: Judge) -> str:
        return judge.current.number

    def versions(self, judge: Any) -> str:
        history = reverse("admin:judges_judge_history", args=[judge.pk])
        text = 'You are editing v{}. Prod is v{}. <a href="{}">All versions</a>'
        return format_html(text, judge.editing.number, judge.current.number, history)

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        judge = get_object_or_404(self.get_queryset(request).filter(names.matching(object_id)))
        if request.method == "POST":
            with refusals_as_messages(request):
                versioning.promote_version(
                    judge, find_judge_version(judge, request.POST.get("promote")), user_of(request)
                )
                self.message_user(request, f"{judge.current} is now prod.")
            return HttpResponseRedirect(request.path)
        versions = list(judge.versions.select_related("created_by", "provider").order_by("-pk")[: VERSIONS_SHOWN + 1])
        texts = [
            {key: jsontext.pretty(value) for key, value in versioning.portable(each).as_dict().items()}
            for each in versions
        ]
        changes = [
            [(key, old.get(key, ""), new.get(key, "")) for key in new | old if old.get(key) != new.get(key)]
            for new, old in zip(texts, [*texts[1:], {}], strict=True)
        ]
        context = {
            **self.admin_site.each_context(request),
            "title": f"Versions of {judge}",
            "judge": judge,
            "versions": list(zip(versions, changes, strict=True))[:VERSIONS_SHOWN],
            "events": AuditEvent.objects.filter(target_id=str(judge.pk)).order_by("-pk")[:100],
        }
        return TemplateResponse(request, "admin/judge_history.html", context)

    def import_view(self, request: HttpRequest) -> HttpResponse:
        project = get_object_or_404(self.projects(request).filter(names.matching(request.POST.get("project", ""))))
        with refusals_as_messages(request):
            text = jsontext.decoded(file.read()) if (file := request.FILES.get("file")) else ""
            self.message_user(
                request, ", ".join(str(each.current) for each in files.import_yaml(project, user_of(request), text))
            )
        return HttpResponseRedirect(reverse("admin:judges_judge_changelist"))

    @admin.action(description="Clone selected judges")
    def clone(self, request: HttpRequest, judges: QuerySet[Judge]) -> None:
        for judge in judges:
            self.message_user(request, f"Made {versioning.clone_judge(judge, user_of(request))}.")

    @admin.action(description="Export selected judges as YAML")
    def export(self, request: HttpRequest, judges: QuerySet[Judge]) -> HttpResponse:
        headers = {"Content-Disposition": 'attachment; filename="judges.yaml"'}
        return HttpResponse(files.as_yaml(judges), "application/yaml; charset=utf-8", headers=headers)

    @admin.action(description="Archive selected judges")
    def archive(self, request: HttpRequest, judges: QuerySet[Judge]) -> None:
        for judge in judges:
            judge.remove(user_of(request), keep=True)
            self.message_user(request, f"Archived {judge}. Its versions, scores and labels are kept.")


@admin.register(JudgeVersion)
class JudgeVersionAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "is_prod", "kind", "model_name", "note", "created_by", "created_at"]
    list_select_related = ["judge", "provider", "created_by"]
    list_filter = [ProjectFilter, "kind"]
    fields = ["judge", "number", *list_display[1:], "shown_definition"]
    search_fields = ["judge__name", "note"]
    ordering = ["-created_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).filter(judge__archived_at=None)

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
