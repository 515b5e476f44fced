"""Your own loop on OpenAI's SDK: python openai_loop.py MODEL "Write a note in mousepad" """

import sys
from typing import Any

import openai

import usher


def show(call_id: str, result: usher.Result) -> dict[str, Any]:
    parts = [{"type": "input_text", "text": result.text}]
    if image := result.image:
        parts.append({"type": "input_image", "image_url": f"data:{image.mime};base64,{image.base64}"})
    return {"type": "function_call_output", "call_id": call_id, "output": parts}


model, task = sys.argv[1:]
with openai.OpenAI() as api, usher.Client() as client, client.new_seat("gpt") as seat:
    tools: list[Any] = [{"type": "function", "strict": False, **tool} for tool in client.tools()]
    items: list[Any] = [{"type": "message", "role": "user", "content": task}]
    for _ in range(50):
        reply = api.responses.create(model=model, instructions="You work at a Linux desktop.", tools=tools, input=items)
        calls = [item for item in reply.output if item.type == "function_call"]
        if not calls:
            print(reply.output_text)
            break
        items += reply.output
        items += [show(call.call_id, seat.call(call.name, call.arguments)) for call in calls]
    else:
        sys.exit("no answer after 50 turns")
print("To get the files: usher seat new gpt && usher cp gpt:. ./gpt", file=sys.stderr)
