from django.urls import path

from datasets.traces import views

urlpatterns = [path("traces/<str:trace_id>/", views.trace_detail, name="trace")]
