from django.urls import path

from datasets import views

urlpatterns = [
    path("datasets/", views.dataset_list, name="datasets"),
    path("datasets/<str:dataset>/", views.dataset_detail, name="dataset"),
]
