from django.http import HttpRequest, HttpResponse

from datasets.lookup import datasets_of, find_dataset, find_version
from datasets.schemas import type_of
from judgeval_site.paging import page_of
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import project_view, render_page


@project_view(Ability.READ)
def dataset_list(request: HttpRequest, access: Access) -> HttpResponse:
    return render_page(request, access, "datasets/list.html", {"page": page_of(request, datasets_of(access.project))})


@project_view(Ability.READ)
def dataset_detail(request: HttpRequest, access: Access, dataset: str) -> HttpResponse:
    found = find_dataset(access.project, dataset)
    version = find_version(found, request.GET.get("version"))
    columns = {name: type_of(version.schema["properties"].get(name)) for name in version.field_names}
    page = page_of(request, version.revisions(), version.example_count)
    rows = [[(kind, revision.fields.get(name, "")) for name, kind in columns.items()] for revision in page]
    context = {"dataset": found, "version": version, "columns": columns.items(), "page": page, "rows": rows}
    return render_page(request, access, "datasets/detail.html", context)
