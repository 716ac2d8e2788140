import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import judgeval_site.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("datasets", "0001_initial"),
        ("judges", "0001_initial"),
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Score",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("scored", "Scored"),
                            ("not_applicable", "Not applicable"),
                            ("error", "Error"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_default="pending",
                        max_length=20,
                    ),
                ),
                ("due_at", models.FloatField(db_default=0, null=True)),
                ("lease", models.CharField(blank=True, db_default="", max_length=32)),
                ("value", judgeval_site.fields.JSONTextField(null=True)),
                ("passed", models.BooleanField(null=True)),
                (
                    "sdk_success",
                    models.BooleanField(help_text="What an SDK's pass condition said of the row.", null=True),
                ),
                ("cause", models.CharField(blank=True, db_default="", max_length=40)),
                ("trace_revision", models.PositiveIntegerField(null=True)),
                (
                    "citations",
                    judgeval_site.fields.JSONTextField(help_text="Ids of spans of the attempt's trace.", null=True),
                ),
                (
                    "posted",
                    judgeval_site.fields.JSONTextField(
                        help_text="What a client sent for an external judge.", null=True
                    ),
                ),
                (
                    "reason",
                    models.TextField(blank=True, db_default="", help_text="For the value, or for there being none."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PushedState",
            fields=[
                ("record_id", models.UUIDField(primary_key=True, serialize=False)),
                ("file_digest", models.CharField(max_length=32)),
                ("server_digest", models.CharField(max_length=32)),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200)),
                (
                    "purpose",
                    models.CharField(
                        choices=[("test", "Test"), ("alignment", "Alignment"), ("trial", "Trial")],
                        default="test",
                        max_length=20,
                    ),
                ),
                ("gate", judgeval_site.fields.JSONTextField(default=dict)),
                ("repetitions", models.PositiveSmallIntegerField(default=1)),
                ("reuse", models.BooleanField(default=True)),
                ("spending_cap", models.FloatField(help_text="In US dollars, for the judges' model calls.", null=True)),
                ("has_agent", models.BooleanField(default=False)),
                (
                    "is_open",
                    models.BooleanField(default=False, help_text="Attempts or external scores may still be reported."),
                ),
                ("pass_condition", judgeval_site.fields.JSONTextField(default=dict)),
                ("git_commit", models.TextField(blank=True)),
                ("git_branch", models.TextField(blank=True)),
                ("parameters", judgeval_site.fields.JSONTextField(default=dict)),
                ("tags", judgeval_site.fields.JSONTextField(default=list)),
                (
                    "summary_scores",
                    judgeval_site.fields.JSONTextField(
                        default=dict, help_text="What a client worked out over the whole run."
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("running", "Running"),
                            ("completed", "Completed"),
                            ("error", "Error"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="pending",
                        max_length=20,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("stored_totals", judgeval_site.fields.JSONTextField()),
                ("sequence", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "queued_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="When it was created or last resumed."
                    ),
                ),
                ("changed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "baseline",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="runs.run"
                    ),
                ),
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
                    "dataset_version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="datasets.datasetversion"
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="rescorings", to="runs.run"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("token", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("cluster", models.TextField()),
                ("expires_at", models.FloatField()),
                ("wanted", judgeval_site.fields.JSONTextField(default=dict)),
                ("held", judgeval_site.fields.JSONTextField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("repetition", models.PositiveSmallIntegerField()),
                ("trace_id", models.CharField(blank=True, max_length=32)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("passed", "Passed"),
                            ("failed", "Failed"),
                            ("undetermined", "Undetermined"),
                        ],
                        db_default="pending",
                        max_length=20,
                    ),
                ),
                ("agent_error", models.TextField(blank=True, db_default="")),
                ("reported_at", models.FloatField(null=True)),
                (
                    "revision",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="datasets.revision",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="attempts", to="runs.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Exchange",
            fields=[
                (
                    "score",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="exchange",
                        serialize=False,
                        to="runs.score",
                    ),
                ),
                ("reuse_key", models.CharField(max_length=64, null=True)),
                ("cost", models.FloatField(null=True)),
                ("usage", judgeval_site.fields.JSONTextField(null=True)),
                ("seconds", models.FloatField()),
                ("reply", judgeval_site.fields.JSONTextField(null=True)),
                ("instructions", judgeval_site.fields.JSONTextField()),
                ("prompt", judgeval_site.fields.JSONTextField()),
            ],
        ),
        migrations.AddField(
            model_name="score",
            name="attempt",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="scores", to="runs.attempt"
            ),
        ),
        migrations.AddField(
            model_name="score",
            name="provider",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="judges.provider",
            ),
        ),
        migrations.AddField(
            model_name="score",
            name="version",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="judges.judgeversion"
            ),
        ),
        migrations.CreateModel(
            name="Push",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("plans", judgeval_site.fields.JSONTextField()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="score",
            name="run",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="scores", to="runs.run"),
        ),
        migrations.CreateModel(
            name="Memo",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("stamp", models.TextField()),
                ("data", models.BinaryField()),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="runs.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RunJudge",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="judges", to="runs.run"
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="judges.judgeversion"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="TestConfig",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200)),
                ("description", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("archived_at", models.DateTimeField(null=True)),
                ("gate", judgeval_site.fields.JSONTextField(default=dict)),
                ("pass_condition", judgeval_site.fields.JSONTextField(default=dict)),
                (
                    "baseline_branch",
                    models.TextField(
                        blank=True, help_text="Its latest passing run is the baseline, if none is pinned."
                    ),
                ),
                (
                    "baseline",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="runs.run"
                    ),
                ),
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
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="configs", to="datasets.dataset"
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
        migrations.AddField(
            model_name="run",
            name="config",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="runs", to="runs.testconfig"
            ),
        ),
        migrations.CreateModel(
            name="ConfigJudge",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "judge",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="judges.judge"),
                ),
                (
                    "pinned",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="judges.judgeversion",
                    ),
                ),
                (
                    "config",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="judges", to="runs.testconfig"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="score",
            name="reused_from",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="runs.exchange",
            ),
        ),
        migrations.AddIndex(
            model_name="exchange",
            index=models.Index(
                condition=models.Q(("reuse_key__isnull", False)), fields=["reuse_key"], name="reusable_calls"
            ),
        ),
        migrations.AddConstraint(
            model_name="memo",
            constraint=models.UniqueConstraint(fields=("run", "name"), name="memo_is_unique"),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(fields=["run", "outcome", "id"], name="attempts_by_outcome"),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(condition=models.Q(("trace_id__gt", "")), fields=["trace_id"], name="attempts_by_trace"),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(fields=("revision", "run", "repetition"), name="attempt_is_unique"),
        ),
        migrations.AddConstraint(
            model_name="runjudge",
            constraint=models.UniqueConstraint(fields=("run", "version"), name="a_version_once_in_a_run"),
        ),
        migrations.AddConstraint(
            model_name="testconfig",
            constraint=models.UniqueConstraint(
                condition=models.Q(("archived_at", None)), fields=("project", "name"), name="testconfig_name_is_free"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["project", "created_at"], name="runs_by_time"),
        ),
        migrations.AddIndex(
            model_name="score",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)),
                fields=["run", "provider", "due_at", "attempt"],
                name="score_queue",
            ),
        ),
        migrations.AddConstraint(
            model_name="score",
            constraint=models.UniqueConstraint(fields=("attempt", "version"), name="one_score_a_judge_version"),
        ),
    ]
