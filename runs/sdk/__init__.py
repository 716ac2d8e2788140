from runs.sdk import configs, evaluations, runs

urlpatterns = [*configs.urlpatterns, *runs.urlpatterns, *evaluations.urlpatterns]
