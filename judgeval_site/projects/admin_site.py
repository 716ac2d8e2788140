from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse

from judgeval_site.projects.access import Ability, projects_of
from judgeval_site.projects.doors import user_of


class ProjectAdminSite(admin.AdminSite):
    """Open to whoever can edit a project. Django's staff flag and model permissions play no part."""

    site_header = site_title = "Judgeval Site"
    index_title = "Admin"

    def has_permission(self, request: HttpRequest) -> bool:
        user = user_of(request)
        return user.is_active and (user.is_superuser or projects_of(user, Ability.EDIT).exists())

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if request.user.is_authenticated and not self.has_permission(request):
            raise PermissionDenied
        return redirect_to_login(request.GET.get("next", "/admin/"))

    def register(self, model_or_iterable: Any, admin_class: Any = None, **options: Any) -> None:
        # Libraries register groups and task queues, which are of no use here and not scoped to a project.
        if not admin_class.__module__.startswith(("django.", "django_q.")):
            super().register(model_or_iterable, admin_class, **options)
