import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import judgeval_site.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Dataset",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200)),
                ("description", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("archived_at", models.DateTimeField(null=True)),
                ("writer", models.CharField(blank=True, max_length=32)),
                ("writer_until", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "group_column",
                    models.TextField(blank=True, help_text="Examples that share its value are held out together."),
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
            name="DatasetVersion",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("schema", judgeval_site.fields.JSONTextField()),
                ("undeclared_fields", judgeval_site.fields.JSONTextField(default=list)),
                ("example_count", models.PositiveIntegerField()),
                (
                    "slices",
                    judgeval_site.fields.JSONTextField(default=dict, help_text="See `datasets.slicing.Slices`."),
                ),
                (
                    "checks",
                    judgeval_site.fields.JSONTextField(
                        help_text="The quality checks that time cannot change, once they have been made.", null=True
                    ),
                ),
                ("note", models.CharField(max_length=200)),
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
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="versions", to="datasets.dataset"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="dataset",
            name="current_version",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="datasets.datasetversion"
            ),
        ),
        migrations.CreateModel(
            name="Feed",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("trace_filter", judgeval_site.fields.JSONTextField()),
                ("recipe", judgeval_site.fields.JSONTextField()),
                ("every_minutes", models.PositiveIntegerField()),
                ("after_trace", models.BigIntegerField()),
                ("due_at", models.DateTimeField(db_index=True)),
                ("last_result", models.TextField(blank=True)),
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
                        on_delete=django.db.models.deletion.CASCADE, related_name="feeds", to="datasets.dataset"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("example_id", models.CharField(max_length=200)),
                ("position", models.PositiveIntegerField()),
                ("added_in", models.PositiveIntegerField()),
                ("removed_in", models.PositiveIntegerField(null=True)),
                ("trace_id", models.CharField(blank=True, max_length=32)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "facets",
                    judgeval_site.fields.JSONTextField(help_text="Of its metadata; see `judgeval_site.facets`."),
                ),
                ("metadata", judgeval_site.fields.JSONTextField()),
                ("fields", judgeval_site.fields.JSONTextField()),
                (
                    "dataset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="datasets.dataset",
                    ),
                ),
            ],
            options={
                "verbose_name": "example",
            },
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.TextField()),
                ("sheet", models.TextField(blank=True)),
                ("survey", judgeval_site.fields.JSONTextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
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
        migrations.CreateModel(
            name="UploadPart",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("data", models.BinaryField()),
                (
                    "upload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="parts", to="datasets.upload"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="datasetversion",
            constraint=models.UniqueConstraint(fields=("dataset", "number"), name="dataset_version_is_unique"),
        ),
        migrations.AddConstraint(
            model_name="dataset",
            constraint=models.UniqueConstraint(
                condition=models.Q(("archived_at", None)), fields=("project", "name"), name="dataset_name_is_free"
            ),
        ),
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(fields=["dataset", "position", "added_in", "removed_in"], name="examples_in_order"),
        ),
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(condition=models.Q(("trace_id__gt", "")), fields=["trace_id"], name="examples_by_trace"),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(
                fields=("dataset", "example_id", "added_in"), name="one_revision_a_version"
            ),
        ),
    ]
