"""Credentials at rest. No credential is the empty text, either way."""

from cryptography.fernet import Fernet
from django.conf import settings


def encrypt(secret: str) -> str:
    return secret and Fernet(settings.ENCRYPTION_KEY).encrypt(secret.encode()).decode()


def decrypt(stored: str) -> str:
    return stored and Fernet(settings.ENCRYPTION_KEY).decrypt(stored).decode()
