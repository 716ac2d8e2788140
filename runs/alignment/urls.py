from django.urls import path

from runs.alignment.views import actions, checking_runs, tab

urlpatterns = [
    path("judges/<str:judge>/alignment/", tab.report_card, name="alignment"),
    path("judges/<str:judge>/alignment/versions/", tab.two_versions, name="alignment-versions"),
    path("judges/<str:judge>/alignment/act/", actions.act, name="alignment-act"),
    path("judges/<str:judge>/alignment/improve/", actions.improve, name="improve"),
    path("judges/<str:judge>/alignment/models/", actions.compare_models, name="compare-models"),
    path("runs/<str:run_id>/label/", checking_runs.label_run, name="label-run"),
    path("runs/<str:run_id>/spot-check/", checking_runs.spot_check, name="spot-check"),
]
