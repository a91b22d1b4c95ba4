from providers.calls import Call
from providers.chat import CallError, Chat, Reply
from providers.models import Provider


class Replay:
    """Gives recorded answers, with the tokens and latency that they had, to exactly the requests that got them."""

    def __init__(self, provider: Provider) -> None:
        self._name = provider.name
        self._replies = {each.request: Reply(**each.reply) for each in provider.recordings.all()}

    def answer(self, call: Call) -> Reply:
        if isinstance(call, Chat) and (reply := self._replies.get(call.fingerprint)):
            return reply
        raise CallError(
            f"Provider “{self._name}” only replays recorded answers, and has none for this request. "
            "To try your own prompts, rows or settings, add a real provider under Providers."
        )
