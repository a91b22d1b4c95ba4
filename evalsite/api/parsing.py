from typing import Any

import pydantic_core
from rest_framework import parsers, renderers
from rest_framework.exceptions import ParseError


class JSONParser(parsers.JSONParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().parse(*args, **kwargs)
        except RecursionError:
            raise ParseError("The JSON is nested too deeply.") from None


class JSONRenderer(renderers.JSONRenderer):
    """Quicker than DRF's own, and writes dataclasses, ids and times as the schema describes them."""

    def render(self, data: Any, *args: Any, **kwargs: Any) -> bytes:
        if data is None:
            return b""
        return pydantic_core.to_json(data, inf_nan_mode="null", fallback=self.encoder_class().default)
