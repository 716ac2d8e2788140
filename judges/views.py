from django.http import HttpRequest, HttpResponse

from judges.lookup import find_judge, find_judge_version, judges_lacking_a_model, judges_of
from judgeval_site.paging import page_of
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import project_view, render_page


@project_view(Ability.READ)
def judge_list(request: HttpRequest, access: Access) -> HttpResponse:
    context = {
        "page": page_of(request, judges_of(access.project)),
        "lacking_a_model": judges_lacking_a_model(access.project),
    }
    return render_page(request, access, "judges/list.html", context)


@project_view(Ability.READ)
def judge_detail(request: HttpRequest, access: Access, judge: str) -> HttpResponse:
    found = find_judge(access.project, judge)
    version = find_judge_version(found, request.GET.get("version"))
    context = {
        "judge": found,
        "version": version,
        "versions": found.versions.select_related("created_by").order_by("-major", "-minor"),
        "lacking_a_model": [version] if version.provider and not version.provider.is_configured else [],
    }
    return render_page(request, access, "judges/detail.html", context)
