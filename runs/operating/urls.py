from django.urls import path

from runs.operating import views

urlpatterns = [path("settings/data/", views.customer_data), path("settings/status/", views.server_status)]
