from runs.sdk import configs, runs

urlpatterns = [*configs.urlpatterns, *runs.urlpatterns]
