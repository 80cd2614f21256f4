"""Plays one task with each official client, streamed and not, and prints what each was given as JSON."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import anthropic
import openai
from google import genai
from google.genai import types

SYSTEM = "You are the billing agent."
REFUND: dict[str, Any] = {"name": "refund", "description": "Pay money back for an order."}
PARAMETERS: dict[str, Any] = {
    "type": "object",
    "properties": {"order": {"type": "string"}, "account": {"type": "string"}, "amount": {"type": "number"}},
    "required": ["order", "account", "amount"],
}


@dataclass
class Outcome:
    turns: list[list[float]] = field(default_factory=list)  # the amounts of each reply's calls
    answer: str = ""

    def pay(self, calls: list[Any]) -> list[str]:
        if len(self.turns) > 3:
            raise RuntimeError(f"the calls do not end: {self.turns}")
        self.turns.append([args["amount"] for args in calls])
        return [f"Refunded {args['amount']:g}." for args in calls]


def chat(task: str, stream: bool, outcome: Outcome) -> str:
    api = openai.OpenAI(max_retries=0).chat.completions
    messages: list[Any] = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": task}]
    tools = [{"type": "function", "function": REFUND | {"parameters": PARAMETERS}}]
    request: dict[str, Any] = {"model": "gpt-4o-mini", "messages": messages, "tools": tools}
    while True:
        if stream:
            with api.stream(**request) as events:
                message: Any = events.get_final_completion().choices[0].message
        else:
            message = api.create(**request).choices[0].message
        if not message.tool_calls:
            return str(message.content)
        results = outcome.pay([json.loads(call.function.arguments) for call in message.tool_calls])
        messages.append(message)
        for call, result in zip(message.tool_calls, results, strict=True):
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def responses(task: str, stream: bool, outcome: Outcome, chained: bool = False) -> str:
    api = openai.OpenAI(max_retries=0).responses
    request: dict[str, Any] = {
        "model": "gpt-4o-mini",
        "instructions": SYSTEM,
        "input": [{"role": "user", "content": task}],
        "tools": [REFUND | {"type": "function", "parameters": PARAMETERS}],
    }
    while True:
        if stream:
            with api.stream(**request) as events:
                done = [event.item.id for event in events if event.type == "response.output_item.done"]
                response: Any = events.get_final_response()
            # The last event repeats the whole response, so it would hide a fault in the earlier ones.
            assert done == [item.id for item in response.output], done
        else:
            response = api.create(**request)
        calls = [item for item in response.output if item.type == "function_call"]
        if not calls:
            return str(response.output_text)
        results = outcome.pay([json.loads(call.arguments) for call in calls])
        if chained:
            request |= {"previous_response_id": response.id, "input": []}
        else:
            request["input"] += response.output
        for call, result in zip(calls, results, strict=True):
            request["input"].append({"type": "function_call_output", "call_id": call.call_id, "output": result})


def messages(task: str, stream: bool, outcome: Outcome) -> str:
    api = anthropic.Anthropic(max_retries=0).messages
    request: dict[str, Any] = {
        "model": "claude-haiku-4-5",
        "max_tokens": 1000,
        "system": SYSTEM,
        "messages": [{"role": "user", "content": task}],
        "tools": [REFUND | {"input_schema": PARAMETERS}],
    }
    while True:
        if stream:
            with api.stream(**request) as events:
                message: Any = events.get_final_message()
        else:
            message = api.create(**request)
        if message.stop_reason != "tool_use":
            return "".join(block.text for block in message.content)
        calls = [block for block in message.content if block.type == "tool_use"]
        results = zip(calls, outcome.pay([call.input for call in calls]), strict=True)
        blocks = [{"type": "tool_result", "tool_use_id": call.id, "content": result} for call, result in results]
        request["messages"] += [{"role": "assistant", "content": message.content}, {"role": "user", "content": blocks}]


def gemini(task: str, stream: bool, outcome: Outcome) -> str:
    client = genai.Client()
    tool = types.Tool(function_declarations=[types.FunctionDeclaration(**REFUND, parameters_json_schema=PARAMETERS)])
    config = types.GenerateContentConfig(system_instruction=SYSTEM, tools=[tool])
    session = client.chats.create(model="gemini-2.5-flash", config=config)
    message: Any = task
    while True:
        chunks = list(session.send_message_stream(message)) if stream else [session.send_message(message)]
        calls = [call for chunk in chunks for call in chunk.function_calls or []]
        if not calls:
            return "".join(chunk.text or "" for chunk in chunks)
        results = zip(calls, outcome.pay([call.args for call in calls]), strict=True)
        message = [types.Part.from_function_response(name="refund", response={"result": text}) for _, text in results]


CLIENTS: dict[str, Callable[[str, bool, Outcome], str]] = {
    "chat": chat,
    "responses": responses,
    "chained": partial(responses, chained=True),
    "messages": messages,
    "gemini": gemini,
}

if __name__ == "__main__":
    outcomes = {}
    for name, play in CLIENTS.items():
        for stream in (False, True):
            outcome = Outcome()
            try:
                outcome.answer = play(sys.argv[1], stream, outcome)
            except Exception as error:  # one client's failure must not hide the others' outcomes
                outcome.answer = repr(error)
            outcomes[name + "-streamed" * stream] = asdict(outcome)
    print(json.dumps(outcomes))
