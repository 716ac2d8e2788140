import django.db.models.deletion
from django.db import migrations, models

import judgeval_site.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("projects", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Trace",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("trace_id", models.CharField(max_length=32)),
                ("offline", models.BooleanField()),
                ("is_erased", models.BooleanField(db_default=False)),
                ("revision", models.PositiveIntegerField()),
                ("received_at", models.FloatField()),
                ("has_root", models.BooleanField()),
                ("has_orphans", models.BooleanField()),
                ("finished", models.BooleanField()),
                ("failed", models.BooleanField()),
                ("start_ns", models.BigIntegerField()),
                ("duration_ns", models.BigIntegerField()),
                ("span_count", models.PositiveIntegerField()),
                ("input_tokens", models.BigIntegerField(null=True)),
                ("output_tokens", models.BigIntegerField(null=True)),
                ("cost", models.FloatField(null=True)),
                ("input_length", models.PositiveIntegerField()),
                ("name", models.TextField()),
                ("session_id", models.TextField()),
                ("error", models.TextField()),
                ("input_preview", models.TextField()),
                ("output_preview", models.TextField()),
                (
                    "facets",
                    judgeval_site.fields.JSONTextField(help_text="Its spans' attributes; see `judgeval_site.facets`."),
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
            name="Span",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField()),
                ("span_id", models.CharField(max_length=16)),
                ("parent_id", models.CharField(blank=True, max_length=16)),
                ("kind", models.TextField()),
                ("has_input", models.BooleanField()),
                ("has_output", models.BooleanField()),
                ("update", models.PositiveIntegerField()),
                ("finished", models.BooleanField()),
                ("failed", models.BooleanField()),
                ("start_ns", models.BigIntegerField()),
                ("end_ns", models.BigIntegerField()),
                ("input_tokens", models.BigIntegerField(null=True)),
                ("output_tokens", models.BigIntegerField(null=True)),
                ("cost", models.FloatField(null=True)),
                ("name", models.TextField()),
                ("data", judgeval_site.fields.JSONTextField(help_text="All that was received, as a `SpanData`.")),
                (
                    "trace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="spans", to="traces.trace"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Tag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("trace_id", models.CharField(max_length=32)),
                ("name", models.TextField()),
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
            options={
                "indexes": [models.Index(fields=["project", "name", "trace_id"], name="traces_by_tag")],
                "constraints": [
                    models.UniqueConstraint(fields=("project", "trace_id", "name"), name="a_tag_once_on_a_trace")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="trace",
            index=models.Index(
                fields=["project", "start_ns", "offline", "failed", "duration_ns", "cost", "name"],
                name="traces_by_time",
            ),
        ),
        migrations.AddIndex(
            model_name="trace",
            index=models.Index(
                condition=models.Q(("session_id__gt", "")), fields=["project", "session_id"], name="sessions"
            ),
        ),
        migrations.AddConstraint(
            model_name="trace",
            constraint=models.UniqueConstraint(fields=("project", "trace_id"), name="trace_id_is_unique"),
        ),
    ]
