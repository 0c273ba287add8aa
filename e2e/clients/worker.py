"""Answers the Go tests' questions with the Python SDKs of OpenAI and Anthropic.

worker_test.go describes the exchange.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import openai

if TYPE_CHECKING:
    import anthropic

Message = dict[str, Any]

CITY_SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


def report(**line: object) -> None:
    print(json.dumps(line), flush=True)


@dataclass
class Question:
    url: str
    key: str
    model: str
    prompt: str
    stream: bool
    headers: dict[str, str]

    def client(self) -> openai.OpenAI:
        return openai.OpenAI(base_url=f"{self.url}/v1", api_key=self.key, default_headers=self.headers, max_retries=0)

    def anthropic_client(self) -> "anthropic.Anthropic":
        import anthropic  # slow to load, and few askers need it

        return anthropic.Anthropic(base_url=self.url, api_key=self.key, default_headers=self.headers, max_retries=0)


class Call(NamedTuple):
    id: str
    name: str
    arguments: str


@dataclass
class Answer:
    text: str = ""
    ending: str = ""
    call: str = ""
    notice: str = ""
    ran: int = 0
    ids: int = 0

    def add_text(self, piece: str | None) -> None:
        if piece:
            self.text += piece
            report(piece=piece)

    def set_final(self, text: str, calls: list[Call], announced: list[Call]) -> None:
        """Takes a stream helper's final message, and notes it if the events told another story."""
        if (self.text, announced) != (text, calls):
            self.notice = f"the events had {self.text!r} and {announced}"
        self.text = text
        self.call = "".join(call.name + call.arguments for call in calls)
        self.ids = len({call.id for call in calls if call.id})


# A turn makes one call, notes its text and ending, and returns its tool calls.
Turn = Callable[[Question, Answer, list[Message]], list[Message]]


def whole_turn(q: Question, answer: Answer, messages: list[Message]) -> list[Message]:
    choice = q.client().chat.completions.create(model=q.model, messages=messages).choices[0]
    answer.add_text(choice.message.content)
    answer.ending = choice.finish_reason
    return [call.to_dict() for call in choice.message.tool_calls or []]


def raw_turn(q: Question, answer: Answer, messages: list[Message]) -> list[Message]:
    calls: dict[int, Message] = {}
    answer.ending = ""
    for chunk in q.client().chat.completions.create(model=q.model, messages=messages, stream=True):
        for choice in chunk.choices:
            answer.add_text(choice.delta.content)
            answer.ending += choice.finish_reason or ""
            for part in choice.delta.tool_calls or []:
                begun = {"id": part.id, "type": "function", "function": {"name": part.function.name, "arguments": ""}}
                calls.setdefault(part.index, begun)["function"]["arguments"] += part.function.arguments or ""
    return list(calls.values())


def helper_turn(q: Question, answer: Answer, messages: list[Message]) -> list[Message]:
    with q.client().chat.completions.stream(model=q.model, messages=messages) as stream:
        for event in stream:
            if event.type == "content.delta":
                answer.add_text(event.delta)
        try:
            completion = stream.get_final_completion()
        except openai.LengthFinishReasonError as error:  # how this helper reports every length ending
            completion = error.completion
    answer.ending = completion.choices[0].finish_reason
    return [call.to_dict() for call in completion.choices[0].message.tool_calls or []]


def spell(calls: list[Message]) -> str:
    return "".join(call["function"]["name"] + call["function"]["arguments"] for call in calls)


def once(streamed_turn: Turn, q: Question, answer: Answer) -> None:
    turn = streamed_turn if q.stream else whole_turn
    answer.call = spell(turn(q, answer, [{"role": "user", "content": q.prompt}]))


def agent(streamed_turn: Turn, q: Question, answer: Answer) -> None:
    """Runs tools for as long as finish_reason says to."""
    turn = streamed_turn if q.stream else whole_turn
    messages: list[Message] = [{"role": "user", "content": q.prompt}]
    while True:
        calls = turn(q, answer, messages)
        if answer.ending != "tool_calls":
            return
        answer.call, answer.ran = spell(calls), answer.ran + len(calls)
        messages.append({"role": "assistant", "tool_calls": calls})
        messages += [{"role": "tool", "tool_call_id": call["id"], "content": "sunny"} for call in calls]


