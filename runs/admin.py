from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import path

from judgeval_site.projects.admin_bases import NamedAdmin, ProjectFilter, ReadOnlyAdmin
from judgeval_site.projects.doors import user_of
from judgeval_site.projects.forms import refusals_as_messages
from runs import lifecycle, playground
from runs.forms import ConfigForm
from runs.lookup import with_judges
from runs.models import Run, Score, TestConfig
from runs.testing import run_config


@admin.register(TestConfig)
class ConfigAdmin(NamedAdmin):
    form = ConfigForm
    list_display = ["name", "project", "dataset", "judge_names", "created_at"]
    readonly_fields = ["dataset"]
    search_fields = ["name", "description", "dataset__name"]
    actions = ["start"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return with_judges(TestConfig.objects.within(self.projects(request)))

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return [*(["project"] if obj else []), "name", "description", "dataset", *ConfigForm.declared_fields]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        form.projects = obj.project if obj else self.projects(request)
        return form

    @admin.display(description="Judges")
    def judge_names(self, config: TestConfig) -> str:
        return ", ".join(map(str, config.judges.all()))

    @admin.action(description="Run selected test configs")
    def start(self, request: HttpRequest, configs: QuerySet[TestConfig]) -> None:
        for config in configs:
            with refusals_as_messages(request):
                self.message_user(request, f"Started {run_config(config, user_of(request))}.")


@admin.register(Run)
class RunAdmin(ReadOnlyAdmin):
    list_display = ["name", "project", "config", "status", "scores_done", "created_at"]
    list_select_related = ["project", "config"]
    list_filter = [ProjectFilter, "status", "purpose"]
    fields = [*list_display, "dataset_version", "error", "repetitions", "reuse", "created_by", "finished_at"]
    search_fields = ["name", "config__name"]
    ordering = ["-created_at"]
    actions = ["cancel", "resume"]

    def get_urls(self) -> list[Any]:
        guarded = self.admin_site.admin_view
        return [
            path("playground/fit/", guarded(playground.fit), name="judge-fit"),
            path("playground/try/", guarded(playground.try_draft), name="judge-try"),
            path("playground/<uuid:run_id>/", guarded(playground.trial), name="judge-trial"),
            *super().get_urls(),
        ]

    def view_on_site(self, obj: Run) -> str:
        return obj.get_absolute_url()

    def scores_done(self, run: Run) -> str:
        counts = run.totals.counts
        return f"{counts['total'] - counts['pending'] - counts['cancelled']:,} of {counts['total']:,}"

    @admin.action(description="Cancel selected runs")
    def cancel(self, request: HttpRequest, runs: QuerySet[Run]) -> None:
        for run in runs:
            with refusals_as_messages(request):
                lifecycle.cancel_run(run.pk)

    @admin.action(description="Resume selected runs")
    def resume(self, request: HttpRequest, runs: QuerySet[Run]) -> None:
        for run in runs:
            with refusals_as_messages(request):
                lifecycle.resume_run(run.pk)


@admin.register(Score)
class ScoreAdmin(ReadOnlyAdmin):
    list_display = ["id", "run", "version", "state", "label", "passed", "cause"]
    list_select_related = ["run", "version__judge"]
    list_filter = [ProjectFilter, "state", "passed"]
    fields = [*list_display[1:], "reason"]
    search_fields = ["run__name", "version__judge__name", "reason"]
    ordering = ["-pk"]

    def view_on_site(self, obj: Score) -> str:
        return obj.get_absolute_url()
