import uuid

import django.contrib.postgres.fields
import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import history.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Dataset",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "name",
                    models.CharField(
                        max_length=120,
                        validators=[
                            django.core.validators.RegexValidator(
                                "[/\\x00-\\x1f]", "A name cannot hold a slash or a line break.", inverse_match=True
                            )
                        ],
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("fields", history.fields.OrderedJSONField(blank=True, default=list)),
                ("row_count", models.PositiveIntegerField(default=0, verbose_name="rows")),
                (
                    "head",
                    models.PositiveIntegerField(default=1, help_text="The number that the next snapshot will have."),
                ),
                (
                    "changed",
                    models.BooleanField(default=False, help_text="Whether anything differs from the last snapshot."),
                ),
                ("archived_at", models.DateTimeField(blank=True, null=True)),
                (
                    "fields_made",
                    models.PositiveIntegerField(default=0, help_text="So that no column's key is used twice."),
                ),
                (
                    "key_field",
                    models.CharField(
                        blank=True, help_text="The key of the column that identifies rows.", max_length=12
                    ),
                ),
                ("expected_name", models.TextField(blank=True, help_text="What its files call the Expected column.")),
                ("project", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="accounts.project")),
            ],
            options={
                "ordering": ["name"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Row",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("valid_from", models.PositiveIntegerField()),
                ("valid_to", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "scenario",
                    models.BigIntegerField(
                        db_index=True, help_text="The id that people see. No two datasets share one."
                    ),
                ),
                ("rank", models.BigIntegerField(help_text="Orders the rows, with gaps.")),
                (
                    "repaired",
                    models.BooleanField(default=False, help_text="Whether unstorable characters were replaced."),
                ),
                ("erased_at", models.DateTimeField(blank=True, null=True)),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), blank=True, default=list, size=None
                    ),
                ),
                ("values", history.fields.OrderedJSONField()),
                (
                    "expected",
                    history.fields.OrderedJSONField(
                        blank=True, help_text="Ground truth: confirmed labels only.", null=True
                    ),
                ),
                ("origin", history.fields.OrderedJSONField(blank=True, null=True)),
                (
                    "proposal",
                    history.fields.OrderedJSONField(blank=True, help_text="A label that waits for review.", null=True),
                ),
                ("proposal_origin", history.fields.OrderedJSONField(blank=True, null=True)),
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
            name="Snapshot",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("author_name", models.TextField(help_text="The person, key or process, as named then.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("fields", history.fields.OrderedJSONField(blank=True, default=list)),
                ("row_count", models.PositiveIntegerField(default=0, verbose_name="rows")),
                ("number", models.PositiveIntegerField()),
                ("name", models.CharField(blank=True, max_length=120)),
                ("note", models.TextField(blank=True)),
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
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="snapshots", to="datasets.dataset"
                    ),
                ),
            ],
            options={
                "verbose_name": "dataset version",
                "ordering": ["-number"],
            },
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("author_name", models.TextField(help_text="The person, key or process, as named then.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("filename", models.TextField()),
                ("size", models.PositiveIntegerField()),
                ("content", models.BinaryField(help_text="Compressed, and emptied once it is imported.")),
                ("name", models.TextField(blank=True, verbose_name="dataset's name")),
                ("options", history.fields.OrderedJSONField(default=dict)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("staged", "Staged"),
                            ("importing", "Importing"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="staged",
                        max_length=10,
                    ),
                ),
                ("queued_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("written", models.PositiveIntegerField(default=0)),
                (
                    "total",
                    models.PositiveIntegerField(default=0, help_text="The rows to write, once the file is read."),
                ),
                ("outcome", models.TextField(blank=True, help_text="What changed, or why nothing did.")),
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
                    "dataset",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="datasets.dataset",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="accounts.project"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddConstraint(
            model_name="dataset",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="datasets_dataset_name"),
        ),
        migrations.AddIndex(
            model_name="row",
            index=models.Index(fields=["dataset", "rank"], include=("valid_from", "valid_to", "id"), name="row_order"),
        ),
        migrations.AddIndex(
            model_name="row",
            index=models.Index(
                condition=models.Q(("proposal__isnull", False)), fields=["dataset", "rank"], name="row_proposed"
            ),
        ),
        migrations.AddIndex(
            model_name="row",
            index=models.Index(condition=models.Q(("tags", []), _negated=True), fields=["dataset"], name="row_tagged"),
        ),
        migrations.AddConstraint(
            model_name="snapshot",
            constraint=models.UniqueConstraint(fields=("dataset", "number"), name="snapshot_number"),
        ),
    ]