def responses(q: Question, answer: Answer) -> None:
    response = None
    if q.stream:
        with q.client().responses.stream(model=q.model, input=q.prompt) as stream:
            for event in stream:
                if event.type == "response.output_text.delta":
                    answer.add_text(event.delta)
                elif event.type in ("response.completed", "response.incomplete"):
                    response = event.response
    else:
        response = q.client().responses.create(model=q.model, input=q.prompt)
    if response:
        answer.text = response.output_text
        answer.call = "".join(item.name + item.arguments for item in response.output if item.type == "function_call")
        answer.ending = response.incomplete_details.reason if response.incomplete_details else response.status


def anthropic_stream(q: Question, answer: Answer) -> None:
    client = q.anthropic_client()
    with client.messages.stream(model=q.model, max_tokens=1024, messages=[{"role": "user", "content": q.prompt}]) as stream:
        for piece in stream.text_stream:
            answer.add_text(piece)
        message = stream.get_final_message()
    calls = [block for block in message.content if block.type == "tool_use"]
    answer.call = "".join(call.name + json.dumps(call.input, separators=(",", ":")) for call in calls)
    answer.ending = message.stop_reason or ""


def final_chat(q: Question, answer: Answer) -> None:
    tools = [{"type": "function", "function": {"name": "weather", "parameters": CITY_SCHEMA}}]
    messages = [{"role": "user", "content": q.prompt}]
    with q.client().chat.completions.stream(model=q.model, messages=messages, tools=tools) as stream:
        for event in stream:
            if event.type == "content.delta":
                answer.add_text(event.delta)
        choice = stream.get_final_completion().choices[0]
    calls = [Call(call.id, call.function.name, call.function.arguments) for call in choice.message.tool_calls or []]
    answer.set_final(choice.message.content or "", calls, announced=calls)  # chat has no event with a whole call
    answer.ending = choice.finish_reason


def final_response(q: Question, answer: Answer) -> None:
    def calls_in(items: list[Any]) -> list[Call]:
        return [Call(item.call_id, item.name, item.arguments) for item in items if item.type == "function_call"]

    tools = [{"type": "function", "name": "weather", "parameters": CITY_SCHEMA}]
    done = []
    with q.client().responses.stream(model=q.model, input=q.prompt, tools=tools, store=False) as stream:
        for event in stream:
            if event.type == "response.output_text.delta":
                answer.add_text(event.delta)
            elif event.type == "response.output_item.done":
                done.append(event.item)
        response = stream.get_final_response()
    answer.set_final(response.output_text, calls_in(response.output), calls_in(done))
    answer.ending = response.status


def final_message(q: Question, answer: Answer) -> None:
    def calls_in(blocks: list[Any]) -> list[Call]:
        return [Call(b.id, b.name, json.dumps(b.input, separators=(",", ":"))) for b in blocks if b.type == "tool_use"]

    tools = [{"name": "weather", "input_schema": CITY_SCHEMA}]
    messages = [{"role": "user", "content": q.prompt}]
    stopped = []
    with q.anthropic_client().messages.stream(model=q.model, max_tokens=1024, messages=messages, tools=tools) as stream:
        for event in stream:
            if event.type == "text":
                answer.add_text(event.text)
            elif event.type == "content_block_stop":
                stopped.append(event.content_block)
        message = stream.get_final_message()
    text = "".join(block.text for block in message.content if block.type == "text")
    answer.set_final(text, calls_in(message.content), calls_in(stopped))
    answer.ending = message.stop_reason or ""


ASKERS: dict[str, Callable[[Question, Answer], None]] = {
    "raw": partial(once, raw_turn),
    "helper": partial(once, helper_turn),
    "raw_agent": partial(agent, raw_turn),
    "helper_agent": partial(agent, helper_turn),
    "responses": responses,
    "anthropic_stream": anthropic_stream,
    "final_chat": final_chat,
    "final_response": final_response,
    "final_message": final_message,
}


def describe(error: Exception) -> dict[str, object]:
    if isinstance(error, openai.APIStatusError) and isinstance(error.body, dict):
        return {"status": error.status_code, "message": error.body.get("message")}
    return {"message": repr(error)}


def main() -> None:
    ask = ASKERS[sys.argv[1]]
    report()
    for line in sys.stdin:
        answer = Answer()
        try:
            ask(Question(**json.loads(line)), answer)
        except Exception as error:
            report(answer=asdict(answer), error=describe(error))
        else:
            report(answer=asdict(answer))


if __name__ == "__main__":
    main()
