"""One attempt at each of several deliveries, all at once and within seconds."""

import asyncio
import re
import smtplib
import ssl
import time
from collections.abc import Sequence
from typing import NamedTuple

import httpx
import orjson
from asgiref.sync import async_to_sync
from cryptography.fernet import InvalidToken
from django.conf import settings
from django.core.mail import send_mail

from alerts import formats
from alerts.formats import Letter
from alerts.models import Channel, Delivery
from providers.encryption import decrypt
from providers.failures import RequestError
from providers.link import seconds_to_wait
from providers.network import Network, proxy_for

SECONDS = 8
NO_EMAIL = "This Evalsite sends no email. Its owner can set EVALSITE_EMAIL_URL and EVALSITE_URL."
SLACK_ERROR = re.compile(rb"[a-z_]{1,60}")  # no other reply is kept: an error page may repeat the URL


class Outcome(NamedTuple):
    delivered: bool
    words: str
    passing: bool = False  # a later attempt may succeed
    wait: float | None = None


def attempt(deliveries: Sequence[Delivery]) -> list[Outcome]:
    parcels = [(delivery.channel, _letter(delivery)) for delivery in deliveries]

    async def send_all() -> list[Outcome]:
        network = Network()
        try:
            return await asyncio.gather(*(_send(network, *parcel) for parcel in parcels))
        finally:
            await network.aclose()

    return async_to_sync(send_all)()


def _letter(delivery: Delivery) -> Letter:
    one = delivery.message
    link = settings.PUBLIC_URL + one.path if settings.PUBLIC_URL else None
    return Letter(str(delivery.key), one.event, one.project.name, one.title, one.text, link, one.created_at, one.data)


async def _send(network: Network, channel: Channel, letter: Letter) -> Outcome:
    if channel.kind == Channel.Kind.EMAIL:
        return await asyncio.to_thread(_mail, channel, letter)
    try:
        request = _request(channel, letter)
        response, reply = await network.exchange(request, proxy_for(request.url), SECONDS)
    except InvalidToken:
        return Outcome(False, "Its URL was stored under another encryption key. Enter it again.")
    except RequestError as error:
        return Outcome(False, f"The receiver {error.problem}", passing=True)
    status = response.status_code
    words = f"Answered {status}"
    if response.is_redirect:
        words += ", and redirects are not followed"
    elif response.is_error and channel.kind == Channel.Kind.SLACK and SLACK_ERROR.fullmatch(reply):
        words += f": {reply.decode()}"
    return Outcome(response.is_success, f"{words}.", status == 429 or status >= 500, seconds_to_wait(response.headers))


def _request(channel: Channel, letter: Letter) -> httpx.Request:
    headers = {"content-type": "application/json", "user-agent": "Evalsite"}
    if channel.kind == Channel.Kind.SLACK:
        body = orjson.dumps(formats.for_slack(letter))
    else:
        body = orjson.dumps(formats.for_webhook(letter))
        headers |= formats.signed(decrypt(channel.encrypted_secret), letter.id, int(time.time()), body)
    return httpx.Request("POST", decrypt(channel.encrypted_url), headers=headers, content=body)


def _mail(channel: Channel, letter: Letter) -> Outcome:
    if not settings.SENDS_EMAIL:
        return Outcome(False, NO_EMAIL)
    try:
        send_mail(*formats.for_email(letter), None, channel.recipients)
    except smtplib.SMTPRecipientsRefused as error:
        passing = any(code < 500 for code, _ in error.recipients.values())
        return Outcome(False, "The mail server refused every recipient.", passing)
    except smtplib.SMTPResponseException as error:
        return Outcome(False, f"The mail server answered {error.smtp_code}.", passing=error.smtp_code < 500)
    except smtplib.SMTPNotSupportedError:  # this and the next are kinds of OSError that no later attempt mends
        return Outcome(False, "The mail server lacks the encryption or the sign-in that EVALSITE_EMAIL_URL asks for.")
    except ssl.SSLCertVerificationError:
        return Outcome(False, "The mail server's certificate is not trusted.")
    except OSError:
        return Outcome(False, "The mail server cannot be reached.", passing=True)
    except ValueError:
        return Outcome(False, "An address cannot be written in an email's header.")
    return Outcome(True, "The mail server took it.")
