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
            name="Item",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("trace_id", models.CharField(blank=True, max_length=32)),
                ("remaining", models.SmallIntegerField()),
                (
                    "revision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="datasets.revision"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("meaning", models.PositiveIntegerField()),
                ("example_id", models.CharField(max_length=200)),
                ("trace_id", models.CharField(blank=True, max_length=32)),
                ("rater", models.TextField(blank=True)),
                ("annotator", models.TextField()),
                (
                    "source",
                    models.CharField(
                        choices=[("person", "Person"), ("imported", "Imported"), ("model", "Model-labelled")],
                        max_length=20,
                    ),
                ),
                ("value", judgeval_site.fields.JSONTextField(help_text="Null where a label was withdrawn.", null=True)),
                ("blind", models.BooleanField()),
                ("after_verdict", models.BooleanField(help_text="Given with the judge's verdict in sight.")),
                (
                    "sampling",
                    models.CharField(
                        choices=[("all", "All"), ("slice", "Slice"), ("random", "Random"), ("targeted", "Targeted")],
                        max_length=20,
                    ),
                ),
                ("held_out", models.BooleanField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("replaced_at", models.DateTimeField(null=True)),
                ("seen_fields", judgeval_site.fields.JSONTextField()),
                ("note", models.TextField(blank=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="datasets.dataset"
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="labels",
                        to="labeling.item",
                    ),
                ),
                (
                    "judge",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="judges.judge"),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="datasets.revision"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="judges.judgeversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Ruling",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("labeling.label",),
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("label", "Answer judges' questions"),
                            ("review", "Mark good or bad, with notes and failure tags"),
                            ("correct", "Write or correct a field"),
                        ],
                        default="label",
                        max_length=20,
                    ),
                ),
                ("run_id", models.UUIDField(help_text="The run whose attempts are the items.", null=True)),
                ("is_spot_check", models.BooleanField(default=False)),
                (
                    "sampling",
                    models.CharField(
                        choices=[("all", "All"), ("slice", "Slice"), ("random", "Random"), ("targeted", "Targeted")],
                        default="all",
                        max_length=20,
                    ),
                ),
                ("guidelines", models.TextField(blank=True)),
                ("visible_fields", judgeval_site.fields.JSONTextField()),
                ("corrected_field", models.TextField(blank=True)),
                ("blind", models.BooleanField(default=True)),
                ("overlap", models.PositiveSmallIntegerField(default=1, verbose_name="labels per item")),
                ("open_to_all", models.BooleanField(default=True, verbose_name="every member may take part")),
                ("is_closed", models.BooleanField(default=False, verbose_name="closed")),
                ("item_count", models.PositiveIntegerField(default=0)),
                ("answers_wanted", models.PositiveIntegerField(default=0)),
                ("answers_given", models.PositiveIntegerField(default=0)),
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
                    "dataset_version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="datasets.datasetversion"
                    ),
                ),
                (
                    "invite",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="projects.invite"
                    ),
                ),
                ("people", models.ManyToManyField(blank=True, related_name="+", to=settings.AUTH_USER_MODEL)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="projects.project"
                    ),
                ),
            ],
            options={
                "verbose_name": "labeling session",
            },
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="judges.judgeversion"
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="questions", to="labeling.session"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="item",
            name="session",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="items", to="labeling.session"
            ),
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "state",
                    models.CharField(
                        choices=[("leased", "Leased"), ("lapsed", "Lapsed"), ("done", "Done"), ("skipped", "Skipped")],
                        max_length=20,
                    ),
                ),
                ("changed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("flagged", models.BooleanField(default=False)),
                ("note", models.TextField(blank=True)),
                ("good", models.BooleanField(null=True)),
                ("tags", judgeval_site.fields.JSONTextField(default=list)),
                ("correction", judgeval_site.fields.JSONTextField(null=True)),
                ("approved", models.BooleanField(default=False)),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="labeling.item",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="labeling.session",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="label",
            index=models.Index(fields=["dataset", "example_id"], name="labels_by_example"),
        ),
        migrations.AddConstraint(
            model_name="label",
            constraint=models.UniqueConstraint(
                condition=models.Q(("replaced_at", None)),
                fields=("judge", "dataset", "example_id", "trace_id", "meaning", "rater"),
                name="one_standing_label",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(condition=models.Q(("remaining__gt", 0)), fields=["session", "id"], name="open_items"),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["session", "state", "changed_at"], name="assignments_by_state"),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["session", "user", "id"], name="assignments_by_person"),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(fields=("item", "user"), name="an_item_once_a_person"),
        ),
    ]
