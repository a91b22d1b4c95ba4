"""A judge that is shown images: the answer, those of the input, and the row's others."""

from dataclasses import replace
from typing import Any

from pydantic import Field

from evals.checks.base import TEXT, MissingError, Values
from evals.checks.judge import MAX_RUBRIC, Judge
from media.references import IMAGE, PATTERN, parse
from providers.attachments import image_part
from providers.chat import Chat
from providers.formats.reading import object_of, text_of

MAX_IMAGES = 16


class VisionJudge(Judge):
    kind = "vision_judge"
    label = "Vision judge"
    summary = "A model that sees images grades the answer, beside the prompt and the row's images."
    takes = (TEXT, IMAGE)

    rubric: str = Field(
        "The answer does what the input asks: all that is asked for is there and right, with no visible flaws.",
        title="Rubric",
        description="The judge scores how far this is true. {{name}} puts in a column or field.",
        min_length=1,
        max_length=MAX_RUBRIC,
    )

    @property
    def facts(self) -> list[str]:
        return ["fields"]

    def request(self, values: Values) -> Chat:
        """The texts name each image by its number, and the images follow, so that no image breaks a text's fence."""
        gallery = Gallery()
        chat = super().request({name: gallery.named(value) for name, value in values.items() if name != "fields"})
        columns = {
            value: f", the row's “{name}”"
            for name, value in values["fields"].items()
            if (reference := parse(value)) and reference.kind == IMAGE
        }
        urls = list(dict.fromkeys([*gallery.urls, *columns]))
        if not urls:
            raise MissingError("an image, in the answer or the row")
        if len(urls) > MAX_IMAGES:
            raise ValueError(f"A judge is shown up to {MAX_IMAGES} images, and here are {len(urls)}.")
        system, user = chat.messages
        parts = [{"type": "text", "text": user["content"]}]
        for number, url in enumerate(urls, 1):
            about = ", the answer under test" if url == values["output"] else columns.get(url, "")
            parts += [{"type": "text", "text": f"[image {number}]{about}:"}, image_part(url)]
        return replace(chat, messages=[system, user | {"content": parts}])


class Gallery:
    def __init__(self) -> None:
        self.urls: dict[str, str] = {}  # each with its name

    def named(self, value: Any) -> Any:
        """The value, with a name in the place of each image."""
        if isinstance(value, str):
            return PATTERN.sub(lambda found: self._name(found[0]) if found[1].startswith(IMAGE) else found[0], value)
        if isinstance(value, list):
            return [self.named(item) for item in value]
        if not isinstance(value, dict):
            return value
        if url := text_of(object_of(value.get("image_url")).get("url")):
            return self._name(url)
        return {name: self.named(item) for name, item in value.items()}

    def _name(self, url: str) -> str:
        return self.urls.setdefault(url, f"[image {len(self.urls) + 1}]")
