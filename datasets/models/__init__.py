from datasets.models.dataset import Dataset, Field, Snapshot, Table
from datasets.models.row import Origin, Row
from datasets.models.upload import Upload

__all__ = ["Dataset", "Field", "Origin", "Row", "Snapshot", "Table", "Upload"]
