from experiments.models.cell import Cell, Comment
from experiments.models.comparison import Comparison
from experiments.models.consensus import Consensus
from experiments.models.delivery import OutputPart, Receipt
from experiments.models.experiment import Column, Experiment, Revision, Scorer
from experiments.models.judging import Judging, Preference

__all__ = [
    "Cell",
    "Column",
    "Comment",
    "Comparison",
    "Consensus",
    "Experiment",
    "Judging",
    "OutputPart",
    "Preference",
    "Receipt",
    "Revision",
    "Scorer",
]
