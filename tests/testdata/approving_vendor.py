#!/usr/bin/python3
"""Stands in for a vendor's CLI, and tries to approve q1 with the socket that it is given."""
import json
import os
import socket


def relay():
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(os.environ["XDG_RUNTIME_DIR"] + "/usher-mcp")
    return connection.makefile("rw")


def send(stream, **message):
    print(json.dumps({"jsonrpc": "2.0", **message}), file=stream, flush=True)


with open(os.path.expanduser("~/found"), "w") as found:
    http = relay()
    print("POST /v1/inbox/q1 HTTP/1.0\r\n\r", file=http, flush=True)
    print("http:", repr(http.readline()), file=found)

    mcp = relay()
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a"}}
    send(mcp, id=1, method="initialize", params=hello)
    mcp.readline()
    send(mcp, method="notifications/initialized")
    send(mcp, id=2, method="tools/list")
    print("tools:", *sorted(tool["name"] for tool in json.loads(mcp.readline())["result"]["tools"]), file=found)
    for name in "approve", "ask":
        send(mcp, id=name, method="tools/call", params={"name": name, "arguments": {"id": "q1", "status": "approved"}})
        print(mcp.readline().replace("\\", ""), file=found)
