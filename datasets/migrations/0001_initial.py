import uuid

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
                ("row_count", models.PositiveIntegerField(default=0)),
                (
                    "head",
                    models.PositiveIntegerField(default=1, help_text="The number that the next snapshot will have."),
                ),
                (
                    "changed",
                    models.BooleanField(default=False, help_text="Whether anything differs from the last snapshot."),
                ),
                ("archived_at", models.DateTimeField(blank=True, null=True)),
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
                ("scenario", models.BigIntegerField(help_text="The id that people see. No two datasets share one.")),
                ("rank", models.BigIntegerField(help_text="Orders the rows, with gaps.")),
                ("values", history.fields.OrderedJSONField()),
                (
                    "expected",
                    history.fields.OrderedJSONField(
                        blank=True, help_text="Ground truth: confirmed labels only.", null=True
                    ),
                ),
                (
                    "repaired",
                    models.BooleanField(default=False, help_text="Whether unstorable characters were replaced."),
                ),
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
                ("row_count", models.PositiveIntegerField(default=0)),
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
                "ordering": ["-number"],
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
        migrations.AddConstraint(
            model_name="snapshot",
            constraint=models.UniqueConstraint(fields=("dataset", "number"), name="snapshot_number"),
        ),
    ]
