from runs.api import analysis, configs, runs, scores

urlpatterns = [*configs.urlpatterns, *runs.urlpatterns, *scores.urlpatterns, *analysis.urlpatterns]
