from collections.abc import Callable
from typing import Any, ClassVar, TypeVar, cast

from django.core.exceptions import ValidationError
from django.db import DataError
from django.db.models import QuerySet
from django.http import HttpResponseBase
from rest_framework.pagination import CursorPagination
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from accounts.actor import Actor
from accounts.roles import Role
from evalsite.api.shapes import Page, signature_of

T = TypeVar("T")


class Cursor(CursorPagination):
    page_size = 100
    page_size_query_param = "limit"
    max_page_size = 1000


class Endpoint(APIView):
    """An endpoint of the project that the key names. The role is checked before the body is read."""

    reader: ClassVar[Role] = Role.VIEWER
    writer: ClassVar[Role] = Role.EDITOR
    open_to_applications: ClassVar[tuple[str, ...]] = ()  # the methods that an application's key may use
    refusals: ClassVar[dict[int, str]] = {}  # statuses of its own, beside those that any endpoint may give
    headers_read: ClassVar[dict[str, dict[str, str]]] = {}  # by method, with what each is for

    @property
    def actor(self) -> Actor:
        return cast(Actor, self.request.auth)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """DRF knows only of our JSON, and would refuse whoever asks for an export or a media file by its type."""
        return super().perform_content_negotiation(request, force=True)

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if self.actor.is_application and request.method in self.open_to_applications:
            return
        self.actor.require(self.reader if request.method in SAFE_METHODS else self.writer)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if handler := self._handler():
            given = signature_of(handler).given
            self.kwargs.update({name: kind(shape, request) for name, (kind, shape) in given.items()})

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Response:
        if not isinstance(response, HttpResponseBase):
            status = 204 if response is None else signature_of(self._handler()).replies[0].status
            response = Response(response, status)
        return super().finalize_response(request, response, *args, **kwargs)

    def _handler(self) -> Any:
        method = str(self.request.method).lower()
        return method in self.http_method_names and getattr(type(self), "get" if method == "head" else method, None)

    @property
    def limit(self) -> int:
        return Cursor().get_page_size(self.request) or 1

    def link(self, parameter: str, value: object) -> str:
        """This request's address with one parameter changed, for a list's `next`."""
        return replace_query_param(self.request.build_absolute_uri(), parameter, str(value))

    def paged(self, items: QuerySet[Any], show: Callable[[Any], T], order: str) -> Page[T]:
        """One page of a list. `order` names a field that no two items share, so none is skipped or repeated."""
        cursor = Cursor()
        cursor.ordering = order
        try:
            shown = cursor.paginate_queryset(items, self.request) or []
        except (ValueError, DataError, ValidationError):  # the position in a cursor goes into the query unchecked
            if "cursor" not in self.request.query_params:
                raise
            raise ValidationError({"cursor": "This cursor is not one of this list's."}) from None
        return {"results": [show(item) for item in shown], "next": cursor.get_next_link()}
