from runs.alignment.api import checking_runs, tuning

urlpatterns = [*tuning.urlpatterns, *checking_runs.urlpatterns]
