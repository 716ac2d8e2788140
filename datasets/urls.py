from django.urls import path

from datasets.views import browsing, changing, importing

urlpatterns = [
    path("datasets/", browsing.dataset_list, name="datasets"),
    path("datasets/import/", importing.upload, {"area": "datasets"}, name="import-dataset"),
    path("datasets/import/<uuid:upload_id>/", importing.preview),
    path("datasets/<str:dataset>/", browsing.dataset_detail, name="dataset"),
    path("datasets/<str:dataset>/export/", browsing.export),
    path("datasets/<str:dataset>/quality/", browsing.quality_page),
    path("datasets/<str:dataset>/versions/", browsing.versions, name="dataset-versions"),
    path("datasets/<str:dataset>/diff/", browsing.diff),
    path("datasets/<str:dataset>/schema/", changing.schema),
    path("datasets/<str:dataset>/change/", changing.change),
    path("datasets/<str:dataset>/examples/new/", changing.edit_example),
    path("datasets/<str:dataset>/examples/<int:revision_id>/", changing.example),
    path("datasets/<str:dataset>/examples/<int:revision_id>/edit/", changing.edit_example),
    path("traces/upload/", importing.upload, {"area": "traces"}, name="upload-traces"),
    path("traces/upload/<uuid:upload_id>/", importing.map_columns),
    path("traces/collect/", importing.collect, name="collect"),
]
