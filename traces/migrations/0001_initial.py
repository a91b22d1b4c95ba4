import django.contrib.postgres.indexes
import django.contrib.postgres.search
import django.core.validators
import django.db.models.deletion
import django.db.models.functions.datetime
from django.db import migrations, models

import history.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("datasets", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="TraceSettings",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="accounts.project",
                    ),
                ),
                (
                    "retention_days",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="After its last span arrived, a run goes with its scores. Empty means for ever.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                        verbose_name="keep traces for (days)",
                    ),
                ),
                (
                    "run_quiet_seconds",
                    models.PositiveIntegerField(
                        default=10,
                        help_text="Without a new span. Evals score a run once it is over.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(86400),
                        ],
                        verbose_name="a run is over after (seconds)",
                    ),
                ),
                (
                    "conversation_quiet_seconds",
                    models.PositiveIntegerField(
                        default=600,
                        help_text="Without a new span. A run whose root span is missing waits this long too.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(604800),
                        ],
                        verbose_name="a conversation is over after (seconds)",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "trace settings",
            },
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField(db_default="")),
                ("agent", models.TextField(db_default="")),
                ("user", models.TextField(db_default="")),
                ("started_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                ("ended_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                ("duration_ms", models.FloatField(db_default=0)),
                ("errors", models.PositiveIntegerField(db_default=0, help_text="How many spans failed.")),
                ("input_tokens", models.BigIntegerField(null=True)),
                ("output_tokens", models.BigIntegerField(null=True)),
                ("tokens", models.BigIntegerField(null=True)),
                ("cost", models.FloatField(null=True)),
                ("input_preview", models.TextField(db_default="")),
                ("output_preview", models.TextField(db_default="")),
                (
                    "trial",
                    models.BooleanField(
                        db_default=False, help_text="An experiment's: never listed, nor scored by live evals."
                    ),
                ),
                ("span_count", models.PositiveIntegerField(db_default=0)),
                ("unmetered", models.PositiveIntegerField(db_default=0, help_text="Model calls that `tokens` lacks.")),
                ("unpriced", models.PositiveIntegerField(db_default=0, help_text="Model calls that `cost` lacks.")),
                ("input_span_id", models.BigIntegerField(null=True)),
                ("output_span_id", models.BigIntegerField(null=True)),
                (
                    "last_seen_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(), help_text="When its latest span arrived."
                    ),
                ),
                (
                    "quiet_at",
                    models.DateTimeField(help_text="When it will count as quiet. Empty once it does.", null=True),
                ),
                ("run_count", models.PositiveIntegerField(db_default=0)),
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
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField(db_default="")),
                ("agent", models.TextField(db_default="")),
                ("user", models.TextField(db_default="")),
                ("started_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                ("ended_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                ("duration_ms", models.FloatField(db_default=0)),
                ("errors", models.PositiveIntegerField(db_default=0, help_text="How many spans failed.")),
                ("input_tokens", models.BigIntegerField(null=True)),
                ("output_tokens", models.BigIntegerField(null=True)),
                ("tokens", models.BigIntegerField(null=True)),
                ("cost", models.FloatField(null=True)),
                ("input_preview", models.TextField(db_default="")),
                ("output_preview", models.TextField(db_default="")),
                (
                    "trial",
                    models.BooleanField(
                        db_default=False, help_text="An experiment's: never listed, nor scored by live evals."
                    ),
                ),
                ("span_count", models.PositiveIntegerField(db_default=0)),
                ("unmetered", models.PositiveIntegerField(db_default=0, help_text="Model calls that `tokens` lacks.")),
                ("unpriced", models.PositiveIntegerField(db_default=0, help_text="Model calls that `cost` lacks.")),
                ("input_span_id", models.BigIntegerField(null=True)),
                ("output_span_id", models.BigIntegerField(null=True)),
                (
                    "last_seen_at",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(), help_text="When its latest span arrived."
                    ),
                ),
                (
                    "quiet_at",
                    models.DateTimeField(help_text="When it will count as quiet. Empty once it does.", null=True),
                ),
                ("trace_id", models.CharField(db_collation="C", max_length=32)),
                ("rooted", models.BooleanField(db_default=False, help_text="Whether its root span has arrived.")),
                (
                    "conversation",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="runs",
                        to="traces.conversation",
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
            ],
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("scenario", models.BigIntegerField(unique=True)),
                ("label", models.TextField()),
                ("path", models.TextField(help_text="Of its page, within the project.")),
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
        ),
        migrations.CreateModel(
            name="Span",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField(db_default="")),
                ("agent", models.TextField(db_default="")),
                ("user", models.TextField(db_default="")),
                ("started_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                ("ended_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                ("duration_ms", models.FloatField(db_default=0)),
                ("errors", models.PositiveIntegerField(db_default=0, help_text="How many spans failed.")),
                ("input_tokens", models.BigIntegerField(null=True)),
                ("output_tokens", models.BigIntegerField(null=True)),
                ("tokens", models.BigIntegerField(null=True)),
                ("cost", models.FloatField(null=True)),
                ("input_preview", models.TextField(db_default="")),
                ("output_preview", models.TextField(db_default="")),
                (
                    "trial",
                    models.BooleanField(
                        db_default=False, help_text="An experiment's: never listed, nor scored by live evals."
                    ),
                ),
                ("span_id", models.CharField(db_collation="C", max_length=16)),
                ("parent_id", models.CharField(blank=True, max_length=16)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("llm", "Model call"),
                            ("tool", "Tool"),
                            ("agent", "Agent"),
                            ("chain", "Chain"),
                            ("retriever", "Retriever"),
                            ("reranker", "Reranker"),
                            ("embedding", "Embedding"),
                            ("guardrail", "Guardrail"),
                            ("evaluator", "Evaluator"),
                            ("prompt", "Prompt"),
                            ("decision", "Decision"),
                            ("other", "Other"),
                        ],
                        max_length=20,
                    ),
                ),
                ("service", models.TextField(blank=True)),
                ("session", models.TextField(blank=True)),
                ("model", models.TextField(blank=True)),
                ("provider", models.TextField(blank=True)),
                ("response_id", models.TextField(db_default="", help_text="The provider's id for its reply.")),
                ("cached_tokens", models.BigIntegerField(null=True)),
                ("reasoning_tokens", models.BigIntegerField(null=True)),
                ("repaired", models.BooleanField(help_text="Whether unstorable characters were replaced.")),
                ("error", models.TextField(blank=True)),
                (
                    "input",
                    history.fields.OrderedJSONField(
                        help_text="Chat messages in OpenAI's shape, or any other value.", null=True
                    ),
                ),
                ("output", history.fields.OrderedJSONField(null=True)),
                (
                    "tool_calls",
                    history.fields.OrderedJSONField(
                        help_text="Those that a model asked for, or the one that a tool served.", null=True
                    ),
                ),
                ("tools", history.fields.OrderedJSONField(help_text="Those that a model was offered.", null=True)),
                ("attributes", models.JSONField()),
                ("events", history.fields.OrderedJSONField(null=True)),
                ("links", history.fields.OrderedJSONField(null=True)),
                (
                    "terms",
                    django.contrib.postgres.search.SearchVectorField(help_text="What finds it: see traces.terms."),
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
                    "run",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="spans",
                        to="traces.run",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                fields=["project", "started_at", "id"],
                include=("name", "errors", "duration_ms", "tokens", "cost", "trial"),
                name="conversation_order",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("quiet_at__isnull", False)), fields=["quiet_at"], name="conversation_active"
            ),
        ),
        migrations.AddConstraint(
            model_name="conversation",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="one_conversation_per_id"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                fields=["project", "started_at", "id"],
                include=("name", "errors", "duration_ms", "tokens", "cost", "trial", "agent", "user", "conversation"),
                name="run_order",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("conversation", None), _negated=True),
                fields=["conversation", "started_at"],
                name="run_turns",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("trial", False)), fields=["project", "last_seen_at"], name="run_age"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(condition=models.Q(("quiet_at__isnull", False)), fields=["quiet_at"], name="run_active"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(fields=("project", "trace_id"), name="one_run_per_trace"),
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=models.UniqueConstraint(fields=("dataset", "path"), name="one_row_per_source"),
        ),
        migrations.AddIndex(
            model_name="span",
            index=models.Index(
                fields=["project", "started_at", "id"],
                include=("name", "errors", "duration_ms", "tokens", "cost", "trial", "kind", "model", "run"),
                name="span_order",
            ),
        ),
        migrations.AddIndex(
            model_name="span",
            index=django.contrib.postgres.indexes.GinIndex(fields=["terms"], name="span_terms"),
        ),
        migrations.AddConstraint(
            model_name="span",
            constraint=models.UniqueConstraint(fields=("run", "span_id"), name="one_span_per_id"),
        ),
    ]
