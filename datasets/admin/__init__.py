"""Datasets and their working rows can be edited here, through the portal's own forms and actions. Versions cannot."""

from datasets.admin import datasets, rows

__all__ = ["datasets", "rows"]
