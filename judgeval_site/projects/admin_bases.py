"""Admin pages that show one's own projects only, and change records through the shared operations."""

from collections.abc import Iterable
from typing import Any, ClassVar

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.widgets import RelatedFieldWidgetWrapper
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.html import format_html

from judgeval_site import jsontext
from judgeval_site.errors import Refusal
from judgeval_site.projects import names
from judgeval_site.projects.access import Ability, projects_of
from judgeval_site.projects.doors import user_of
from judgeval_site.projects.forms import refusals_shown_on
from judgeval_site.projects.models import Project, User
from judgeval_site.projects.scoping import Scoped


def json_display(value: Any) -> str:
    return format_html("<pre>{}</pre>", jsontext.pretty(value))


class OperationForm(forms.ModelForm):
    """Calls an operation while validating, so that its refusal appears on the form with nothing lost."""

    user: User

    def perform(self) -> Any:
        """Makes the change, and returns the stored record."""
        raise NotImplementedError

    def _post_clean(self) -> None:
        if not self.errors:
            # Browsers send every line break as CRLF.
            texts = {name: text for name, text in self.cleaned_data.items() if isinstance(text, str)}
            self.cleaned_data.update({name: text.replace("\r\n", "\n") for name, text in texts.items()})
            with refusals_shown_on(self), transaction.atomic():
                self.instance = self.perform()

    def save(self, commit: bool = True) -> Any:
        return self.instance

    def save_m2m(self) -> None:
        pass


class ProjectFilter(admin.SimpleListFilter):
    title = parameter_name = "project"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(str(project.pk), project.name) for project in model_admin.projects(request)]

    def queryset(self, request: HttpRequest, queryset: Any) -> QuerySet:
        chosen = self.value()
        return queryset.within(Project.objects.filter(names.matching(chosen))) if chosen else queryset

    def has_output(self) -> bool:
        return True


class ScopedAdmin(admin.ModelAdmin):
    needs = Ability.EDIT
    list_filter: ClassVar[Any] = [ProjectFilter]
    list_display: Any
    fields: ClassVar[Any]
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def projects(self, request: HttpRequest) -> QuerySet[Project]:
        return projects_of(user_of(request), self.needs)

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        records: Any = super().get_queryset(request)
        return records.within(self.projects(request))

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.related_model is Project:
            kwargs["queryset"] = self.projects(request)
        elif issubclass(db_field.related_model, Scoped):
            kwargs["queryset"] = db_field.related_model.objects.within(self.projects(request))
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field: Any = super().formfield_for_dbfield(db_field, request, **kwargs)
        if field and isinstance(field.widget, RelatedFieldWidgetWrapper):
            field.widget = field.widget.widget  # without the icons that edit the related record in a pop-up
        if db_field.name == "description":
            field.widget.attrs["rows"] = 2
        return field

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        project = request.session.get("project") or self.projects(request).values_list("pk", flat=True).first()
        return {"project": project, **super().get_changeform_initial_data(request)}

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, obj, change, **kwargs)
        form.user = user_of(request)  # the class is made anew for each request
        return form

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if not isinstance(form, OperationForm):
            super().save_model(request, obj, form, change)

    def has_module_permission(self, request: HttpRequest) -> bool:
        # Asked some fifty times a page, by the navigation.
        known = request.__dict__.setdefault("admin_abilities", {})
        if self.needs not in known:
            user = user_of(request)
            known[self.needs] = user.is_active and (user.is_superuser or self.projects(request).exists())
        return known[self.needs]

    # A record is only ever reached through `get_queryset`, so its own project needs no second check.
    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_module_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_module_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_module_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_module_permission(request)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        for record in queryset:
            self.delete_model(request, record)

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return self._showing_refusals(super().delete_view, request, *args, **kwargs)

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return self._showing_refusals(super().response_action, request, *args, **kwargs)

    def _showing_refusals(self, view: Any, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            with transaction.atomic():
                return view(request, *args, **kwargs)
        except Refusal as refusal:
            self.message_user(request, str(refusal), messages.ERROR)
            return HttpResponseRedirect(request.get_full_path())


class ReadOnlyAdmin(ScopedAdmin):
    """For history, which nobody rewrites."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class NamedAdmin(ScopedAdmin):
    """Deleting goes through `Named.remove`, which keeps whatever runs or labels refer to."""

    search_fields = ["name", "description"]
    ordering = ["name"]
    removal_note = "What finished runs refer to is archived, and stays readable from them."

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["project", *self.readonly_fields] if obj else []

    def view_on_site(self, obj: Any) -> str:
        return obj.get_absolute_url()

    def get_deleted_objects(self, objs: Iterable[Any], request: HttpRequest) -> Any:
        records = [str(record) for record in objs]
        return [*records, self.removal_note], {self.opts.verbose_name_plural: len(records)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        obj.remove(user_of(request))
