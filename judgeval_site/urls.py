from django.contrib import admin
from django.urls import URLResolver, include, path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from judgeval_site import views

PROJECT_APPS = ["datasets", "datasets.traces", "judges", "judges.labeling", "runs", "runs.alignment", "runs.operating"]


def doors(module: str) -> list[URLResolver]:
    return [path("", include(f"{app}.{module}")) for app in PROJECT_APPS]


urlpatterns = [
    path("healthz", views.healthz),
    path("", include("runs.operating.metrics")),
    path("admin/", admin.site.urls),
    path("", include("judgeval_site.projects.urls")),
    path("p/<str:project>/", include(doors("urls"))),
    path("api/schema/", SpectacularJSONAPIView.as_view(), name="schema"),
    path("api/docs/", SpectacularSwaggerSplitView.as_view(), name="api-docs"),
    path("api/", include("judgeval_site.projects.api")),
    path("api/projects/<str:project>/", include(doors("api"))),
    path("v1/", include("judgeval_site.projects.sdk")),
    path("v1/projects/<str:project>/", include("datasets.sdk")),
    path("v1/projects/<str:project>/", include("judges.sdk")),
    path("v1/projects/<str:project>/", include("runs.sdk")),
    path("otel/v1/", include("datasets.traces.otlp_api")),
]

handler400 = views.bad_request
handler403 = views.forbidden
handler404 = views.not_found
handler500 = views.server_error
