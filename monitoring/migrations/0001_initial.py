import django.contrib.postgres.fields
import django.core.validators
import django.db.models.deletion
import django.db.models.functions.datetime
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import history.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("evals", "0001_initial"),
        ("jobs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Round",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "retry_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="When its delayed results may be tried again."
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("rescoring", models.BooleanField(default=False)),
                ("last_runs", models.PositiveIntegerField(blank=True, null=True)),
                ("last_hours", models.PositiveIntegerField(blank=True, null=True)),
                ("estimate", models.JSONField(blank=True, default=dict)),
                (
                    "confirmed",
                    models.BooleanField(default=False, help_text="Whether it may call judges and ask people."),
                ),
                (
                    "unasked",
                    models.PositiveIntegerField(default=0, help_text="Targets left out for want of the go-ahead."),
                ),
                (
                    "job",
                    models.OneToOneField(
                        help_text="Empty until it starts.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="rounds", to="evals.evalversion"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Result",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "level",
                    models.CharField(
                        choices=[("span", "Span"), ("run", "Run"), ("conversation", "Conversation")], max_length=20
                    ),
                ),
                ("target_id", models.BigIntegerField(help_text="The primary key of the span, run or conversation.")),
                (
                    "run_id",
                    models.BigIntegerField(
                        help_text="A span's run, so that a search of runs need read no span.", null=True
                    ),
                ),
                ("at", models.DateTimeField(help_text="When the target started.")),
                ("scored_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                ("rescored", models.BooleanField(default=False)),
                (
                    "mishaps",
                    models.PositiveSmallIntegerField(db_default=0, help_text="How often its judge timed out or broke."),
                ),
                (
                    "verdict",
                    models.CharField(
                        choices=[
                            ("passed", "Passed"),
                            ("failed", "Failed"),
                            ("skipped", "Skipped"),
                            ("errored", "Errored"),
                            ("waiting", "Waiting for a person"),
                            ("delayed", "Delayed"),
                            ("queued", "Queued"),
                        ],
                        max_length=20,
                    ),
                ),
                ("score", models.FloatField(null=True)),
                (
                    "cost",
                    models.FloatField(help_text="What scoring cost. Empty if a judge's price is unknown.", null=True),
                ),
                (
                    "route",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.SmallIntegerField(),
                        default=list,
                        help_text="Its steps, by their place in the graph.",
                        size=None,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                (
                    "path",
                    history.fields.OrderedJSONField(
                        default=list, help_text="Each step's answer, as `evals.results.Visit` dumps it."
                    ),
                ),
                (
                    "eval",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="evals.eval",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.project",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="evals.evalversion",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="results",
                        to="monitoring.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Watch",
            fields=[
                (
                    "eval",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="watch",
                        serialize=False,
                        to="evals.eval",
                    ),
                ),
                ("enabled", models.BooleanField(default=False)),
                (
                    "filter",
                    models.JSONField(
                        blank=True, default=dict, help_text="The search and conditions of a trace filter."
                    ),
                ),
                (
                    "sampling",
                    models.FloatField(
                        default=1,
                        validators=[
                            django.core.validators.MinValueValidator(0.0001),
                            django.core.validators.MaxValueValidator(1),
                        ],
                    ),
                ),
                (
                    "interrupted",
                    models.BooleanField(
                        default=False, help_text="It was live until a new version needed the go-ahead."
                    ),
                ),
                (
                    "daily_cap",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                    ),
                ),
                (
                    "daily_unpriced_calls",
                    models.PositiveIntegerField(
                        default=1000,
                        help_text="The cap on calls whose price is unknown, which no sum of money can limit.",
                        validators=[django.core.validators.MinValueValidator(1)],
                    ),
                ),
                (
                    "spent_on",
                    models.DateField(blank=True, help_text="The day, in UTC, of the next two figures.", null=True),
                ),
                ("spent", models.FloatField(default=0)),
                ("unpriced_calls", models.PositiveIntegerField(default=0)),
                (
                    "rescore_runs",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                    ),
                ),
                (
                    "rescore_hours",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(8784),
                        ],
                    ),
                ),
                (
                    "approved",
                    models.ForeignKey(
                        blank=True,
                        help_text="What had the last go-ahead.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="evals.evalversion",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="accounts.project"
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        blank=True,
                        help_text="Where new traffic goes, if anywhere.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="monitoring.round",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "watches",
            },
        ),
        migrations.CreateModel(
            name="Kept",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("target_id", models.BigIntegerField(db_index=True)),
                (
                    "watch",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="kept",
                        to="monitoring.watch",
                    ),
                ),
            ],
            options={
                "verbose_name": "kept target",
            },
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "key",
                    models.CharField(
                        blank=True, help_text="Of the step's visit. Empty for a spot check.", max_length=64
                    ),
                ),
                ("text", models.TextField()),
                (
                    "options",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(),
                        help_text="For a spot check, pass and fail: its answer becomes a label.",
                        size=None,
                    ),
                ),
                ("asked_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("claimed_by", models.CharField(blank=True, max_length=60)),
                ("claimed_until", models.DateTimeField(blank=True, null=True)),
                ("answer", models.TextField(blank=True)),
                ("note", models.TextField(blank=True)),
                ("answered_at", models.DateTimeField(blank=True, null=True)),
                ("author_name", models.TextField(blank=True)),
                (
                    "author",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.project",
                    ),
                ),
                (
                    "result",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questions",
                        to="monitoring.result",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("answered_at", None)), fields=["project", "id"], name="question_open"
                    )
                ],
                "constraints": [models.UniqueConstraint(fields=("result", "key"), name="one_question_per_step")],
            },
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("target_id", models.BigIntegerField()),
                (
                    "source",
                    models.CharField(
                        choices=[("correction", "Correction"), ("spot_check", "Spot Check")], max_length=20
                    ),
                ),
                (
                    "verdict",
                    models.CharField(
                        choices=[("passed", "Passed"), ("failed", "Failed"), ("skipped", "Skipped")], max_length=20
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("author_name", models.TextField()),
                (
                    "author",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "eval",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="labels",
                        to="evals.eval",
                    ),
                ),
                (
                    "result",
                    models.ForeignKey(
                        help_text="The one that they saw.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="labels",
                        to="monitoring.result",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("eval", "target_id", "source"), name="one_label_per_source")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="round",
            constraint=models.UniqueConstraint(
                condition=models.Q(("rescoring", False)), fields=("version",), name="one_live_round"
            ),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(
                fields=["eval", "at", "id"], include=("version", "verdict", "target_id"), name="result_order"
            ),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(
                fields=["eval", "scored_at"], include=("verdict", "score", "cost", "rescored"), name="result_scored"
            ),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(
                fields=["eval", "verdict", "at", "id"], include=("version", "target_id"), name="result_verdict"
            ),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(fields=["eval", "verdict", "run_id"], name="result_run"),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(fields=["target_id", "level"], name="result_target"),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(
                condition=models.Q(("verdict__in", ("delayed", "queued"))),
                fields=["round", "verdict", "id"],
                name="result_owed",
            ),
        ),
        migrations.AddConstraint(
            model_name="result",
            constraint=models.UniqueConstraint(fields=("version", "target_id"), name="one_result_per_target"),
        ),
    ]
