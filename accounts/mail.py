import logging

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string

from history.fields import REORDERING

logger = logging.getLogger(__name__)


def send_link(to: str, subject: str, template: str, path: str, **context: object) -> bool:
    """Whether the email went. Its link starts with EVALSITE_URL, never with a host that a request named."""
    if not settings.SENDS_EMAIL:
        return False
    body: str = render_to_string(template, context | {"link": settings.PUBLIC_URL + path})
    subject, body = (REORDERING.sub("", part) for part in (subject, body))
    try:
        send_mail(" ".join(subject.split()), body, None, [to])
    except (OSError, ValueError) as error:  # SMTP's errors, and an address that no header can hold
        logger.error("An email to %s could not be sent: %s", to, error)
        return False
    return True
