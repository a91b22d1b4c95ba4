"""Finding what an address names. Another project's dataset, or a version or row that it lacks, is not found."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import Http404
from django.shortcuts import get_object_or_404

from datasets.models import Dataset, Table
from evalsite.pages.access import MemberRequest


def find_dataset(request: MemberRequest, pk: UUID) -> Dataset:
    return get_object_or_404(request.actor.project.dataset_set, pk=pk)


def find_table(dataset: Dataset, number: str | None) -> Table:
    """That version, or with no number the working one."""
    with or_404():
        return dataset.at(int(number) if number else None)


@contextmanager
def or_404() -> Iterator[None]:
    try:
        yield
    except (ValidationError, ValueError):
        raise Http404 from None
