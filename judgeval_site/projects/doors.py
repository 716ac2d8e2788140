"""The bases of every page and endpoint inside a project. Each gets an `Access`, or is never called."""

from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any, cast

from django.contrib.auth.decorators import login_required
from django.db.models import QuerySet
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.cache import patch_vary_headers
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRefresh
from rest_framework.generics import GenericAPIView
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from judgeval_site.errors import Forbidden, Refusal
from judgeval_site.projects.access import Ability, Access, enter, projects_of
from judgeval_site.projects.models import ApiKey, Project, User
from judgeval_site.views import error_page

View = Callable[..., HttpResponseBase]
FORM = ("GET", "POST")


def user_of(request: HttpRequest | Request) -> User:
    return cast(User, request.user)


def key_of(request: Request) -> ApiKey | None:
    return cast(ApiKey | None, request.auth)


def is_htmx(request: HttpRequest) -> bool:
    return request.headers.get("HX-Request") == "true"


def project_view(needs: Ability, methods: tuple[str, ...] = ("GET", "HEAD")) -> Callable[[View], View]:
    """Calls the view as `view(request, access, ...)`, and shows any refusal as a page."""

    def decorate(view: View) -> View:
        @login_required
        @require_http_methods(list(methods))
        def signed_in(request: HttpRequest, project: str, **arguments: Any) -> HttpResponseBase:
            try:
                return view(request, enter(user_of(request), project, needs), **arguments)
            except Refusal as refusal:
                return error_page(request, refusal.status, HTTPStatus(refusal.status).phrase, str(refusal))

        @wraps(view)
        def door(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            if is_htmx(request) and not request.user.is_authenticated:
                # Otherwise the sign-in page would be swapped into a corner of the old one.
                return HttpResponseClientRefresh()
            response = signed_in(request, **arguments)
            patch_vary_headers(response, ["HX-Request"])
            return response

        return door

    return decorate


def render_page(
    request: HttpRequest, access: Access, template: str, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    """Renders a template with what the site's shell needs."""
    shell = {"access": access, "project": access.project, "projects": projects_of(access.user)}
    return render(request, template, shell | context, status=status)


def form_page(
    request: HttpRequest,
    access: Access,
    form: BaseForm,
    title: str,
    action: str,
    back: Any = None,
    template: str = "form_page.html",
    **context: Any,
) -> HttpResponse:
    """A page that is one form. `back` is a record, or a text and a path."""
    if back is not None:
        text, url = back if isinstance(back, tuple) else (str(back), back.get_absolute_url())
        context |= {"back_text": text, "back_url": url}
    return render_page(request, access, template, {"form": form, "title": title, "action": action, **context})


class ProjectEndpoint(GenericAPIView):
    reading_needs = Ability.READ
    writing_needs = Ability.EDIT
    # POSTs that only look something up, and so are open to read-only keys.
    only_reads = False

    access: Access

    @property
    def project(self) -> Project:
        return self.access.project

    def project_reference(self) -> str:
        return self.kwargs["project"]

    def page(self, records: QuerySet, serializer: type[Serializer]) -> Response:
        rows = serializer(self.paginate_queryset(records), many=True, context={"request": self.request})
        return self.get_paginated_response(rows.data)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        reads = self.only_reads or request.method in SAFE_METHODS
        needs = self.reading_needs if reads else self.writing_needs
        key = key_of(request)
        self.access = enter(user_of(request), self.project_reference(), needs, key)
        if key and key.read_only and not reads:
            raise Forbidden("This API key is read-only.")


class SdkEndpoint(ProjectEndpoint):
    """A route of the official SDKs, whose shape is theirs and so is left out of our OpenAPI document."""

    schema = None
