from runs.api import configs, runs, scores

urlpatterns = [*configs.urlpatterns, *runs.urlpatterns, *scores.urlpatterns]
