import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import judges.models
import judgeval_site.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Provider",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.SlugField(help_text="A judge names its model as provider/model.", unique=True)),
                (
                    "protocol",
                    models.CharField(
                        choices=[("anthropic", "Anthropic"), ("openai", "OpenAI-compatible")], max_length=20
                    ),
                ),
                ("url", models.CharField(blank=True, max_length=500, verbose_name="base URL")),
                ("key_name", models.CharField(blank=True, max_length=100, verbose_name="variable that holds the key")),
                (
                    "max_calls",
                    models.PositiveIntegerField(
                        blank=True, help_text="Across all workers.", null=True, verbose_name="concurrent calls"
                    ),
                ),
                (
                    "budget_tokens",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="The most input for one call; 100,000 by default. Longer traces are read with tools.",
                        null=True,
                    ),
                ),
                ("prices", judgeval_site.fields.JSONTextField(blank=True, default=dict)),
                ("lowered_limit", models.PositiveIntegerField(null=True)),
                ("paused_until", models.FloatField(default=0)),
                ("throttled_since", models.FloatField(null=True)),
                ("last_trouble", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Judge",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200)),
                ("description", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("archived_at", models.DateTimeField(null=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="projects.project"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="JudgeVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("major", models.PositiveIntegerField()),
                ("minor", models.PositiveIntegerField()),
                (
                    "meaning",
                    models.PositiveIntegerField(
                        help_text="Shared by the versions that ask people the same thing on one scale."
                    ),
                ),
                ("kind", models.CharField(choices=judges.models.kinds, max_length=20)),
                ("definition", judgeval_site.fields.JSONTextField(help_text="A `Spec`.")),
                ("note", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "judge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="versions", to="judges.judge"
                    ),
                ),
                (
                    "provider",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="judges.provider"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="judge",
            name="prod",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="judges.judgeversion"
            ),
        ),
        migrations.AddConstraint(
            model_name="judge",
            constraint=models.UniqueConstraint(
                condition=models.Q(("archived_at", None)), fields=("project", "name"), name="judge_name_is_free"
            ),
        ),
        migrations.AddConstraint(
            model_name="judgeversion",
            constraint=models.UniqueConstraint(fields=("judge", "major", "minor"), name="judge_version_is_unique"),
        ),
    ]
