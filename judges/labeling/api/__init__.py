from judges.labeling.api import labels, sessions

urlpatterns = [*labels.urlpatterns, *sessions.urlpatterns]
