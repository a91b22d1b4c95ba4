import asyncio
import json

from agents.actions.versions import create_agent
from agents.running import Outcome, Runner
from jobs.context import Commons, Context
from providers.caller import Caller
from providers.models import Provider
from tests.support.provider import completion

ADD = {
    "name": "add",
    "kind": "python",
    "code": "def add(a, b):\n    return a + b",
    "parameters": {"type": "object", "properties": {"a": {"type": "number"}, "b": {"type": "number"}}},
}


def step(name, text, **more):
    return {
        "name": name,
        "messages": [{"role": "user", "content": text}],
        "provider": "local",
        "model": "strong",
    } | more


def published(actor, *steps, tools=(), name="helper"):
    return create_agent(name, {"steps": list(steps), "tools": list(tools)}, actor=actor).version()


def calling(name, arguments):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    call = {"id": f"call_{name}", "type": "function", "function": {"name": name, "arguments": text}}
    return completion(None, "tool_calls", tool_calls=[call])


def calls_once(name, arguments):
    """A model that calls the tool if it is offered any, and then repeats the last thing that it was told."""

    def answer(request):
        last = request["messages"][-1]
        return calling(name, arguments) if "tools" in request and last["role"] != "tool" else last["content"]

    return answer


def performed(work, versions=(), services=()):
    context = Context(Commons())
    runner, caller = Runner(context, versions, services), Caller(context, Provider.objects.all())

    async def perform():
        try:
            return await work(runner, caller)
        finally:
            await context.commons.aclose()

    return asyncio.run(perform())


def run(version, **inputs):
    return performed(lambda runner, caller: runner.run(version, inputs, caller, Outcome()), [version])


def ask(service, **inputs):
    return performed(lambda runner, _: runner.ask(service, inputs), services=[service])
