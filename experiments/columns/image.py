"""A model that draws from text, or from text and a row's image."""

from django.core.exceptions import ValidationError

from accounts.models import Project
from datasets.models import Table
from experiments.columns.base import Means, Sent
from experiments.columns.inline import Inline
from experiments.columns.made import Made
from experiments.forecast import CHARACTERS_PER_TOKEN, IMAGE_TOKENS
from experiments.models import Column
from experiments.spec import ColumnSpec
from media.references import IMAGE
from providers.calls import Drawing
from providers.chat import Reply


class Image(Inline):
    kind = Column.Kind.IMAGE
    takes = ("instructions", "image", "provider", "model", "params")
    noun = "An Image column"
    source = IMAGE

    @classmethod
    def resolve(cls, project: Project, spec: ColumnSpec, table: Table, base: str) -> Column:
        if not spec.instructions.strip():
            raise ValidationError({"instructions": "Write what is to be drawn, with {{column}} for a row's text."})
        return super().resolve(project, spec, table, base)

    async def answer(self, request: Sent, means: Means, made: Made) -> None:
        images = (self._file(request),) if self.column.source else ()
        drawing = Drawing(request.model, self.asked(request), images, request.params)
        await self._keep(await means.caller.call(str(self.column.provider_id), drawing), means, made)

    def usual_reply(self, characters: float) -> Reply:
        seen = IMAGE_TOKENS if self.column.source else 0
        units: dict[str, float] = {"images": 1, "input_image_tokens": seen, "output_image_tokens": IMAGE_TOKENS}
        read = seen + round(characters / CHARACTERS_PER_TOKEN)
        return Reply("", input_tokens=read, output_tokens=IMAGE_TOKENS, units=units)
