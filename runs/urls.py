from django.urls import path

from runs.views import actions, analysis, configs, runs, scores

urlpatterns = [
    path("configs/", configs.config_list, name="configs"),
    path("configs/new/", configs.config_form, name="new-config"),
    path("configs/<str:config>/", configs.config_detail, name="config"),
    path("configs/<str:config>/edit/", configs.config_form, name="edit-config"),
    path("runs/", runs.run_list, name="runs"),
    path("runs/new/", actions.new_run, name="new-run"),
    path("runs/estimate/", actions.estimate, name="estimate"),
    path("runs/<str:run_id>/", runs.run_detail, name="run"),
    path("runs/<str:run_id>/act/", actions.act),
    path("runs/<str:run_id>/rescore/", actions.rescore),
    path("runs/<str:run_id>/summary/", analysis.summary),
    path("runs/<str:run_id>/compare/", analysis.comparison),
    path("runs/<str:run_id>/export/", analysis.export),
    path("runs/<str:run_id>/scores/<int:score_id>/", scores.score_detail, name="score"),
]
