"""The built-in checks. Each class is the one definition of its options, for the API, the forms and the interpreter."""

from evals.checks.base import Check
from evals.checks.error_rates import CharacterErrorRate, TranscribedBack, WordErrorRate
from evals.checks.figures import Cost, Latency, Reported
from evals.checks.judge import Judge
from evals.checks.likeness import JsonFields, Similarity
from evals.checks.number import Number
from evals.checks.personal import PersonalData
from evals.checks.python import Python
from evals.checks.rubrics import JUDGES
from evals.checks.structure import JsonSchema, JsonValid
from evals.checks.text import Contains, ExactMatch, Regex
from evals.checks.tools import ToolArguments, ToolName, ToolOrder, ToolSchema
from evals.checks.vision import VisionJudge

__all__ = ["CHECKS", "GROUPS", "Check"]

GROUPS: dict[str, tuple[type[Check], ...]] = {
    "Text": (ExactMatch, Contains, Number, Regex, Similarity, PersonalData),
    "JSON and code": (JsonValid, JsonSchema, JsonFields, Python),
    "Tool calls": (ToolName, ToolArguments, ToolSchema, ToolOrder),
    "Speech and images": (WordErrorRate, CharacterErrorRate, TranscribedBack, VisionJudge),
    "Judges": (Judge, *JUDGES),
    "Figures": (Latency, Cost, Reported),
}
CHECKS = {check.kind: check for group in GROUPS.values() for check in group}
