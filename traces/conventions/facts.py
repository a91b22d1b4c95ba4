"""A span's kind, labels and usage. Each tuple lists the names that the conventions have for one fact, best first."""

from typing import Any, NamedTuple

from traces.spans import Kind

Attributes = dict[str, Any]

LABEL_LENGTH = 200
MAX_FIGURE = 10**12

KIND = ("openinference.span.kind", "gen_ai.operation.name", "llm.request.type", "traceloop.span.kind")
KINDS = {kind: kind for kind in Kind.values} | {
    **dict.fromkeys(["chat", "completion", "text_completion", "generate_content"], Kind.LLM.value),
    **dict.fromkeys(["invoke_agent", "create_agent"], Kind.AGENT.value),
    **dict.fromkeys(["invoke_workflow", "workflow", "task"], Kind.CHAIN.value),
    "embeddings": Kind.EMBEDDING.value,
    "retrieval": Kind.RETRIEVER.value,
    "rerank": Kind.RERANKER.value,
    "execute_tool": Kind.TOOL.value,
}
ASKED_MODEL = ("gen_ai.request.model", "llm.request.model_name", "decision.request.model_name")
MODEL = (
    *("gen_ai.response.model", "llm.response.model_name", "llm.model_name"),
    *("decision.response.model_name", "decision.model_name", *ASKED_MODEL),
    *("embedding.model_name", "reranker.model_name"),
)
PROVIDER = ("gen_ai.provider.name", "llm.provider", "decision.provider", "gen_ai.system", "llm.system")
RESPONSE = ("gen_ai.response.id",)
AGENT = ("gen_ai.agent.name", "agent.name")
TOOL = ("gen_ai.tool.name", "tool.name", "traceloop.entity.name")
TOOL_CALL = ("gen_ai.tool.call.id", "tool.id")
SESSION = ("gen_ai.conversation.id", "session.id", "traceloop.association.properties.session_id")
USER = ("user.id", "enduser.id", "traceloop.association.properties.user_id")

INPUT_TOKENS = (
    *("gen_ai.usage.input_tokens", "llm.token_count.prompt"),
    *("gen_ai.usage.prompt_tokens", "decision.token_count.input"),
)
OUTPUT_TOKENS = (
    *("gen_ai.usage.output_tokens", "llm.token_count.completion"),
    *("gen_ai.usage.completion_tokens", "decision.token_count.output"),
)
TOTAL_TOKENS = ("llm.token_count.total", "gen_ai.usage.total_tokens", "llm.usage.total_tokens")
CACHE_READ = (
    "gen_ai.usage.cache_read.input_tokens",
    "llm.token_count.prompt_details.cache_read",
    "gen_ai.usage.cache_read_input_tokens",
)
CACHE_WRITE = (
    *("gen_ai.usage.cache_creation.input_tokens", "gen_ai.usage.cache_write.input_tokens"),
    *("llm.token_count.prompt_details.cache_write", "gen_ai.usage.cache_creation_input_tokens"),
)
REASONING = (
    *("gen_ai.usage.reasoning.output_tokens", "llm.token_count.completion_details.reasoning"),
    *("gen_ai.usage.reasoning_tokens", "llm.usage.reasoning_tokens"),
)
COST = ("llm.cost.total", "gen_ai.usage.cost")


class Usage(NamedTuple):
    """`input` includes the tokens read from and written to a cache, and `output` the reasoning."""

    input: int | None
    output: int | None
    total: int | None
    cache_read: int | None
    cache_write: int | None
    reasoning: int | None
    cost: float | None


def label(attributes: Attributes, *names: str) -> str:
    for name in names:
        if name in attributes and isinstance(value := attributes[name], str | int) and value != "":
            return str(value)[:LABEL_LENGTH]
    return ""


def kind_of(attributes: Attributes) -> str:
    for name in KIND:
        if kind := KINDS.get(label(attributes, name).lower()):
            return kind
    return Kind.LLM.value if label(attributes, *MODEL) else Kind.OTHER.value


def usage_of(attributes: Attributes) -> Usage:
    read, written, total, cache_read, cache_write, reasoning = (
        None if (figure := _figure(attributes, names)) is None else int(figure)
        for names in (INPUT_TOKENS, OUTPUT_TOKENS, TOTAL_TOKENS, CACHE_READ, CACHE_WRITE, REASONING)
    )
    cached = (cache_read or 0) + (cache_write or 0)
    # Some emitters pass on Anthropic's count, which leaves the cache out.
    if read is not None and (cached > read or total == read + cached + (written or 0)):
        read += cached
    if read is not None or written is not None:
        total = max(total or 0, (read or 0) + (written or 0))
    return Usage(read, written, total, cache_read, cache_write, reasoning, _figure(attributes, COST))


def _figure(attributes: Attributes, names: tuple[str, ...]) -> float | None:
    for name in names:
        if name in attributes:
            try:
                number = float(attributes[name])
            except (TypeError, ValueError):
                continue
            if 0 <= number <= MAX_FIGURE:
                return number
    return None
