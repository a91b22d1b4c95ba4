"""Record the sample's answers again, from a server that runs its model. Do so after any change to the sample.

python -m evalsite.demo.record http://127.0.0.1:8200/v1
"""

import asyncio
import csv
import json
import sys
from contextlib import aclosing
from dataclasses import asdict

import django

from evalsite.command import configure
from evalsite.demo import sample
from prompts.templating import compile_messages
from providers.chat import Chat


async def record(base_url: str) -> None:
    from providers.link import Link
    from providers.models import Provider
    from providers.network import Network

    link, lines = Link(Provider(name="sample", base_url=base_url)), []
    async with aclosing(Network()) as network:
        for row in csv.DictReader(sample.TICKETS.read_text().splitlines()):
            for messages in sample.VERSIONS.values():  # in turn, so that a busy spell slows both alike
                chat = Chat(sample.MODEL, compile_messages(messages, row), sample.PARAMS)
                reply = await link.call(network, chat)
                print(f"{row['order_number']:10}{reply.text!r}", flush=True)
                lines.append(json.dumps({"request": chat.fingerprint, "reply": asdict(reply)}) + "\n")
    sample.ANSWERS.write_text("".join(lines))


if __name__ == "__main__":
    configure()
    django.setup()
    asyncio.run(record(sys.argv[1]))
