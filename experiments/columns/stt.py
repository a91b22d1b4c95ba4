"""A model that writes down what a row's audio says."""

from django.core.exceptions import ValidationError

from accounts.models import Project
from datasets.models import Table
from experiments.columns.base import Means, Sent
from experiments.columns.inline import Inline
from experiments.columns.made import Made
from experiments.forecast import ANSWER_TOKENS, CLIP_SECONDS
from experiments.models import Column
from experiments.spec import ColumnSpec
from media.references import AUDIO
from providers.calls import Transcription
from providers.chat import Reply

TOKENS_PER_SECOND = 17  # of audio, for a model that is billed by the token


class Stt(Inline):
    kind = Column.Kind.STT
    takes = ("audio", "instructions", "provider", "model", "params")
    noun = "An STT column"
    source = AUDIO

    @classmethod
    def resolve(cls, project: Project, spec: ColumnSpec, table: Table, base: str) -> Column:
        if not spec.audio:
            raise ValidationError({"audio": "Name the dataset's column that holds the audio."})
        return super().resolve(project, spec, table, base)

    async def answer(self, request: Sent, means: Means, made: Made) -> None:
        audio = await means.files.read(request.inputs[AUDIO])
        transcription = Transcription(request.model, audio, self.asked(request), request.params)
        made.take(await means.caller.transcribe(str(self.column.provider_id), transcription))

    def usual_reply(self, characters: float) -> Reply:
        heard = CLIP_SECONDS * TOKENS_PER_SECOND
        units: dict[str, float] = {"input_audio_seconds": CLIP_SECONDS, "input_audio_tokens": heard}
        return Reply("", input_tokens=heard, output_tokens=ANSWER_TOKENS, units=units)
