from django.urls import path

from runs.views import actions, configs, runs, scores

urlpatterns = [
    path("configs/", configs.config_list, name="configs"),
    path("configs/new/", configs.config_form, name="new-config"),
    path("configs/<str:config>/", configs.config_detail, name="config"),
    path("configs/<str:config>/edit/", configs.config_form, name="edit-config"),
    path("runs/", runs.run_list, name="runs"),
    path("runs/new/", actions.new_run, name="new-run"),
    path("runs/<str:run_id>/", runs.run_detail, name="run"),
    path("runs/<str:run_id>/cancel/", actions.cancel, name="cancel-run"),
    path("runs/<str:run_id>/resume/", actions.resume, name="resume-run"),
    path("runs/<str:run_id>/scores/<int:score_id>/", scores.score_detail, name="score"),
]
