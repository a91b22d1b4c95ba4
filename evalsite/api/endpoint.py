from typing import Any, ClassVar, cast

from django.core.exceptions import ValidationError
from django.db import DataError
from django.db.models import QuerySet
from rest_framework.pagination import CursorPagination
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer
from rest_framework.views import APIView

from accounts.actor import Actor
from accounts.roles import Role


class Cursor(CursorPagination):
    page_size = 100
    page_size_query_param = "limit"
    max_page_size = 1000


class Endpoint(APIView):
    """An endpoint of the project that the key names. The role is checked before the body is read."""

    reader: ClassVar[Role] = Role.VIEWER
    writer: ClassVar[Role] = Role.EDITOR
    open_to_applications: ClassVar[tuple[str, ...]] = ()  # the methods that an application's key may use

    @property
    def actor(self) -> Actor:
        return cast(Actor, self.request.auth)

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if self.actor.is_application and request.method in self.open_to_applications:
            return
        self.actor.require(self.reader if request.method in SAFE_METHODS else self.writer)

    def read(self, serializer: type[BaseSerializer[Any]], data: Any = None) -> dict[str, Any]:
        """The request's body, or `data`, as validated by `serializer`."""
        reader = serializer(data=self.request.data if data is None else data, context={"actor": self.actor})
        reader.is_valid(raise_exception=True)
        return dict(reader.validated_data)

    def page(self, items: QuerySet[Any], serializer: type[BaseSerializer[Any]], order: str, **context: Any) -> Response:
        """One page of a list. `order` names a field that no two items share, so none is skipped or repeated."""
        cursor = Cursor()
        cursor.ordering = order
        try:
            shown = cursor.paginate_queryset(items, self.request)
        except (ValueError, DataError, ValidationError):  # the position in a cursor goes into the query unchecked
            if "cursor" not in self.request.query_params:
                raise
            raise ValidationError({"cursor": "This cursor is not one of this list's."}) from None
        return Response({"results": serializer(shown, many=True, context=context).data, "next": cursor.get_next_link()})
