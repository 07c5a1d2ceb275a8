from typing import Any

import django.db.models.deletion
import django.db.models.functions.datetime
import django.utils.timezone
from django.db import migrations, models

import annotation.models.projects


def complete_jobs(apps: Any, editor: Any) -> None:
    """Finished scorings are queued again: the leaderboard needs each response's values, which they lack."""
    Job, Dataset = apps.get_model("generation", "Job"), apps.get_model("annotation", "Dataset")
    Job.objects.update(
        project=models.Subquery(Dataset.objects.filter(pk=models.OuterRef("dataset")).values("project"))
    )
    for job in Job.objects.filter(kind="score"):
        job.spec["with_references"] = "bleu" in job.spec["metrics"]
        job.save(update_fields=["spec"])
    Job.objects.filter(kind="score", state="done").update(state="queued", finished=None, done=0)
    editor.connection.check_constraints()  # PostgreSQL alters no table that has checks pending


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0001_initial"),
        ("generation", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Worker",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField(unique=True)),
                ("device", models.CharField(max_length=20)),
                ("queues", models.JSONField()),
                ("heartbeat", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
            ],
        ),
        migrations.AddField(
            model_name="job",
            name="batch",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="job",
            name="halvings",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="job",
            name="losses",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="job",
            name="project",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="jobs",
                to="annotation.project",
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="provenance",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="job",
            name="queue",
            field=models.CharField(choices=[("cpu", "Cpu"), ("gpu", "Gpu")], default="cpu", max_length=20),
        ),
        migrations.AddField(
            model_name="job",
            name="seconds_left",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="job",
            name="stage",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="job",
            name="started",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="job",
            name="unit",
            field=models.CharField(default="item", max_length=20),
        ),
        migrations.AlterField(
            model_name="job",
            name="dataset",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="jobs",
                to="annotation.dataset",
            ),
        ),
        migrations.AlterField(
            model_name="job",
            name="heartbeat",
            field=models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
        ),
        migrations.CreateModel(
            name="Bundle",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("input", "Input"), ("checkpoint", "Checkpoint"), ("output", "Output")],
                        max_length=20,
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        default=annotation.models.projects.new_token, max_length=64, unique=True
                    ),
                ),
                ("files", models.JSONField(default=dict)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bundles",
                        to="generation.job",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LogLine",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("routine", models.BooleanField(default=False)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="log", to="generation.job"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TrainedModel",
            fields=[
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="model",
                        serialize=False,
                        to="generation.job",
                    ),
                ),
                ("task", models.CharField(max_length=40)),
                (
                    "bundle",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="generation.bundle"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="bundle",
            constraint=models.UniqueConstraint(fields=("job", "role"), name="one_bundle_per_role"),
        ),
        migrations.AddField(
            model_name="job",
            name="parent",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="steps",
                to="generation.job",
            ),
        ),
        migrations.CreateModel(
            name="Answer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=32)),
                ("value", models.JSONField()),
                (
                    "dataset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="annotation.dataset",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("dataset", "key"), name="one_answer_per_key")]
            },
        ),
        migrations.RunPython(complete_jobs),
        migrations.AlterField(
            model_name="job",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="annotation.project"
            ),
        ),
    ]
