from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from judges.labeling.models import Label, Ruling, Session
from judges.labeling.sessions import set_closed
from judgeval_site.projects import names
from judgeval_site.projects.admin_bases import ProjectFilter, ReadOnlyAdmin, ScopedAdmin
from judgeval_site.projects.models import User


@admin.register(Session)
class SessionAdmin(ScopedAdmin):
    list_display = ["name", "project", "kind", "progress", "is_closed", "created_at"]
    list_select_related = ["project"]
    list_filter = [ProjectFilter, "kind", "is_closed"]
    readonly_fields = ["project", "kind", "dataset_version", "sampling", "overlap", "blind", "progress"]
    fields = ["name", "guidelines", "open_to_all", "people", "is_closed", *readonly_fields]
    search_fields = ["name"]
    ordering = ["-created_at"]

    def view_on_site(self, obj: Session) -> str:
        return obj.get_absolute_url()

    def progress(self, session: Session) -> str:
        return f"{session.answers_given:,} of {session.answers_wanted:,}"

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        form.base_fields["people"].queryset = User.objects.filter(memberships__project=obj.project)
        return form

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        # Only these, since people may be labeling meanwhile.
        obj.save(update_fields=["name", "guidelines", "open_to_all"])
        set_closed(obj, obj.is_closed)

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        projects = self.projects(request)
        project = projects.filter(names.matching(request.session.get("project", ""))).first() or projects.first()
        return redirect("new-session", project.handle) if project else redirect("new-project")

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Label, Ruling)
class LabelAdmin(ReadOnlyAdmin):
    list_display = ["example_id", "judge", "dataset", "annotator", "label", "source", "created_at", "replaced_at"]
    list_select_related = ["judge", "dataset"]
    list_filter = [ProjectFilter, "source", "blind"]
    fields = [*list_display, "note", "version", "trace_id", "blind", "after_verdict", "sampling", "held_out"]
    search_fields = ["judge__name", "annotator", "example_id__exact", "note"]
    ordering = ["-pk"]

    def label(self, label: Label) -> str:
        return label.shown
