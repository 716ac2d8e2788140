from judgeval_site.projects.jobs import run_job
from judgeval_site.projects.models import BackgroundJob


def finish_job(client, started):
    """Does the job that the response `started` leads to, as a worker would, and gives the page that follows."""
    assert started.status_code == 302, started.context["form"].errors
    run_job(BackgroundJob.objects.latest("created_at").pk)
    return client.get(started.url, follow=True)
