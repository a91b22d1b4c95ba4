from io import BytesIO
from typing import Any

import pydantic_core
from rest_framework import parsers, renderers
from rest_framework.exceptions import ParseError

from history.crowding import CrowdedError, check_containers
from history.storable import TOO_DEEP


class JSONParser(parsers.JSONParser):
    def parse(self, stream: Any, *args: Any, **kwargs: Any) -> Any:
        body = stream.read()
        try:
            check_containers(body.decode("latin-1"))
            return super().parse(BytesIO(body), *args, **kwargs)
        except CrowdedError as error:
            raise ParseError(str(error)) from None
        except RecursionError:
            raise ParseError(f"The JSON is nested too deeply. {TOO_DEEP}") from None


class JSONRenderer(renderers.JSONRenderer):
    """Quicker than DRF's own, and writes dataclasses, ids and times as the schema describes them."""

    def render(self, data: Any, *args: Any, **kwargs: Any) -> bytes:
        if data is None:
            return b""
        return pydantic_core.to_json(data, inf_nan_mode="null", fallback=self.encoder_class().default)
