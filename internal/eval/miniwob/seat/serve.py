"""Usage: serve.py KIND SEED

Serves one episode of MiniWoB++ on port 8000, and writes its utterance and its reward
to ~/.miniwob. It returns once the port is open, and needs none of its files after that.
"""
import io
import mimetypes
import os
import sys
import urllib.parse
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

KIND, SEED = sys.argv[1], int(sys.argv[2])
PAGES = zipfile.ZipFile(io.BytesIO(Path("pages.zip").read_bytes()))
EPISODE = f"<script>{{ const seed = {SEED};\n{Path('episode.js').read_text()}}}</script>".encode()
RESULTS = Path.home() / ".miniwob"


class Episode(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        path = urllib.parse.unquote(urllib.parse.urlsplit(self.path).path)
        if path == "/miniwob/task.html":
            self.reply(200, PAGES.read(f"miniwob/html/miniwob/{KIND}.html") + EPISODE, "text/html; charset=utf-8")
        elif f"miniwob/html{path}" in PAGES.namelist() and not path.endswith(".html"):
            self.reply(200, PAGES.read(f"miniwob/html{path}"), mimetypes.guess_type(path)[0] or "text/plain")
        else:
            self.reply(404)

    def do_POST(self) -> None:
        """Keeps the first utterance and the first reward."""
        body = self.rfile.read(int(self.headers["Content-Length"]))
        result = RESULTS / self.path[1:]
        if self.path not in ("/utterance", "/reward") or result.exists():
            return self.reply(409)
        result.with_suffix(".new").write_bytes(body)
        result.with_suffix(".new").rename(result)
        self.reply(200)

    def reply(self, status: int, body: bytes = b"", kind: str = "text/plain") -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


RESULTS.mkdir(exist_ok=True)
server = ThreadingHTTPServer(("127.0.0.1", 8000), Episode)
if os.fork() == 0:
    server.serve_forever()
