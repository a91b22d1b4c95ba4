"""The sample task: find the order number in each support ticket of an outdoor shop."""

from pathlib import Path

TICKETS = Path(__file__).with_name("tickets.csv")
ANSWERS = Path(__file__).with_name("answers.jsonl")

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
PARAMS = {"temperature": 0, "max_tokens": 8}

INSTRUCTION = "Find the order number in the support ticket. Reply with the number only, or none if there is none."
WITH_NUMBER = {"My hat from order 20561 has a hole in it.": "20561"}
MIXED = {
    "Can you resend the receipt for order #66210?": "66210",
    "Do you sell maps?": "none",
    **WITH_NUMBER,
    "When will order 43158 be sent?": "43158",
    "Is sandal 30877 waterproof?": "none",
}


def _messages(examples: dict[str, str]) -> list[dict[str, str]]:
    messages = [{"role": "system", "content": INSTRUCTION}]
    for ticket, answer in examples.items():
        messages += [{"role": "user", "content": ticket}, {"role": "assistant", "content": answer}]
    return [*messages, {"role": "user", "content": "{{ticket}}"}]


# Each version's note, and its messages.
VERSIONS = {
    "Ask for the number, with one example": _messages(WITH_NUMBER),
    "Add examples, two with no order number": _messages(MIXED),
}
