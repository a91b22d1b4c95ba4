"""The user's own code, whose answers are ingested. The row is all that is known of what it was asked."""

from collections.abc import Iterator

from experiments.columns.base import Answerer, Facet, Sent, Values


class External(Answerer[Sent]):
    def request(self, values: Values) -> Sent:
        return Sent(self.given(values))

    @property
    def offers_tools(self) -> bool:
        return True

    def facets(self) -> Iterator[Facet]:
        prompt = self.column.prompt_version
        yield Facet("prompt", prompt and prompt.messages, str(prompt or "none"))
        yield from self._model_facets()
