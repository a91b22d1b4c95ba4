from experiments.models.cell import Cell, Comment
from experiments.models.comparison import Comparison
from experiments.models.experiment import Column, Experiment, Revision, Scorer

__all__ = ["Cell", "Column", "Comment", "Comparison", "Experiment", "Revision", "Scorer"]
