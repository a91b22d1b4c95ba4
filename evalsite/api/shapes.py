"""The words of a handler's signature. Its behaviour and its part of the schema both come from that signature."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Generic, TypeVar, Union, cast, get_args, get_origin, get_type_hints, overload

from django.http import HttpResponseBase
from pydantic import BaseModel
from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict  # pydantic cannot read the standard one before Python 3.12

from history.storable import TOO_DEEP
from history.validating import validated

T = TypeVar("T")
S_co = TypeVar("S_co", covariant=True)


class Given(Generic[S_co]):
    """A part of the request. It is read only on demand, so that a missing object is a 404 whatever was sent."""

    def __init__(self, shape: Any, request: Request) -> None:
        self.shape, self.request = shape, request

    @property
    def raw(self) -> Any:
        """For an action that checks the shape itself."""
        raise NotImplementedError

    @overload
    def read(self: "Given[serializers.Serializer[Any]]") -> dict[str, Any]: ...
    @overload
    def read(self) -> S_co: ...
    def read(self) -> Any:
        if issubclass(self.shape, BaseModel):
            return validated(self.shape, self.raw.dict() if isinstance(self, Query) else self.raw)[0]
        reader = self.shape(data=self.raw, context={"actor": self.request.auth})
        reader.is_valid(raise_exception=True)
        return dict(reader.validated_data)


class Body(Given[S_co]):
    @property
    def raw(self) -> Any:
        return self.request.data


class Query(Given[S_co]):
    @property
    def raw(self) -> Any:
        return self.request.query_params


class Structured(serializers.JSONField):
    """JSON that an action checks, and that the schema describes as `shape`."""

    def __init__(self, shape: Any, **options: Any) -> None:
        super().__init__(**options)
        self.shape = shape

    def to_internal_value(self, data: Any) -> Any:
        try:
            return super().to_internal_value(data)
        except RecursionError:
            raise serializers.ValidationError(TOO_DEEP) from None


@dataclass(frozen=True)
class Sent:
    """How a reply is sent. A handler that makes its own response names the `shape` of its JSON, or its `media`."""

    status: int = 200
    shape: Any = None
    media: tuple[str, ...] = ()


Created = Annotated[T, Sent(201)]
Accepted = Annotated[T, Sent(202)]
File = Annotated[HttpResponseBase, Sent(media=("*/*",))]


class Page(TypedDict, Generic[T]):
    results: list[T]
    next: str | None


class Listing(TypedDict, Generic[T]):
    """A list that always fits on one page."""

    results: list[T]
    next: None


def filled(shape: type[T], source: object, /, **others: Any) -> T:
    """The TypedDict `shape`, with each key that `others` lacks taken from that attribute of `source`."""
    keys = shape.__annotations__
    return cast(T, {key: others.pop(key) if key in others else getattr(source, key) for key in keys} | others)


@dataclass(frozen=True)
class Signature:
    given: dict[str, tuple[type[Given[Any]], Any]]
    replies: list[Sent]


@cache
def signature_of(handler: Callable[..., Any]) -> Signature:
    hints = get_type_hints(handler, include_extras=True)
    returned = hints.pop("return", HttpResponseBase)
    given = {
        name: (kind, get_args(hint)[0]) for name, hint in hints.items() if (kind := get_origin(hint)) in (Body, Query)
    }
    choices = get_args(returned) if get_origin(returned) in (Union, UnionType) else [returned]
    return Signature(given, [_sent(choice) for choice in choices])


def _sent(hint: Any) -> Sent:
    shape, sent = get_args(hint) if get_origin(hint) is Annotated else (hint, Sent())
    if shape is NoneType:
        return Sent(204)
    return sent if shape is HttpResponseBase else Sent(sent.status, shape)
