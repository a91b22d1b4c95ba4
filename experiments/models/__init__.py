from experiments.models.cell import Cell
from experiments.models.experiment import Column, Experiment, Revision, Scorer

__all__ = ["Cell", "Column", "Experiment", "Revision", "Scorer"]
