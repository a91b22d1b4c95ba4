from typing import NamedTuple

from providers.models import Provider


class Preset(NamedTuple):
    label: str
    base_url: str
    advice: str
    max_concurrency: int | None = None
    kind: str = Provider.Kind.OPENAI


PRESETS = {
    "openai": Preset("OpenAI", "https://api.openai.com/v1", "Prices are known for OpenAI's models."),
    "responses": Preset(
        "OpenAI Responses",
        "https://api.openai.com/v1",
        "OpenAI's newest models need this API to use tools while they reason. It has no stop, seed or penalties.",
        kind=Provider.Kind.RESPONSES,
    ),
    "anthropic": Preset(
        "Anthropic",
        "https://api.anthropic.com/v1",
        "Prices are known for Claude models. Anthropic's API has no temperature, top-p or seed.",
        kind=Provider.Kind.ANTHROPIC,
    ),
    "azure": Preset(
        "Azure",
        "",
        "The URL is https://RESOURCE.openai.azure.com/openai/v1. Wherever a model is asked for, name your deployment.",
        kind=Provider.Kind.AZURE,
    ),
    "gemini": Preset(
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "Use a key from Google AI Studio. Prices are known for Gemini models.",
        kind=Provider.Kind.GEMINI,
    ),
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
