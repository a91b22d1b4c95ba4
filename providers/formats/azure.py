"""Azure OpenAI: chat completions, with its own addresses and header. A model's name is that of its deployment."""

from urllib.parse import quote

from providers.formats.openai import ChatCompletions

API_VERSION = "2025-04-01-preview"


class Azure(ChatCompletions):
    """A base URL that ends in /v1 is the newer API, which has no versions. Any other is a resource's endpoint."""

    def __init__(self, base_url: str) -> None:
        super().__init__(base_url)
        self.cap = "max_completion_tokens"
        self._is_v1 = base_url.endswith("/v1")
        self._root = base_url.removesuffix("/v1").removesuffix("/openai") + "/openai"

    def headers(self, key: str) -> dict[str, str]:
        return {"api-key": key} if key else {}

    def url(self, path: str, model: str) -> str:
        # The newer API is reported to answer DeploymentNotFound for a transcriber that the older one finds.
        if self._is_v1 and not (path == "/audio/transcriptions" and self.base_url.endswith("/openai/v1")):
            return super().url(path, model)
        deployment = quote(model, safe="", errors="replace")
        return f"{self._root}/deployments/{deployment}{path}?api-version={API_VERSION}"

    def models_url(self) -> str:
        return super().models_url() if self._is_v1 else f"{self._root}/models?api-version={API_VERSION}"
