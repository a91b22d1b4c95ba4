"""How much of a transcript is wrong. The counts are those of jiwer."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar
from unicodedata import category

from pydantic import Field
from rapidfuzz.distance import Levenshtein

from evals.checks.base import Grade, MissingError, ModelCheck, Values, alternatives, clip
from evals.checks.likeness import Likeness, require_short
from evals.checks.text import fold
from evals.results import Answer, Subject
from history.fields import as_text
from media.references import AUDIO, parse
from providers.calls import Transcription
from providers.models import ModelType

WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\s\u3040-\u30ff\u3400-\u9fff]+")
SPACES = re.compile(r"\s\s+")
COUNTS = re.compile(r"([0-9]{1,9}) errors? in ([0-9]{1,9}) ")

Normalise = Annotated[bool, Field(title="Ignore letter case, punctuation and spacing")]


class ErrorRate(Likeness):
    lower_is_better = True
    unit: ClassVar[str]

    normalise: Normalise = True

    def grade(self, values: Values, subject: Subject) -> Grade:
        wanted = [_units(as_text(item), self.unit, self.normalise) for item in alternatives(values["expected"])]
        if not any(wanted):
            raise MissingError(f"{self.unit}s in Expected")
        heard = _units(values["output"], self.unit, self.normalise)
        return min(_rate(heard, said, self.unit) for said in wanted if said)


class WordErrorRate(ErrorRate):
    kind = "word_error_rate"
    label = "Word error rate"
    summary = "The share of Expected's words that are wrong, missing or added, as for a transcript."
    unit = "word"


class CharacterErrorRate(ErrorRate):
    kind = "character_error_rate"
    label = "Character error rate"
    summary = "The share of Expected's characters that are wrong, missing or added."
    unit = "character"


class TranscribedBack(ModelCheck):
    kind = "transcribed_back"
    label = "Transcribed back"
    summary = "An STT model hears the audio. The score is its error rate against the text that was spoken."
    lower_is_better = True
    model_type = ModelType.STT
    takes = (AUDIO,)

    normalise: Normalise = True
    by_character: bool = Field(False, title="Count characters, not words")

    @property
    def inputs(self) -> list[str]:
        return ["output", "input"]

    @property
    def graded(self) -> bool:
        return True

    def request(self, values: Values) -> Transcription:
        """With no prompt, which would tell the model what to hear."""
        audio = parse(values["output"])
        assert audio
        self._spoken(values["input"])  # before anything is paid for
        return Transcription(self.model, audio, params=self.params)

    def conclude(self, reply: str, values: Values) -> Answer:
        score, counts = _rate(_units(reply, self._unit, self.normalise), self._spoken(values["input"]), self._unit)
        return Answer(None, score, f"{counts}. Heard “{clip(reply.strip(), 300)}”")

    @property
    def _unit(self) -> str:
        return "character" if self.by_character else "word"

    def _spoken(self, given: Any) -> Sequence[str]:
        if isinstance(given, dict) and len(given) == 1:  # an ingested output's input is its row
            [given] = given.values()
        if not (isinstance(given, str) and (said := _units(given, self._unit, self.normalise))):
            raise MissingError("the text that was spoken")
        return said


def counts_in(reason: str) -> tuple[int, int] | None:
    """The errors, and the length of what was said, behind one of these checks' scores."""
    return (int(found[1]), int(found[2])) if (found := COUNTS.match(reason)) else None


def _units(text: str, unit: str, normalise: bool) -> Sequence[str]:
    require_short(text)
    if not normalise:
        return SPACES.sub(" ", text).strip().split(" ") if unit == "word" and text.strip() else text.strip()
    text = "".join(letter for letter in fold(text, True) if category(letter)[0] != "P")
    return WORD.findall(text) if unit == "word" else " ".join(text.split())


def _rate(heard: Sequence[str], said: Sequence[str], unit: str) -> Grade:
    """The reason starts with the two counts, from which a rate over many rows, or one above 1, can be had."""
    errors, length = Levenshtein.distance(heard, said), len(said)
    return min(errors / length, 1.0), f"{errors} error{'s' * (errors != 1)} in {length} {unit}{'s' * (length != 1)}"
