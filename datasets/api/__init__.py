from datasets.api import datasets, files, history

urlpatterns = [*datasets.urlpatterns, *files.urlpatterns, *history.urlpatterns]
