import genai_prices
import pytest

from providers.actions import set_price
from providers.chat import Reply
from providers.formats import format_of
from providers.prices import PriceList, estimate
from tests.providers.calling import ask
from tests.support.provider import completion


def test_cached_tokens_are_priced_apart(provider, mock, admin):
    set_price(provider, "strong", input=2, cached_input=0.5, output=8, actor=admin.actor)
    usage = {"prompt_tokens": 1000, "completion_tokens": 0, "prompt_tokens_details": {"cached_tokens": 800}}
    mock.answer = lambda request: completion("", usage=usage)
    reply = ask(provider)
    assert (reply.input_tokens, reply.cost) == (1000, pytest.approx(0.0008))


def test_a_hosted_model_has_its_published_price(provider):
    provider.base_url = "https://api.openai.com/v1"
    usage = genai_prices.Usage(input_tokens=1000, output_tokens=100)
    published = genai_prices.calc_price(usage, "gpt-4o", provider_id="openai").total_price
    assert estimate(provider, "gpt-4o", 1000, 100) == pytest.approx(float(published))
    assert estimate(provider, "no-such-model", 1000, 100) is None


def test_a_local_model_does_not_get_the_price_of_its_hosted_namesake(provider):
    assert estimate(provider, "gpt-4o", 1000, 100) is None


def test_an_entered_price_goes_before_a_reported_one(provider, admin):
    reply = Reply("", input_tokens=10, output_tokens=1, cost=0.5)
    assert PriceList(provider).cost("m", reply) == 0.5
    set_price(provider, "m", input=0, output=0, actor=admin.actor)
    assert PriceList(provider).cost("m", reply) == 0


def test_without_usage_the_cost_is_unknown(provider, admin):
    set_price(provider, "m", input=1, output=1, actor=admin.actor)
    assert PriceList(provider).cost("m", Reply("Hi")) is None


def billed(provider, kind, model, body):
    provider.kind, provider.base_url = kind, f"https://api.{'anthropic' if kind == 'anthropic' else 'openai'}.com/v1"
    return PriceList(provider).cost(model, format_of(provider).read_reply(200, body, model))


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("openai", completion("Hi")),
        ("responses", {"output": [], "usage": {"input_tokens": 1000, "output_tokens": 100}}),
    ],
)
def test_openais_flex_tier_costs_half(provider, kind, body):
    usual, flex = (billed(provider, kind, "gpt-5", body | {"service_tier": tier}) for tier in ("default", "flex"))
    assert flex == pytest.approx(usual / 2)


def test_anthropics_fast_mode_costs_more(provider):
    usual, fast = (
        billed(provider, "anthropic", "claude-opus-5", {"content": [], "usage": usage})
        for usage in ({"input_tokens": 1000, "output_tokens": 100, "speed": speed} for speed in ("standard", "fast"))
    )
    assert fast > usual


def test_writing_to_anthropics_cache_for_an_hour_costs_twice_the_input(provider):
    usage = {"input_tokens": 0, "output_tokens": 0, "cache_creation_input_tokens": 1000}
    body = {"content": [], "usage": usage | {"cache_creation": {"ephemeral_1h_input_tokens": 1000}}}
    assert billed(provider, "anthropic", "claude-sonnet-4-5", body) == pytest.approx(2 * 0.003)
