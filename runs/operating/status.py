"""How the whole server is doing."""

import time

from django_q.brokers import get_broker

from judges.providers.choosing import providers
from judgeval_site.projects.models import BackgroundJob, Heartbeat
from judgeval_site.supervisor import WEDGED_SECONDS
from runs.models import Run, Worker
from runs.states import ACTIVE

TITLES = {
    "clusters": "Worker clusters",
    "scoring_workers": "Workers scoring",
    "active_runs": "Active runs",
    "pending_scores": "Pending scores",
    "active_jobs": "Imports and other jobs",
    "queued_tasks": "Queued tasks",
}


def gauges() -> dict[str, int]:
    runs = list(Run.objects.filter(status__in=ACTIVE).only("stored_totals"))
    return {
        "clusters": Heartbeat.objects.filter(at__gt=time.time() - WEDGED_SECONDS).count(),
        "scoring_workers": Worker.objects.filter(expires_at__gt=time.time()).count(),
        "active_runs": len(runs),
        "pending_scores": sum(run.totals.counts["pending"] for run in runs),
        "active_jobs": BackgroundJob.objects.filter(status__in=["pending", "running"]).count(),
        "queued_tasks": get_broker().queue_size(),
    }


def provider_gauges() -> dict[str, dict[str, float]]:
    workers = list(Worker.objects.filter(expires_at__gt=time.time()))
    return {
        name: {
            "calls": sum(worker.held.get(name, 0) for worker in workers),
            "limit": provider.limit_now,
            "paused_seconds": max(0, round(provider.paused_until - time.time(), 1)),
        }
        for name, provider in providers().items()
    }


def as_prometheus_text() -> str:
    lines = [
        line
        for name, value in gauges().items()
        for line in (f"# TYPE judgeval_{name} gauge", f"judgeval_{name} {value}")
    ]
    by_provider = provider_gauges()
    for name in ("calls", "limit", "paused_seconds"):
        lines.append(f"# TYPE judgeval_provider_{name} gauge")
        lines += (
            f'judgeval_provider_{name}{{provider="{provider}"}} {each[name]}' for provider, each in by_provider.items()
        )
    return "\n".join(lines) + "\n"
