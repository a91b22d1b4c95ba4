from tests.providers.calling import ask


def test_a_call_gives_the_answer_with_its_tokens_and_latency(provider, mock):
    reply = ask(provider)
    assert (reply.text, reply.finish_reason) == ("The answer is 5.", "stop")
    assert (reply.input_tokens, reply.output_tokens, reply.cost) == (40, 8, None)
    assert reply.latency_ms > 0
