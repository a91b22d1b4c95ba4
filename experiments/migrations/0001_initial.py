import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import experiments.models.comparison
import history.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("agents", "0001_initial"),
        ("datasets", "0001_initial"),
        ("evals", "0001_initial"),
        ("jobs", "0001_initial"),
        ("prompts", "0001_initial"),
        ("providers", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Column",
            fields=[
                ("valid_from", models.PositiveIntegerField()),
                ("valid_to", models.PositiveIntegerField(blank=True, null=True)),
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("place", models.PositiveSmallIntegerField()),
                ("label", models.TextField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("llm", "LLM"),
                            ("agent", "Agent"),
                            ("service", "Service"),
                            ("tts", "TTS"),
                            ("stt", "STT"),
                            ("image", "Image"),
                            ("external", "External"),
                        ],
                        default="llm",
                        max_length=20,
                    ),
                ),
                ("model", models.CharField(blank=True, max_length=200)),
                ("params", history.fields.OrderedJSONField(blank=True, default=dict)),
                (
                    "inputs",
                    history.fields.OrderedJSONField(
                        blank=True, default=list, help_text="With no prompt: the columns named to be sent."
                    ),
                ),
                (
                    "instructions",
                    models.TextField(blank=True, help_text="A speech or image model's prompt, with {{column}}."),
                ),
                (
                    "source",
                    models.TextField(
                        blank=True, help_text="The key of the field whose audio or image is sent as a file."
                    ),
                ),
                (
                    "reads",
                    history.fields.OrderedJSONField(
                        default=list, help_text="The keys of the dataset's fields that it is given."
                    ),
                ),
                (
                    "agent_version",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="columns",
                        to="agents.agentversion",
                    ),
                ),
                (
                    "prompt_version",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="columns",
                        to="prompts.promptversion",
                    ),
                ),
                (
                    "provider",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="providers.provider",
                    ),
                ),
                (
                    "service",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="columns",
                        to="agents.service",
                    ),
                ),
            ],
            options={
                "ordering": ["place"],
            },
        ),
        migrations.CreateModel(
            name="Cell",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("valid_from", models.PositiveIntegerField()),
                ("valid_to", models.PositiveIntegerField(blank=True, null=True)),
                ("scenario", models.BigIntegerField()),
                ("position", models.PositiveIntegerField()),
                ("repetition", models.PositiveSmallIntegerField(default=0)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("passed", "Passed"),
                            ("failed", "Failed"),
                            ("errored", "Errored"),
                            ("unscored", "Unscored"),
                            ("pending", "Pending"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "overruled",
                    models.CharField(
                        blank=True, help_text="The status that a person gave it, if one did.", max_length=10
                    ),
                ),
                ("score", models.FloatField(help_text="The mean of the scores that there are.", null=True)),
                (
                    "verdicts",
                    models.TextField(blank=True, help_text="A letter for each scorer: see experiments.grading."),
                ),
                (
                    "scores",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.FloatField(null=True), default=list, size=None
                    ),
                ),
                ("cost", models.FloatField(null=True)),
                ("scoring_cost", models.FloatField(default=0.0, null=True)),
                ("latency_ms", models.FloatField(null=True)),
                ("input_tokens", models.PositiveIntegerField(null=True)),
                ("output_tokens", models.PositiveIntegerField(null=True)),
                ("tokens", models.PositiveIntegerField(null=True)),
                (
                    "repaired",
                    models.BooleanField(default=False, help_text="Whether unstorable characters were replaced."),
                ),
                ("error", models.TextField(blank=True)),
                ("output", models.TextField(blank=True)),
                ("tool_calls", history.fields.OrderedJSONField(null=True)),
                (
                    "extras",
                    history.fields.OrderedJSONField(
                        default=dict, help_text="finish_reason, reasoning, agent_run_id, metadata, scores."
                    ),
                ),
                (
                    "notes",
                    history.fields.OrderedJSONField(
                        default=list, help_text="Each scorer's reason, and what else it had to say."
                    ),
                ),
                (
                    "row",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="datasets.row",
                    ),
                ),
                (
                    "column",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cells",
                        to="experiments.column",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Comment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("author_name", models.TextField(help_text="The person, key or process, as named then.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("text", models.TextField()),
                (
                    "grade",
                    models.CharField(
                        blank=True, help_text="The status that they gave it, if they overruled.", max_length=10
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "cell",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="comments", to="experiments.cell"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Comparison",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("baseline_name", models.TextField()),
                (
                    "against",
                    models.CharField(
                        blank=True,
                        choices=[("baseline_run", "Baseline Run"), ("first_column", "First Column")],
                        help_text="Set if it is part of a verdict.",
                        max_length=20,
                    ),
                ),
                ("place", models.PositiveSmallIntegerField(default=0)),
                ("summary", experiments.models.comparison.SummaryField(editable=False)),
                (
                    "packed_lines",
                    models.BinaryField(help_text="A record for each scenario: see experiments.comparison.pairing."),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "baseline_column",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="experiments.column",
                    ),
                ),
                (
                    "column",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="experiments.column"
                    ),
                ),
            ],
            options={
                "ordering": ["place"],
            },
        ),
        migrations.CreateModel(
            name="Experiment",
            fields=[
                ("author_name", models.TextField(help_text="The person, key or process, as named then.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField(help_text="Its place in the dataset's series, from 1.")),
                ("name", models.CharField(max_length=200)),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("llm", "LLM"),
                            ("tts", "TTS"),
                            ("stt", "STT"),
                            ("image", "Image"),
                            ("external", "External"),
                        ],
                        default="llm",
                        max_length=20,
                    ),
                ),
                (
                    "row_count",
                    models.PositiveIntegerField(help_text="It covers this many of the snapshot's first rows."),
                ),
                ("repetitions", models.PositiveSmallIntegerField(default=1)),
                ("concurrency", models.PositiveIntegerField()),
                ("spending_cap", models.FloatField(blank=True, help_text="In dollars, for each revision.", null=True)),
                ("early_stopping", models.BooleanField(default=False)),
                (
                    "agreement",
                    history.fields.OrderedJSONField(
                        blank=True, default=dict, help_text="The rule by which answers become Expected."
                    ),
                ),
                ("system_version_label", models.CharField(blank=True, max_length=200)),
                (
                    "follows_latest",
                    models.BooleanField(help_text="Whether its baseline is yet to be picked, when it completes."),
                ),
                (
                    "pinned",
                    models.BooleanField(
                        default=False, help_text="Whether it is the baseline of the dataset's new runs."
                    ),
                ),
                ("archived_at", models.DateTimeField(blank=True, null=True)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "baseline",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="experiments.experiment",
                    ),
                ),
                (
                    "copy_of",
                    models.ForeignKey(
                        blank=True,
                        help_text="Whose outputs it scores afresh.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="experiments.experiment",
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="experiments",
                        to="datasets.dataset",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="accounts.project"
                    ),
                ),
                (
                    "snapshot",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="datasets.snapshot"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Consensus",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField()),
                (
                    "ballot",
                    models.CharField(help_text="The fingerprint of the answers that were voted on.", max_length=64),
                ),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("won", "Won"),
                            ("confirmed", "Got Expected"),
                            ("kept", "Already had Expected"),
                            ("edited", "Edited since"),
                            ("disagreed", "Disagreed"),
                            ("errored", "Errored"),
                        ],
                        max_length=10,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                (
                    "voters",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.PositiveSmallIntegerField(),
                        default=list,
                        help_text="The winning columns' places.",
                        size=None,
                    ),
                ),
                (
                    "cell",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="experiments.cell",
                    ),
                ),
                (
                    "experiment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consensuses",
                        to="experiments.experiment",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "consensuses",
            },
        ),
        migrations.AddField(
            model_name="column",
            name="experiment",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="columns", to="experiments.experiment"
            ),
        ),
        migrations.CreateModel(
            name="Judging",
            fields=[
                ("author_name", models.TextField(help_text="The person, key or process, as named then.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("model", models.CharField(max_length=200)),
                ("rubric", models.TextField(blank=True)),
                ("max_tokens", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "comparison",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="judgings",
                        to="experiments.comparison",
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="jobs.job"),
                ),
                (
                    "provider",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="providers.provider",
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
        migrations.CreateModel(
            name="OutputPart",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("upload", models.UUIDField(help_text="Chosen by the sender.")),
                ("start", models.PositiveIntegerField(help_text="The index of its first output in the whole list.")),
                ("count", models.PositiveIntegerField()),
                ("content", models.TextField(help_text="The outputs as JSON, not yet checked.")),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Preference",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("line", models.PositiveIntegerField(help_text="The row's index among the comparison's lines.")),
                (
                    "winner",
                    models.CharField(
                        choices=[
                            ("candidate", "Candidate won"),
                            ("baseline", "Baseline won"),
                            ("tie", "Tie"),
                            ("split", "Depends on the order"),
                            ("errored", "Errored"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "reasons",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(),
                        help_text="With the baseline's answer as A, then as B. Or else why not.",
                        size=None,
                    ),
                ),
                ("cost", models.FloatField(default=0.0, null=True)),
                (
                    "judging",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="preferences",
                        to="experiments.judging",
                    ),
                ),
            ],
            options={
                "ordering": ["line"],
            },
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=200)),
                ("digest", models.CharField(help_text="Of the request.", max_length=64)),
                (
                    "experiment",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="experiments.experiment",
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
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("author_name", models.TextField(help_text="The person, key or process, as named then.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("note", models.TextField(blank=True)),
                (
                    "tallies",
                    history.fields.OrderedJSONField(
                        default=dict, help_text="By column id, kept in step with the cells."
                    ),
                ),
                (
                    "base",
                    models.TextField(
                        blank=True, help_text="The key of the dataset's field that stands in for Expected."
                    ),
                ),
                (
                    "spent",
                    models.FloatField(
                        default=0, help_text="Dollars, on this revision's own calls whose price is known."
                    ),
                ),
                (
                    "stopped_early",
                    models.BooleanField(default=False, help_text="Whether it ended because the winner was settled."),
                ),
                (
                    "agreed",
                    history.fields.OrderedJSONField(
                        blank=True, default=dict, help_text="What became of the rows under the agreement rule."
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "experiment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="experiments.experiment",
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="revision", to="jobs.job"
                    ),
                ),
            ],
            options={
                "ordering": ["-number"],
            },
        ),
        migrations.AddField(
            model_name="experiment",
            name="latest",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="experiments.revision"
            ),
        ),
        migrations.AddField(
            model_name="comparison",
            name="baseline_revision",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="experiments.revision"
            ),
        ),
        migrations.AddField(
            model_name="comparison",
            name="revision",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="comparisons",
                to="experiments.revision",
            ),
        ),
        migrations.CreateModel(
            name="Scorer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("valid_from", models.PositiveIntegerField()),
                ("valid_to", models.PositiveIntegerField(blank=True, null=True)),
                ("place", models.PositiveSmallIntegerField()),
                ("name", models.TextField()),
                ("graph", history.fields.OrderedJSONField()),
                ("mapping", history.fields.OrderedJSONField(blank=True, default=dict)),
                ("threshold", models.FloatField()),
                ("required", models.BooleanField()),
                (
                    "fingerprint",
                    models.CharField(help_text="Equal for two scorers that give the same results.", max_length=64),
                ),
                ("judge", models.TextField(blank=True, help_text="The model that judges, if one does.")),
                (
                    "reads",
                    history.fields.OrderedJSONField(
                        default=list, help_text="The keys of the dataset's fields that it reads."
                    ),
                ),
                ("reads_expected", models.BooleanField()),
                (
                    "experiment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="scorers", to="experiments.experiment"
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="evals.evalversion",
                    ),
                ),
            ],
            options={
                "ordering": ["place"],
            },
        ),
        migrations.AddIndex(
            model_name="cell",
            index=models.Index(
                condition=models.Q(("valid_to__isnull", False)), fields=["column", "position"], name="past_cells"
            ),
        ),
        migrations.AddConstraint(
            model_name="cell",
            constraint=models.UniqueConstraint(
                condition=models.Q(("valid_to", None)),
                fields=("column", "position", "repetition"),
                name="one_current_cell",
            ),
        ),
        migrations.AddConstraint(
            model_name="consensus",
            constraint=models.UniqueConstraint(fields=("experiment", "position"), name="one_consensus_a_row"),
        ),
        migrations.AddConstraint(
            model_name="outputpart",
            constraint=models.UniqueConstraint(fields=("project", "upload", "start"), name="one_part_a_place"),
        ),
        migrations.AddConstraint(
            model_name="preference",
            constraint=models.UniqueConstraint(fields=("judging", "line"), name="one_preference_a_row"),
        ),
        migrations.AddConstraint(
            model_name="receipt",
            constraint=models.UniqueConstraint(fields=("project", "key"), name="one_receipt_a_key"),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(fields=("experiment", "number"), name="revision_number"),
        ),
        migrations.AddIndex(
            model_name="experiment",
            index=models.Index(fields=["project", "-created_at"], name="experiments_project_fcd30d_idx"),
        ),
        migrations.AddConstraint(
            model_name="experiment",
            constraint=models.UniqueConstraint(fields=("dataset", "name"), name="experiment_name"),
        ),
        migrations.AddConstraint(
            model_name="experiment",
            constraint=models.UniqueConstraint(fields=("dataset", "number"), name="experiment_number"),
        ),
        migrations.AddConstraint(
            model_name="experiment",
            constraint=models.UniqueConstraint(
                condition=models.Q(("pinned", True)), fields=("dataset",), name="one_pinned_baseline"
            ),
        ),
        migrations.AddConstraint(
            model_name="comparison",
            constraint=models.UniqueConstraint(
                fields=("revision", "column", "baseline_revision", "baseline_column"), name="one_comparison_a_pair"
            ),
        ),
    ]
