from typing import NamedTuple


class Preset(NamedTuple):
    label: str
    base_url: str
    advice: str
    max_concurrency: int | None = None


PRESETS = {
    "openai": Preset("OpenAI", "https://api.openai.com/v1", "Prices are known for OpenAI's models."),
    "openrouter": Preset("OpenRouter", "https://openrouter.ai/api/v1", "OpenRouter reports the cost of each call."),
    "ollama": Preset(
        "Ollama",
        "http://localhost:11434/v1",
        "Ollama needs no key. It silently drops input beyond its context window: OLLAMA_CONTEXT_LENGTH widens that.",
        max_concurrency=4,
    ),
    "vllm": Preset(
        "vLLM",
        "http://localhost:8001/v1",
        "vLLM and Evalsite both default to port 8000, so on one machine start vLLM with --port 8001.",
    ),
    "other": Preset("Other", "", "Any server that speaks OpenAI's chat completions will do, your own included."),
}
