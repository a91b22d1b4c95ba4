"""A model that reads text aloud."""

from django.core.exceptions import ValidationError

from accounts.models import Project
from datasets.models import Table
from experiments.columns.base import Means, Sent
from experiments.columns.inline import Inline
from experiments.columns.made import Made
from experiments.models import Column
from experiments.spec import ColumnSpec
from providers.calls import Speech
from providers.chat import Reply


class Tts(Inline):
    kind = Column.Kind.TTS
    takes = ("instructions", "provider", "model", "params")
    noun = "A TTS column"
    wording = "text"

    @classmethod
    def resolve(cls, project: Project, spec: ColumnSpec, table: Table, base: str) -> Column:
        if not spec.instructions.strip():
            raise ValidationError({"instructions": "Write what is to be spoken, with {{column}} for a row's text."})
        return super().resolve(project, spec, table, base)

    async def answer(self, request: Sent, means: Means, made: Made) -> None:
        speech = Speech(request.model, self.asked(request), request.params)
        await self._keep(await means.caller.call(str(self.column.provider_id), speech), means, made)

    def usual_reply(self, characters: float) -> Reply:
        return Reply("", units={"input_characters": round(characters)})
