from django.db import transaction
from django_q.tasks import async_task


def wake_a_worker(seats: int = 1) -> None:
    """Asks a cluster to score, unless `seats` of its workers already are. A lost wake costs only a short delay."""
    transaction.on_commit(lambda: async_task("runs.scoring.tasks.score", seats), robust=True)
