from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.cache import add_never_cache_headers

from judgeval_site.projects import admin_forms
from judgeval_site.projects.access import Ability, projects_of
from judgeval_site.projects.admin_bases import ProjectFilter, ScopedAdmin
from judgeval_site.projects.doors import user_of
from judgeval_site.projects.keys import revoke_key
from judgeval_site.projects.membership import remove_member
from judgeval_site.projects.models import ApiKey, Member, Project, User


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin):
    """For superusers. People are deactivated and never deleted, so that their work keeps their name."""

    fieldsets = [
        (None, {"fields": ["username", "password", "first_name", "last_name", "email"]}),
        ("Standing", {"fields": ["is_active", "is_superuser"]}),
    ]
    list_display = ["username", "email", "is_active", "is_superuser", "last_login"]
    list_filter = ["is_active", "is_superuser"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Project)
class ProjectAdmin(ScopedAdmin):
    needs = Ability.MANAGE
    form = admin_forms.ProjectAdminForm
    fields = search_fields = ["name"]
    list_display = ["name", "created_at"]
    list_filter = []

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return self.projects(request)

    def view_on_site(self, obj: Project) -> str:
        return obj.get_absolute_url()

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Member)
class MemberAdmin(ScopedAdmin):
    needs = Ability.MANAGE
    list_display = ["user", "project", "role"]
    list_select_related = ["user", "project"]
    list_filter = [ProjectFilter, "role"]
    search_fields = ["user__username", "user__email"]
    ordering = ["project__name", "user__username"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["project", "user", "role"] if obj else ["project", "username", "password", "role"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["project", "user"] if obj else []

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        remove_member(obj, user_of(request))

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        kwargs["form"] = admin_forms.MemberRoleForm if obj else admin_forms.NewMemberForm
        return super().get_form(request, obj, change, **kwargs)


@admin.register(ApiKey)
class ApiKeyAdmin(ScopedAdmin):
    """People see their own keys, and those limited to a project that they manage. Deleting one revokes it."""

    list_display = ["name", "prefix", "user", "project", "read_only", "created_at", "last_used_at"]
    list_select_related = ["user", "project"]
    list_filter = [ProjectFilter, "read_only"]
    search_fields = ["name", "prefix", "user__username"]
    ordering = ["-created_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        user = user_of(request)
        if user.is_superuser:
            return ApiKey.objects.all()
        return ApiKey.objects.within(projects_of(user, Ability.MANAGE)) | ApiKey.objects.filter(user=user)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return self.list_display if obj else ["name", "project", "read_only"]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        return super().get_form(request, obj, change, **kwargs, **({} if obj else {"form": admin_forms.NewKeyForm}))

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.secret = form.secret

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        revoke_key(obj, user_of(request))

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> HttpResponse:
        # Rendered at once: a message or a redirect would put the secret in a cookie or a URL.
        context = {**self.admin_site.each_context(request), "title": f"Key “{obj}” is ready", "key": obj}
        response = TemplateResponse(request, "admin/new_key.html", context)
        add_never_cache_headers(response)
        return response
