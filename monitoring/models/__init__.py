from monitoring.models.grading import Label, Question
from monitoring.models.result import DECIDED, OWED, VERDICTS, Result, State
from monitoring.models.watch import Kept, Round, Watch, consults

__all__ = ["DECIDED", "OWED", "VERDICTS", "Kept", "Label", "Question", "Result", "Round", "State", "Watch", "consults"]
