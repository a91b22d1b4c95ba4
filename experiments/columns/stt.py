"""A model that writes down what a row's audio says."""

from django.core.exceptions import ValidationError

from accounts.models import Project
from datasets.models import Table
from experiments.columns.base import Means, Sent
from experiments.columns.inline import Inline
from experiments.columns.made import Made
from experiments.forecast import usual_transcription
from experiments.models import Column
from experiments.spec import ColumnSpec
from media.references import AUDIO
from providers.calls import Transcription
from providers.chat import Reply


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
        transcription = Transcription(request.model, self._file(request), self.asked(request), request.params)
        made.take(await means.caller.call(str(self.column.provider_id), transcription))

    def usual_reply(self, characters: float) -> Reply:
        return usual_transcription()
