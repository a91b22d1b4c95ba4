"""A message as each kind of channel takes it."""

import hmac
import re
import secrets
from base64 import b64decode, b64encode
from dataclasses import dataclass
from datetime import datetime
from html import escape
from typing import Any

from history.fields import REORDERING

SECRET_PREFIX = "whsec_"
SLACK_SECTION = 3000  # characters
CUT_ESCAPE = re.compile(r"&[a-z]*\Z")


@dataclass(frozen=True)
class Letter:
    id: str
    event: str
    project: str
    title: str
    text: str
    link: str | None  # None until EVALSITE_URL says where the portal is
    at: datetime
    data: dict[str, Any]


def for_slack(letter: Letter) -> dict[str, Any]:
    """Slack shows the blocks, where outside text is plain and has no markup, and notifies with `text`."""
    parts = (letter.title, letter.text, letter.project)
    title, text, project = (escape(REORDERING.sub("", part), quote=False) for part in parts)
    link = f"<{letter.link}|Open in Evalsite>" if letter.link else ""
    shown = [("plain_text", CUT_ESCAPE.sub("", f"{title} · {project}\n{text}"[:SLACK_SECTION])), ("mrkdwn", link)]
    return {
        "text": f"*{title}*\n{text}\n{' · '.join(filter(None, [link, project]))}",
        "blocks": [{"type": "section", "text": {"type": kind, "text": said}} for kind, said in shown if said],
        "unfurl_links": False,
    }


def for_email(letter: Letter) -> tuple[str, str]:
    subject, text = (REORDERING.sub("", part) for part in (f"[{letter.project}] {letter.title}", letter.text))
    return " ".join(subject.split()), f"{text}\n\n{letter.link}\n"


def for_webhook(letter: Letter) -> dict[str, Any]:
    said = {"project": letter.project, "title": letter.title, "text": letter.text, "url": letter.link}
    return {"type": letter.event, "timestamp": letter.at.isoformat(), "data": said | letter.data}


def new_secret() -> str:
    return SECRET_PREFIX + b64encode(secrets.token_bytes(32)).decode()


def signed(secret: str, id: str, seconds: int, body: bytes) -> dict[str, str]:
    """The headers of the Standard Webhooks specification."""
    digest = hmac.digest(b64decode(secret.removeprefix(SECRET_PREFIX)), f"{id}.{seconds}.".encode() + body, "sha256")
    return {
        "webhook-id": id,
        "webhook-timestamp": str(seconds),
        "webhook-signature": f"v1,{b64encode(digest).decode()}",
    }
