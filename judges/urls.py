from django.urls import path

from judges import views

urlpatterns = [
    path("judges/", views.judge_list, name="judges"),
    path("judges/<str:judge>/", views.judge_detail, name="judge"),
]
