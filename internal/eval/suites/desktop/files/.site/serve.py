"""Serves this folder on port 8000, and adds a line to posts.jsonl for each form that it is sent."""

import json
import os
from email import message_from_bytes, policy
from html import escape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl


class Site(SimpleHTTPRequestHandler):
    def do_POST(self) -> None:
        fields = {name: value.strip() for name, value in self.fields().items()}
        with open("posts.jsonl", "a") as posts:
            print(json.dumps(fields | {"form": self.path}), file=posts)
        receipt = "".join(f"<li>{escape(name)}: {escape(value)}" for name, value in fields.items())
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(f'<title>Received</title><h1>Received</h1><ul>{receipt}</ul><a href="/">Home</a>'.encode())

    def fields(self) -> dict[str, str]:
        """A file gives two: its text, and its name."""
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers.get_content_type() != "multipart/form-data":
            return dict(parse_qsl(body.decode()))
        head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        form = message_from_bytes(head + body, policy=policy.HTTP)
        fields = {}
        for part in form.iter_parts():
            name = part.get_param("name", header="Content-Disposition")
            fields[name] = part.get_payload(decode=True).decode("utf-8-sig", "replace")
            if part.get_filename():
                fields[f"{name} name"] = part.get_filename()
        return fields

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")
        super().end_headers()


os.chdir(os.path.dirname(os.path.abspath(__file__)))
server = ThreadingHTTPServer(("127.0.0.1", 8000), Site)
if os.fork() == 0:  # the command returns once the port is open
    server.serve_forever()
