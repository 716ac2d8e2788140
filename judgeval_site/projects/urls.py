from django.contrib.auth.views import LogoutView
from django.urls import path

from judgeval_site.projects import job_views, views

urlpatterns = [
    path("", views.home, name="home"),
    path("sign-in/", views.sign_in, name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("password/", views.change_password, name="change-password"),
    path("setup/<str:token>/", views.create_first_admin, name="first-admin"),
    path("invite/<str:token>/", views.join, name="invite"),
    path("projects/new/", views.new_project, name="new-project"),
    path("p/<str:project>/", views.project, name="project"),
    path("p/<str:project>/jobs/<uuid:job_id>/", job_views.job_page, name="job"),
]
