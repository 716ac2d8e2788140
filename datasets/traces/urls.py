from django.urls import path

from datasets.traces import views

urlpatterns = [
    path("traces/", views.trace_list, name="traces"),
    path("traces/<str:trace_id>/", views.trace_detail, name="trace"),
    path("traces/<str:trace_id>/spans/<str:span_id>/", views.span_detail, name="span"),
    path("traces/<str:trace_id>/tags/", views.change_tags, name="trace-tags"),
    path("traces/<str:trace_id>/conversation/", views.conversation, name="conversation"),
]
