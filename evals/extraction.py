"""Taking the part of a text that counts, and users' regular expressions, which RE2 runs in linear time."""

from collections import deque
from functools import cached_property
from typing import Annotated, Any, Self

import re2
from pydantic import AfterValidator, Field, model_validator

from history.validating import StrictShape


def compile_pattern(pattern: str, ignore_case: bool = False) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.case_sensitive = not ignore_case
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise ValueError(f"Not a pattern in RE2 syntax, which has no lookaround or backreferences: {cause}") from None


def _compilable(pattern: str) -> str:
    compile_pattern(pattern)
    return pattern


Pattern = Annotated[str, Field(min_length=1, max_length=2000), AfterValidator(_compilable)]


class Extraction(StrictShape):
    after: str | None = Field(None, min_length=1, max_length=200)
    regex: Pattern | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.after is None) == (self.regex is None):
            raise ValueError("Give either “after” or “regex”.")
        return self

    @cached_property
    def _compiled(self) -> Any:
        return compile_pattern(self.regex or "")

    @property
    def sought(self) -> str:
        return f"text after “{self.after}”" if self.after else f"match for {self.regex}"

    def take(self, text: str) -> str:
        """Empty if there is nothing to take."""
        if self.after:
            _, found, rest = text.rpartition(self.after)
            return rest.strip() if found else ""
        last = deque((match for match in self._compiled.finditer(text) if match.end() > match.start()), maxlen=1)
        return (last[0].group(min(1, self._compiled.groups)) or "").strip() if last else ""
