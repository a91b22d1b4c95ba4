"""A message as each kind of channel takes it."""

import hmac
import secrets
from base64 import b64decode, b64encode
from dataclasses import dataclass
from datetime import datetime
from html import escape
from typing import Any

from history.fields import REORDERING

SECRET_PREFIX = "whsec_"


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
    """Slack shows the block, in which no character is markup, and notifies with `text`, which is escaped."""
    title, text, project = (REORDERING.sub("", part) for part in (letter.title, letter.text, letter.project))
    shown = [
        {"type": "text", "text": title, "style": {"bold": True}},
        {"type": "text", "text": f"\n{text}\n"},
        *([{"type": "link", "url": letter.link, "text": "Open in Evalsite"}] if letter.link else []),
        {"type": "text", "text": f" · {project}" if letter.link else project},
    ]
    block = {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": shown}]}
    title, text, project = (escape(part, quote=False) for part in (title, text, project))
    where = f"<{letter.link}|Open in Evalsite> · {project}" if letter.link else project
    return {"text": f"*{title}*\n{text}\n{where}", "blocks": [block], "unfurl_links": False}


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
