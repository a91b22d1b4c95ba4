"""Credentials at rest. No credential is the empty text, either way."""

import re

from cryptography.fernet import Fernet
from django.conf import settings
from django.core.exceptions import ValidationError

ONE_LINE = re.compile(r"[ -~]{0,8000}")


def encrypt(secret: str) -> str:
    return secret and Fernet(settings.ENCRYPTION_KEY).encrypt(secret.encode()).decode()


def decrypt(stored: str) -> str:
    return stored and Fernet(settings.ENCRYPTION_KEY).decrypt(stored).decode()


def revised(stored: str, entered: str | None, *, moved: bool, field: str, noun: str) -> str:
    """What to store of a server's credential. Entering None keeps it, and an empty text removes it."""
    if entered is None:
        if stored and moved:  # or an admin could have one that they may not read sent to a server of their own
            raise ValidationError({field: f"The URL has changed, so enter the {noun} again, or remove it."})
        return stored
    if not ONE_LINE.fullmatch(entered.strip()):
        raise ValidationError({field: f"A {noun} is one line of up to 8,000 ASCII characters. Copy it again."})
    return encrypt(entered.strip())
