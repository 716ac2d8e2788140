from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django_htmx.http import HttpResponseClientRedirect

from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import FORM, is_htmx, project_view, render_page
from judgeval_site.projects.jobs import cancel_job
from judgeval_site.projects.models import BackgroundJob


@project_view(Ability.EDIT, methods=FORM)
def job_page(request: HttpRequest, access: Access, job_id: UUID) -> HttpResponse:
    job = BackgroundJob.objects.find(access.project, pk=job_id)
    if request.method == "POST":
        cancel_job(job)
        return redirect(job)
    if job.status == "completed":
        messages.success(request, job.message)
        return (HttpResponseClientRedirect if is_htmx(request) else redirect)(job.result["url"])
    return render_page(request, access, "projects/job.html", {"job": job})
