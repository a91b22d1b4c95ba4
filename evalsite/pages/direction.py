"""An override of direction in one name would turn round the words after it, so pages leave such characters out."""

import re

from history.fields import REORDERING

# What a form sends back must stay as it is, and so may a block of text, which shares its lines with nothing.
VERBATIM = r'<(pre|textarea)\b.*?</\2>|(?<!title)(?<!confirm)="[^"]*"'
VERBATIM_OR_OVERRIDE = re.compile(f"({VERBATIM})|{REORDERING.pattern}", re.DOTALL)


def without_overrides(html: str) -> str:
    return VERBATIM_OR_OVERRIDE.sub(r"\1", html) if REORDERING.search(html) else html
