from abc import ABC, abstractmethod
from typing import Any, ClassVar

from providers.calls import MediaCall
from providers.chat import Chat, Params, Reply
from providers.failures import Cause, RequestError
from providers.formats.errors import raise_if_error
from providers.formats.media import Post, write_media
from providers.formats.reading import object_of, text_of
from providers.models import ModelType


class Gathering(ABC):
    """Puts a stream's events together into the body that a call without a stream would have got."""

    def __init__(self) -> None:
        self.text: list[str] = []
        self.reasoning: list[str] = []
        self.ended = False

    @abstractmethod
    def take(self, event: dict[str, Any]) -> None: ...

    @abstractmethod
    def body(self) -> Any: ...


class Format(ABC):
    chat_path: ClassVar[str]
    models_path: ClassVar[str] = "/models"
    gathering: ClassVar[type[Gathering]]
    ask_for_stream: ClassVar[Params] = {"stream": True}
    types: ClassVar[tuple[str, ...]] = tuple(ModelType)

    def __init__(self, base_url: str) -> None:
        self.base_url = base_url

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    def url(self, path: str, model: str) -> str:
        return self.base_url + path

    def models_url(self) -> str:
        return self.base_url + self.models_path

    def write_chat(self, chat: Chat) -> dict[str, Any]:
        """Raises RequestError, naming whatever the format cannot carry."""
        return {"model": chat.model, **self.write_messages(chat.messages), **self.write_params(chat.set_params)}

    def write_media(self, call: MediaCall) -> Post:
        return write_media(call, self.write_media_params(call.type, call.params))

    def write_media_params(self, model_type: str, params: Params) -> Params:
        if model_type not in self.types:
            raise RequestError(Cause.REQUEST, f"has no {ModelType(model_type).label} models in its API.")
        return {name: value for name, value in params.items() if value is not None}

    @abstractmethod
    def write_messages(self, messages: list[dict[str, Any]]) -> dict[str, Any]: ...

    @abstractmethod
    def write_params(self, params: Params) -> Params:
        """It may change `params` itself, but none of its values."""

    @abstractmethod
    def read_reply(self, status: int, body: Any, model: str) -> Reply: ...

    def read_models(self, status: int, body: Any) -> list[str]:
        raise_if_error(status, body, model="")
        listed = body.get("data") if isinstance(body, dict) else body
        if not isinstance(listed, list):
            raise RequestError(Cause.FAULT, "sent something other than a list of models. Check its URL.")
        return [name for entry in listed if (name := text_of(object_of(entry).get("id")))]
