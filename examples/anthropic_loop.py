"""Your own loop on Anthropic's SDK: python anthropic_loop.py MODEL "Write a note in mousepad" """

import sys

import anthropic
from anthropic.types import ImageBlockParam, MessageParam, TextBlockParam, ToolParam, ToolResultBlockParam

import usher


def show(call_id: str, result: usher.Result) -> ToolResultBlockParam:
    parts: list[TextBlockParam | ImageBlockParam] = [{"type": "text", "text": result.text}]
    if image := result.image:
        parts.append({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": image.base64}})
    return {"type": "tool_result", "tool_use_id": call_id, "content": parts, "is_error": bool(result.error)}


model, task = sys.argv[1:]
with anthropic.Anthropic() as api, usher.Client() as client, client.new_seat("claude") as seat:
    tools = [
        ToolParam(name=t["name"], description=t["description"], input_schema=t["parameters"]) for t in client.tools()
    ]
    messages: list[MessageParam] = [{"role": "user", "content": [{"type": "text", "text": task}]}]
    for _ in range(50):
        with api.messages.stream(model=model, max_tokens=16_000, tools=tools, messages=messages) as stream:
            reply = stream.get_final_message()
        if reply.stop_reason != "tool_use":
            print(*(block.text for block in reply.content if block.type == "text"))
            break
        results = [show(b.id, seat.call(b.name, b.input)) for b in reply.content if b.type == "tool_use"]
        messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]
    else:
        sys.exit("no answer after 50 turns")
print("To get the files: usher seat new claude && usher cp claude:. ./claude", file=sys.stderr)
