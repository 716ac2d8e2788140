from django.contrib.auth.views import LogoutView
from django.urls import path

from judgeval_site.projects import job_views, signing_in, team_views, views

urlpatterns = [
    path("", views.home, name="home"),
    path("sign-in/", signing_in.SignIn.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("password/", signing_in.change_password, name="change-password"),
    path("reset/<str:uidb64>/<str:token>/", signing_in.reset_password, name="reset-password"),
    path("setup/<str:token>/", views.create_first_admin, name="first-admin"),
    path("invite/<str:token>/", views.join, name="invite"),
    path("projects/new/", views.new_project, name="new-project"),
    path("p/<str:project>/", views.project, name="project"),
    path("p/<str:project>/jobs/<uuid:job_id>/", job_views.job_page, name="job"),
    path("p/<str:project>/settings/", team_views.keys, name="settings"),
    path("p/<str:project>/settings/members/", team_views.members),
    path("p/<str:project>/settings/audit/", team_views.audit_trail),
]
