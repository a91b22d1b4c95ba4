"""Images in a chat. Its request names each by reference, and only the copy that is sent holds the bytes."""

import base64
import re
from collections.abc import Collection
from typing import Any

from experiments.running.files import Files
from media.references import parse
from prompts.templating import Message
from providers.chat import Chat


class Illustrated(Chat):
    __slots__ = ()

    @classmethod
    def of(cls, chat: Chat, images: Collection[str]) -> "Illustrated":
        """Wherever one of these references stands in a message's text, it becomes a part of its own."""
        pattern = re.compile(f"({'|'.join(map(re.escape, images))})")
        return cls(chat.model, [_split(message, pattern) for message in chat.messages], chat.params)

    async def loaded(self, files: Files) -> Chat:
        messages = []
        for message in self.messages:
            if isinstance(message.get("content"), list):
                message = message | {"content": [await _loaded(part, files) for part in message["content"]]}
            messages.append(message)
        return Chat(self.model, messages, self.params)


def _split(message: Message, pattern: re.Pattern[str]) -> Message:
    content = message.get("content")
    if isinstance(content, str) and pattern.search(content):
        content = [{"type": "text", "text": content}]
    if not isinstance(content, list):
        return message
    parts = []
    for part in content:
        if "text" not in part:
            parts.append(part)
            continue
        for index, piece in enumerate(pattern.split(part["text"])):
            if index % 2:
                parts.append({"type": "image_url", "image_url": {"url": piece}})
            elif piece.strip():
                parts.append(part | {"text": piece})
    return message | {"content": parts}


async def _loaded(part: dict[str, Any], files: Files) -> dict[str, Any]:
    image = part.get("image_url")
    if not (isinstance(image, dict) and (reference := parse(image.get("url")))):
        return part
    encoded = base64.b64encode(await files.read(str(reference))).decode()
    return part | {"image_url": image | {"url": f"data:{reference.content_type};base64,{encoded}"}}
