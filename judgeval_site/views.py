"""Responses that belong to no project."""

from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

PROGRAM_PATHS = ("/api/", "/v1/", "/otel/", "//", "/healthz", "/metrics")


def healthz(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return JsonResponse({"status": "ok"})


def error_page(request: HttpRequest, status: int, title: str, detail: str) -> HttpResponse:
    if request.path.startswith(PROGRAM_PATHS):
        return JsonResponse({"detail": detail}, status=status)
    return render(request, "error.html", {"title": title, "detail": detail}, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(request, 400, "Bad request", "The server could not read this request.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(request, 403, "Not allowed", "Your role does not allow this. Ask a project admin.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = f"There is nothing at {request.path}."
    if request.path.startswith("//"):
        detail += " Remove the trailing slash from JUDGMENT_API_URL."
    elif "/scorers" in request.path and request.path.startswith("/v1/"):
        detail = (
            "This server runs no uploaded code. Pass your Judge class to client.evaluation.run, which runs it in your "
            "own process and stores its scores here, or write a code judge in the admin."
        )
    elif "/test-suites" in request.path and request.path.startswith("/v1/"):
        detail = "This server has no test suites. Use client.offline_tests, or the judgeval-site-client package."
    elif request.path.startswith("/v1/"):
        detail = f"This server does not offer {request.path}. Its own REST API is described at /api/docs/."
    return error_page(request, 404, "Not found", detail)


def server_error(request: HttpRequest) -> HttpResponse:
    return error_page(request, 500, "Something went wrong", "The server failed. Its log has the cause.")
