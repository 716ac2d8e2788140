from django.db import models

from judgeval_site.fields import JSONTextField


class Worker(models.Model):
    """A process that is scoring now. Its token marks its leases."""

    token = models.CharField(max_length=32, primary_key=True)
    cluster = models.TextField()
    expires_at = models.FloatField()
    # Concurrent calls by provider name.
    wanted = JSONTextField(default=dict)
    held = JSONTextField(default=dict)

    def __str__(self) -> str:
        return self.token
