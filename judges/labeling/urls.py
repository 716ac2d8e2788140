from django.urls import path

from judges.labeling.views import for_a_judge, leading, screen

urlpatterns = [
    path("labeling/", leading.session_list, name="labeling"),
    path("labeling/new/", leading.new_session, name="new-session"),
    path("labeling/<uuid:session_id>/", leading.session_detail, name="session"),
    path("labeling/<uuid:session_id>/manage/", leading.manage, name="manage-session"),
    path("labeling/<uuid:session_id>/adjudicate/", leading.adjudicate, name="adjudicate"),
    path("labeling/<uuid:session_id>/items/<int:item_id>/", leading.item_detail, name="item"),
    path("labeling/<uuid:session_id>/label/", screen.screen, name="label"),
    path("judges/<str:judge>/label/", for_a_judge.label_dataset, name="label-dataset"),
    path("judges/<str:judge>/import-labels/", for_a_judge.import_labels, name="import-labels"),
]
